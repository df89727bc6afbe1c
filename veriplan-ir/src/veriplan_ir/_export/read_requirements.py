"""From the IR's requirements to the core's, by reading their words afresh."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from veriplan import (
    Claim,
    CodeBlock,
    Directory,
    Location,
    Passage,
    Plan,
    Requirement,
    Scenario,
    Statement,
)
from veriplan_ir._export.ir import meaning
from veriplan_ir._export.layout import unique
from veriplan_ir._export.records import Record
from veriplan_plans.markdown.running_text import sentences
from veriplan_plans.markdown.statements import read_block, with_implied
from veriplan_plans.sentences.formulas import LOGICS
from veriplan_plans.sentences.reader import read_sentence


def read_requirements(records: Sequence[Record], plan: Plan) -> Iterator[Requirement]:
    name, directory = plan.name, plan.directory
    ids = unique(f"{each.get('capability', name)}::{each['title']}" for each in records)
    taken = set()
    for record, key in zip(records, ids, strict=True):
        if key in taken:
            raise record.fault("title", f"the id `{key}` is taken", "Give it a title of its own.")
        if record.get("id", key) != key:
            message = f"by its capability and title, this requirement's id is `{key}`"
            raise record.fault("id", message, "Correct the id, or leave it out.")
        taken.add(key)
        requirement = _requirement(record, key, record.get("capability", name), directory)
        yield requirement if plan.change.standing else with_implied(requirement, directory)


def _requirement(record: Record, key: str, capability: str, directory: Directory) -> Requirement:
    claims = [group[0] for group in _by_sentence(record)]
    statements = [_statement(claim, directory) for claim in claims]
    if not statements and (titled := read_sentence(record.passage("title"), directory)):
        statements.append(titled)
    context = [record.passage("context", text) for text in record.get("context", ())]
    if any(read_sentence(each, directory) for part in context for each in sentences(part)):
        message = "a sentence of `context` makes a promise, which would go unchecked"
        raise record.fault("context", message, "Move it to `claims`.")
    formulas = {(claim.get("logic"), claim["text"]) for claim in claims}
    blocks = record.get("blocks", ())
    for block in blocks:
        _confirm_block(block, formulas, directory)
    body = [claim.passage("text") for claim in claims if not claim.get("logic")]
    body += [block.passage("lead") for block in blocks if block.get("lead")]
    allows = bool(statements) or any(re.search(r"\bMAY\b", each.text) for each in context)
    return Requirement(
        id=key,
        title=record["title"],
        capability=capability,
        location=record.location,
        operation=record.get("operation"),
        statements=tuple(statements),
        body=(*body, *context),
        blocks=(
            *(CodeBlock(it["logic"], _formula(it)) for it in claims if it.get("logic")),
            *(
                CodeBlock(it["language"].lower(), _lines(it))
                for it in blocks
                if it["language"] not in LOGICS
            ),
        ),
        scenarios=tuple(
            Scenario(
                each["title"],
                each.location,
                tuple(each.passage("steps", step) for step in each.get("steps", ())),
            )
            for each in record.get("scenarios", ())
        ),
        optional=allows and not any(each.binding for each in statements),
    )


def _lines(block: Record) -> Passage:
    """Anchor each line of a block, as readers of blocks expect."""
    place, text = block.place("text"), block["text"]
    starts = (0, *(found.end() for found in re.finditer("\n", text)))
    return Passage(text, place.file, tuple((at, place.line, place.column + at) for at in starts))


def _by_sentence(record: Record) -> list[list[Record]]:
    groups: list[list[Record]] = []
    for claim in record.get("claims", ()):
        if (part := claim.get("part", 1)) == 1:
            groups.append([])
        elif not (groups and part == len(groups[-1]) + 1 and _same_words(claim, groups[-1][0])):
            message = "this claim does not continue the sentence of the claim above it"
            raise claim.fault("part", message, "Give all parts the same text, or keep only part 1.")
        groups[-1].append(claim)
    return groups


def _same_words(one: Record, other: Record) -> bool:
    return all(one.get(key) == other.get(key) for key in ("text", "logic", "binding"))


def _formula(claim: Record) -> Passage:
    """A bare fence stands for an empty block."""
    return claim.passage("text", "" if claim["text"] == f"```{claim['logic']}" else None)


def _statement(claim: Record, directory: Directory) -> Statement:
    source, logic = claim.passage("text"), claim.get("logic")
    if logic:
        first, *more = read_block(_formula(claim), logic)
        if more:
            raise claim.fault("text", "this holds several formulas", "Give each its own claim.")
        return replace(first, binding=claim.get("binding", True))
    parts = list(sentences(source))
    if len(parts) > 1 and sum(bool(read_sentence(each, directory)) for each in parts) > 1:
        raise claim.fault("text", "this holds several sentences", "Give each its own claim.")
    if not (statement := read_sentence(source, directory)):
        fix = "Say SHALL, MUST or SHOULD; or set `logic`, if it is a formula."
        raise claim.fault("text", "this sentence promises nothing", fix)
    if claim.get("binding", statement.binding) != statement.binding:
        message = "`binding` does not follow from this claim's words"
        raise claim.fault("binding", message, "Leave it out. SHALL binds, and SHOULD does not.")
    return statement


def _confirm_block(
    block: Record, formulas: set[tuple[str | None, str]], directory: Directory
) -> None:
    logic = block["language"]
    if logic.lower() in LOGICS:
        for line in read_block(block.passage("text"), logic.lower()):
            if (logic, line.text) not in formulas:
                fix = f"Add it to `claims` with `logic: {logic.lower()}`, or remove the block."
                raise block.fault("text", f"`{line.text[:60]}` is in no claim", fix)
    if lead := block.get("lead"):
        read = read_sentence(block.passage("lead", lead.rstrip(":")), directory)
        if logic not in LOGICS or (read and (read.forms or (read.refusal and read.refusal.slip))):
            message = "this block cannot stand for its `lead`"
            raise block.fault("lead", message, "Move the sentence to `claims`.")


def confirm_meanings(record: Record, claims: Sequence[Claim]) -> None:
    """Refuse a formula, or anything else beside a claim's words, that they do not bear out."""
    by_place: dict[Location, list[Claim]] = {}
    for claim in claims:
        by_place.setdefault(claim.location, []).append(claim)
    for group in _by_sentence(record):
        made = by_place.get(group[0].place("text"), [])
        if len(group) > len(made):
            message = "this sentence does not make so many claims"
            raise group[-1].fault("part", message, "Remove this part.")
        for given, claim in zip(group, made, strict=False):
            for key, value in meaning(claim).items():
                if given.get(key, value) != value:
                    message = f"`{key}` does not follow from this claim's words, which give {value}"
                    fix = "The words decide: edit `text`, and leave out what follows from it."
                    raise given.fault(key, message, fix)
