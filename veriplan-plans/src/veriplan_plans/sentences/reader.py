"""From one sentence to a statement."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from veriplan import Directory, Passage, Plan, Ref, Refusal, Requirement, Statement
from veriplan.wording import PHASE, narrow
from veriplan_plans.sentences.doubts import orders_phases, relates_tasks
from veriplan_plans.sentences.forms import Reading, read_forms
from veriplan_plans.sentences.opaque import hide_opaque
from veriplan_plans.sentences.patterns import lazy
from veriplan_plans.sentences.refusals import nearest_form, refuse
from veriplan_plans.sentences.slips import find_mangled_id, find_slip, find_torn_keyword
from veriplan_plans.sentences.tokens import REF, Token, tokenize
from veriplan_plans.sentences.words import KEYWORDS, LABELS, LOGIC, MODALS, NEGATED_MODALS

_MODAL = lazy(r"(?<![A-Za-z0-9])(?<![A-Za-z0-9]_)(SHALL|MUST|SHOULD|[Ss]hall)(?!_?[A-Za-z0-9])")
_MAY_NAME_A_TASK = lazy(
    r"(?:(?<![a-z])(?:t|tasks?|phases?)|任[务務]|タスク)(?: (?:not|or|unless))?[\W_]{0,6}\d",
    re.IGNORECASE,
)
_DIGIT = lazy(r"\d")
_MOST_JOINTS = 16
_MOST_QUALIFIERS = 4
_TEMPORAL = (KEYWORDS - {"then"}) | {"most"}


def may_name_a_task(text: str) -> bool:
    return bool(_DIGIT.search(text) and _MAY_NAME_A_TASK.search(narrow(text)))


def read_sentence(sentence: Passage, directory: Directory) -> Statement | None:
    """Read a sentence; None if it promises nothing."""
    text = " ".join(sentence.text.split())
    visible = narrow(hide_opaque(text))
    modals = {modal.lower() for modal in _MODAL.findall(visible)}
    if not may_name_a_task(text):
        if not modals:
            return None
        temporal = not _TEMPORAL.isdisjoint(re.findall(r"[a-z]+", visible.lower()))
        binding = modals != {"should"}
        return Statement(text, sentence.location, binding, behavioural=True, temporal=temporal)
    tokens = _prepare(text)
    words = [token.word for token in tokens]
    reading = _read(tokens, directory)
    refs = tuple(dict.fromkeys(_refs(tokens)))
    mentions = refs if reading else tuple(ref for ref in refs if _is_sure(ref, directory))
    refusal = None
    if not reading or reading.behavioural:
        refusal = _doubt(visible, tokens, directory, named=bool(mentions), read=bool(reading))
        if not refusal and (mentions or refs[1:]):
            refusal = find_torn_keyword(text, lambda each: is_whole_form(each, directory))
    if mentions or refusal:
        modals |= MODALS.intersection(words)
    if not modals and not refusal:
        return None
    return Statement(
        text=text,
        location=sentence.location,
        binding=modals != {"should"},
        forms=tuple(reading.forms) if reading and not refusal else (),
        behavioural=not refusal and (not reading or reading.behavioural),
        mentions=refs if refusal else mentions,
        temporal=bool(refusal) or not _TEMPORAL.isdisjoint(words) or bool(reading),
        refusal=refusal,
    )


def read_plain(plan: Plan) -> Plan:
    """Read the statements that a format gave as text and location alone."""

    def is_plain(it: Statement) -> bool:
        return not (it.forms or it.formula or it.behavioural or it.refusal)

    def read(given: Statement) -> Statement:
        place = given.location
        source = Passage(given.text, place.file, ((0, place.line, place.column),))
        if found := read_sentence(source, plan.directory):
            binding = given.binding and found.binding
            return replace(found, binding=binding, implied=given.implied, proviso=given.proviso)
        if rewrite := missing_modal(source, plan.directory):
            refusal = Refusal("it relates tasks but has no SHALL", f"Write: {rewrite}")
            return replace(given, temporal=True, refusal=refusal)
        return replace(given, behavioural=True)

    def whole(item: Requirement) -> Requirement:
        if not any(map(is_plain, item.statements)):
            return item
        statements = tuple(read(it) if is_plain(it) else it for it in item.statements)
        optional = item.optional or not any(it.binding for it in statements)
        return replace(item, statements=statements, optional=optional)

    requirements = tuple(map(whole, plan.requirements))
    return plan if requirements == plan.requirements else replace(plan, requirements=requirements)


def is_whole_form(text: str, directory: Directory) -> bool:
    reading = _read(_prepare(text), directory)
    return reading is not None and not reading.behavioural


def missing_modal(sentence: Passage, directory: Directory) -> str | None:
    """Rewrite a sentence that has a keyword between tasks but promises nothing."""
    if not may_name_a_task(sentence.text):
        return None
    tokens = _prepare(sentence.text)
    words = {token.word for token in tokens}
    named = sum(_is_sure(ref, directory) * (1 + bool(ref.last)) for ref in _refs(tokens))
    if named > 1 and "may" not in words and relates_tasks(tokens):
        return nearest_form(tokens)
    return None


def _prepare(text: str) -> list[Token]:
    """Tokenize, without a leading label or the closing full stop."""
    tokens: list[Token] = []
    for token in tokenize(text):
        if modal := NEGATED_MODALS.get(token.word):
            tokens += Token(modal, token.written), Token("not", "not")
        elif token.word != "|":  # A sentence may run across the cells of a table.
            tokens.append(token)
    while tokens and tokens[-1].word in (".", "!", ";", ","):
        tokens.pop()
    if len(tokens) > 2 and tokens[1].word in (":", ","):
        if tokens[0].word in LABELS or re.fullmatch(r"[A-Z]+-?\d+", tokens[0].written):
            return tokens if tokens[0].ref else tokens[2:]
    return tokens


def _refs(tokens: Sequence[Token]) -> Iterator[Ref]:
    return (token.ref for token in tokens if token.ref)


def _is_sure(ref: Ref, directory: Directory) -> bool:
    """Outside a form, `phase 2` and `T5` may be anything; `T1.1` and `T001` are tasks."""
    name = ref.first
    return not name.startswith(PHASE) and ("." in name or name[0] == "0" or name in directory)


def _read(tokens: Sequence[Token], directory: Directory) -> Reading | None:
    """Read a sentence whole, or else as clauses joined by `and` or a semicolon."""
    if whole := read_forms(tokens, directory):
        return whole
    if tokens and tokens[0].word == "if" and all(token.word != ";" for token in tokens):
        return None
    joined, start = Reading(), 0
    for at, resume in _joints(tokens):
        if part := read_forms(tokens[start:at], directory):
            joined.forms += part.forms
            joined.behavioural |= part.behavioural
            start = resume
            if rest := read_forms(tokens[start:], directory) or _behaviour(tokens[start:]):
                return Reading(joined.forms + rest.forms, joined.behavioural or rest.behavioural)
    return None


def _joints(tokens: Sequence[Token]) -> Iterator[tuple[int, int]]:
    """Yield where one clause could end and the next begin."""
    words = [token.word for token in tokens]
    joints = [at for at, word in enumerate(words) if word in ("and", ";")]
    for at in joints[:_MOST_JOINTS] if sum(word in MODALS for word in words) > 1 else ():
        yield at - (words[at - 1] == ","), at + 1 + (words[at : at + 2] == [";", "and"])


def _behaviour(tokens: Sequence[Token]) -> Reading | None:
    """Accept a closing clause with a subject and a SHALL of its own, about the software alone."""
    words = [token.word for token in tokens]
    modal = next((at for at, word in enumerate(words) if word in MODALS), 0)
    alone = REF not in words[1:] and (LOGIC | KEYWORDS).isdisjoint(words)
    return Reading(behavioural=True) if modal and alone else None


def _doubt(
    visible: str, tokens: Sequence[Token], directory: Directory, *, named: bool, read: bool
) -> Refusal | None:
    """Find the reason, if there is one, why a sentence must not pass as behavioural."""
    words = {token.word for token in tokens}
    promises = not MODALS.isdisjoint(words)
    if promises and (named or words & KEYWORDS) and (mangled := find_mangled_id(visible)):
        return mangled
    if REF not in words:
        return None

    def reads(corrected: Sequence[Token]) -> bool:
        reading = _read(corrected, directory)
        return reading is not None and not (read and reading.behavioural)

    if (slip := find_slip(tokens, reads)) and (slip.slip or named):
        if promises or slip.slip or re.search(r"`(?:SHALL|MUST|SHOULD)`$", slip.reason):
            return slip
    if promises and not read and (relates_tasks(tokens) if named else orders_phases(tokens)):
        return refuse(tokens)
    if promises and named and not read and _is_qualified_form(tokens, directory):
        return refuse(tokens)
    return None


def _is_qualified_form(tokens: Sequence[Token], directory: Directory) -> bool:
    """Whether only one word of logic, such as `not` or `unless`, keeps this from being a form."""
    places = [at for at, token in enumerate(tokens) if token.word in LOGIC][:_MOST_QUALIFIERS]
    return any(_read([*tokens[:at], *tokens[at + 1 :]], directory) for at in places)
