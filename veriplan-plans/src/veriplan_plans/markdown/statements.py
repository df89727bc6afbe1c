"""From a requirement's body, scenarios and formula blocks to its statements."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from veriplan import (
    Directory,
    Finding,
    Passage,
    Ref,
    Refusal,
    Requirement,
    Rule,
    Scenario,
    Statement,
    Unread,
)
from veriplan.logic import names_in
from veriplan.wording import within_edits
from veriplan_plans.markdown.blocks import Block
from veriplan_plans.markdown.notes import ONLY_TEXT
from veriplan_plans.markdown.running_text import sentences
from veriplan_plans.sentences.examples import ORDER, TWO_TASKS
from veriplan_plans.sentences.formulas import LOGICS, FormulaError, read_formula
from veriplan_plans.sentences.opaque import hide_opaque
from veriplan_plans.sentences.patterns import lazy
from veriplan_plans.sentences.reader import (
    is_whole_form,
    may_name_a_task,
    missing_modal,
    read_sentence,
)
from veriplan_plans.sentences.slips import find_torn_keyword

_CONDITION = lazy(
    r"[*_]*(?:if|when|unless|once|before|after|until)\b[\s*_`]+(?:t|task )\d.{0,200}$",
    re.IGNORECASE | re.DOTALL,
)


_SHOUTED = lazy(r"\b(?:BEFORE|AFTER|UNTIL|CONCURRENTLY|AT MOST|THEN|ALWAYS|WITHIN)\b")
_FORMULA = lazy(
    r"\b(?:pending|active|running|succeeded|success|failed|failure|skipped|done)"
    r" ?\( ?(?:t|phase )\d"
    r"|^\W*(?:\[\]|<>|[AE][GF] ?\()",
    re.IGNORECASE,
)
_BROKEN_FENCE = lazy(r"^(?=.{0,3}`)[^\n]{1,6}?(?:tl|nvariant|onstraint)$", re.MULTILINE)
_STRAY = "this SHALL is in no requirement, so it is unchecked"
_PLAIN_TAGS = ("", "text", "txt", "plain", "plaintext", "markdown", "md", "console", "promela")


MISSING_SHALL = Rule(
    code="missing-shall",
    cause=(
        "A keyword stands between tasks with no SHALL, MUST, SHOULD or MAY, so nothing is checked."
    ),
    reason="It looks like a claim, but gets no verdict. With a keyword in capitals, it blocks.",
    fix="Use the rewrite, which is shown.",
    tasks=TWO_TASKS,
    bad="T1.1 BEFORE T1.2.",
    good=ORDER,
    baseline=True,
)


class Body:
    """What a requirement promises, read from its body, its title and its formula blocks."""

    def __init__(
        self, requirement: str, title: Passage, blocks: Sequence[Block], directory: Directory
    ) -> None:
        self.statements: list[Statement] = []
        self.findings: list[Finding] = []
        self._requirement = requirement
        self._directory = directory
        self._may = False
        lead: Passage | None = None
        for block in _sentences_and_code(blocks, directory):
            if block.kind == "paragraph":
                lead = block.source if self._read(block.source) else None
            elif block.kind == "fenced" and block.language in LOGICS:
                self._formulas(block, lead)
                lead = None
        if not self.statements:
            self._read(title)
        elif (titled := read_sentence(title, directory)) and titled.forms:
            if all(each.forms != titled.forms for each in self.statements):
                self.statements.append(titled)

    @property
    def optional(self) -> bool:
        binding = any(statement.binding for statement in self.statements)
        return not binding and bool(self.statements or self._may)

    def _read(self, sentence: Passage) -> bool:
        if statement := read_sentence(sentence, self._directory):
            self.statements.append(statement)
            return True
        visible = hide_opaque(sentence.text)
        self._may |= bool(re.search(r"\bMAY\b", visible))
        if advice := missing_modal(sentence, self._directory):
            # A keyword in capitals was written for veriplan. Other words may only explain.
            finding = MISSING_SHALL.finding(
                message="this relates tasks but has no SHALL, so it promises nothing",
                location=sentence.location,
                fix=advice,
                requirement=self._requirement,
                unread=Unread("claim") if _SHOUTED.search(visible) else None,
            )
            self.findings.append(finding)
        return False

    def _formulas(self, block: Block, lead: Passage | None) -> None:
        """Read a block, which stands for a sentence that introduces it and has no form."""
        binding = self.statements[-1].binding if lead else True
        if lead and introduces(lead):
            self.statements.pop()
            opening = read_sentence(lead.cut(0, len(lead.text.rstrip(":"))), self._directory)
            if opening and (opening.forms or (opening.refusal and opening.refusal.slip)):
                self.statements.append(opening)
        for statement in read_block(block.source, block.language):
            self.statements.append(replace(statement, binding=binding))


def _sentences_and_code(blocks: Sequence[Block], directory: Directory) -> Iterator[Block]:
    """Give each sentence a block of its own, even one that runs on into a list."""
    at = 0
    while at < len(blocks):
        block = blocks[at]
        at += 1
        if block.kind != "paragraph":
            yield block
            continue
        found = whole_sentences(block.source, directory)
        if found and found[-1].text.rstrip("*_").endswith((":", "：")):
            end = at
            while end < len(blocks) and blocks[end].opens_item and blocks[end].level > block.level:
                end += 1
            if end == at < len(blocks) and blocks[at].source.text.startswith("|"):
                end += blocks[at].kind == "paragraph" and may_name_a_task(blocks[at].source.text)
            items = [each for item in blocks[at:end] for each in sentences(item.source)]
            if items and (joined := _with_lead_in(found[-1], items, directory)):
                found[-1:], at = joined, end
        yield from (block._replace(source=sentence) for sentence in found)


def _with_lead_in(lead: Passage, items: list[Passage], directory: Directory) -> list[Passage]:
    """Join list items to the words that introduce them, where apart they would hide an order."""
    opening = lead.text.rstrip("*_:：")
    if _CONDITION.match(opening) and not read_sentence(lead, directory):
        return [replace(item, text=f"{opening}, {item.text}") for item in items]
    if any(read_sentence(item, directory) for item in items):
        return []
    listed = ", ".join(item.text.rstrip(".,;") for item in items)
    whole = replace(lead, text=f"{opening} {listed}")
    statement = read_sentence(whole, directory)
    return [whole] if statement and (statement.forms or statement.refusal) else []


def _unread(rule: Rule, message: str, source: Passage, fix: str) -> Finding:
    return rule.finding(message, source.location, fix, unread=Unread("claim"))


def _promises(block: Block, directory: Directory, *, any_shall: bool) -> Iterator[Passage]:
    """Yield the sentences that promise something of a task or, with `any_shall`, of anything."""
    for sentence in sentences(block.source):
        if statement := read_sentence(sentence, directory):
            shouted = re.search(r"\b(?:SHALL|MUST)\b", hide_opaque(sentence.text))
            if statement.mentions or statement.forms or (any_shall and shouted):
                yield sentence


MISSPELT_FORMULA = Rule(
    code="misspelt-formula",
    severity="blocker",
    cause="A block of formulas has a tag other than `ltl`, `ctl` or `invariant`.",
    reason="Its formulas would get no verdict.",
    fix="Correct the tag. Tag an example `text`.",
    tasks=TWO_TASKS,
    bad="It SHALL be so:\n\n```invariants\nactive(T1.2) -> done(T1.1)\n```",
    good="It SHALL be so:\n\n```invariant\nactive(T1.2) -> done(T1.1)\n```",
    baseline=True,
)


INDENTED_BLOCK = Rule(
    code="indented-block",
    cause="A task or sentence is indented so far that Markdown takes it for code.",
    reason="Code holds no tasks or claims. A lost claim is a blocker, a lost task a warning.",
    fix="Indent it less, or fence it if it is an example.",
    place="tasks",
    bad="## 1. Work\n\n    - [ ] 1.1 Build",
    good="## 1. Work\n\n- [ ] 1.1 Build",
    baseline=True,
)


def unread_code(block: Block, directory: Directory, *, any_shall: bool) -> Iterator[Finding]:
    """Find a promise that Markdown takes for code, or a formula under the wrong tag."""
    source, tag = block.source, block.language
    if block.kind == "indented":
        for sentence in _promises(block, directory, any_shall=any_shall):
            message = "this sentence is indented so far that Markdown takes it for code"
            fix = "Indent it less to have it checked, or fence it if it is an example."
            yield _unread(INDENTED_BLOCK, message, sentence, fix)
    elif block.kind == "fenced" and tag not in (*LOGICS, *_PLAIN_TAGS):
        near = next((each for each in LOGICS if within_edits(tag, each, len(each) // 4 or 1)), "")
        first = source.text.lstrip().partition("\n")[0]
        formula = next(
            read_block(source, "ctl" if "AG" in first or "EF" in first else "ltl")
        ).formula
        if (
            len(near) > 3
            or (formula and (near or names_in(formula)))
            or (near and _FORMULA.search(first))
        ):
            tags = f"`{near}`" if near else "`ltl`, `ctl` or `invariant`"
            message = f"this block is tagged `{tag}`, so its formulas are not checked"
            yield _unread(
                MISSPELT_FORMULA, message, source, f"Tag it {tags}, or `text` if it is only text."
            )
    elif block.kind == "paragraph" and (fence := _BROKEN_FENCE.search(source.text)):
        message = "this line opens no block, so the lines below it are not checked"
        fix = "Open the block with three backticks and its tag, as in ```ltl."
        yield _unread(MISSPELT_FORMULA, message, source.cut(*fence.span()), fix)


STRAY_SHALL = Rule(
    code="stray-shall",
    severity="blocker",
    cause="A SHALL that names a task or stands among requirements, or a formula, is in none.",
    reason="It looks like a promise, but gets no verdict.",
    fix="Move it under a `### Requirement: Title` heading.",
    place="spec",
    tasks=TWO_TASKS,
    bad="## Notes\nT1.1 SHALL complete BEFORE T1.2.",
    good="### Requirement: Order\nT1.1 SHALL complete BEFORE T1.2.",
    baseline=True,
)


def claims_outside(paragraph: Passage, directory: Directory) -> Iterator[Finding]:
    """Find a whole claim about tasks in a file that holds no requirements."""
    for sentence in sentences(paragraph):
        if (statement := read_sentence(sentence, directory)) and statement.forms:
            fix = f"Move it to a requirement under specs/. {ONLY_TEXT}"
            yield _unread(STRAY_SHALL, _STRAY, sentence, fix)


def stray_claims(block: Block, directory: Directory, *, any_shall: bool) -> Iterator[Finding]:
    """A promise outside every requirement gets no verdict."""
    fix = f"Move it under a `### Requirement: Title` heading. {ONLY_TEXT}"
    if block.kind == "fenced" and block.language in (*LOGICS, "constraint"):
        message = f"this `{block.language}` block is in no requirement, so it is unchecked"
        yield _unread(STRAY_SHALL, message, block.source, fix)
    for sentence in (
        _promises(block, directory, any_shall=any_shall) if block.kind == "paragraph" else ()
    ):
        yield _unread(STRAY_SHALL, _STRAY, sentence, fix)


_KEYWORD = lazy(r"[*_]*(given|when|if|then|and|but)(?:\b|(?=_))[*_]*[:：]?[*_]*\s*", re.IGNORECASE)
_VERB = lazy(
    r"(?<= )(?:(?:does|do|will) (?=not )|will |(?=(?:never |always )?"
    r"(?:runs?|starts?|begins?|completes?|finish(?:es)?|succeeds?)\b)|(?:is|are)(?= ))",
    re.IGNORECASE,
)
_INTRODUCES = lazy(
    r"[:：][*_ ]*$"
    r"|\b(?:this|these|following|the) (?:\w+ )?(?:formula[es]?|invariants?)\b"
    r"|\b(?:this|these|following|as follows)(?: (?:\w+ )?(?:propert|rule|holds?)\w*)?\W*$"
    r"|\b(?:block|propert\w+|rules?|claims?|as \w+) below\b"
    r"|^\W*(?:the plan|every run|all runs) (?:shall|must|should)\b"
    r"|^\W*(?:it|this|the following) (?:shall|must|should) (?:always )?(?:hold|be (?:so|true))\b",
    re.IGNORECASE,
)
_MODAL = lazy("SHALL|MUST|SHOULD")
_CAN_HAPPEN = ("together", "reachable", "ahead")


def with_implied(requirement: Requirement, directory: Directory) -> Requirement:
    """Add the steps that are claims about tasks.

    A body with no English keyword promises something too, which no such claim stands for.
    """
    found = [it for each in requirement.scenarios for it in _in_scenario(each, directory)]
    own = requirement.statements
    if (found or own) and all(each.formula for each in own) and not requirement.optional:
        said = [sentence for paragraph in requirement.body for sentence in sentences(paragraph)]
        if said and not any(introduces(it) or read_sentence(it, directory) for it in said):
            text = " ".join(said[0].text.split())
            found.append(Statement(text, said[0].location, behavioural=True))
    if not found:
        return requirement
    optional = requirement.optional and not any(each.binding for each in found)
    statements = (*own, *(replace(each, implied=True) for each in found))
    return replace(requirement, statements=statements, optional=optional)


def whole_sentences(paragraph: Passage, directory: Directory) -> list[Passage]:
    """Split a paragraph, but not at a stray full stop in the middle of a form."""
    found, reads = list(sentences(paragraph)), partial(is_whole_form, directory=directory)
    if len(found) < 2 or not may_name_a_task(paragraph.text):
        return found
    for at in reversed(range(1, len(found))):
        first, second = found[at - 1 : at + 1]
        if not _MODAL.search(first.text) or not _MODAL.search(second.text):
            joined = f"{first.text} {second.text}"
            if not reads(first.text) and find_torn_keyword(joined, reads):
                found[at - 1 : at + 1] = [replace(first, text=joined)]
    return found


def introduces(sentence: Passage) -> bool:
    """Whether a sentence leads in to the formula block below it."""
    return bool(_INTRODUCES.search(sentence.text))


def _in_scenario(scenario: Scenario, directory: Directory) -> Iterator[Statement]:
    conditions: list[str] = []
    outcome = False
    if not any(map(may_name_a_task, (scenario.title, *(it.text for it in scenario.steps)))):
        return
    for step in scenario.steps:
        for line in _lines(step):
            keyword = _KEYWORD.match(line.text)
            word = keyword[1].lower() if keyword else ""
            if word == "if" and read_sentence(line, directory):
                keyword, word = None, ""
            outcome = word == "then" or (outcome and word not in ("given", "when", "if"))
            words = line.cut(keyword.end(), len(line.text)) if keyword else line
            said = whole_sentences(words, directory)
            claims = [_claim(each, conditions, directory, outcome=outcome) for each in said]
            yield from filter(None, claims)
            if not outcome and not any(claims):
                conditions.append(" ".join(words.text.split()).rstrip(".,"))
    place = scenario.location
    title = Passage(scenario.title, place.file, ((0, place.line, place.column),))
    if (titled := read_sentence(title, directory)) and titled.forms:
        yield from filter(None, [_claim(title, conditions, directory, outcome=False)])


def _lines(step: Passage) -> Iterator[Passage]:
    """Split a paragraph at each line that opens with a keyword in capitals or in bold."""
    cuts = [it.start() for it in re.finditer(r"\n(?:\*\*|(?:GIVEN|WHEN|THEN|AND) )", step.text)]
    cuts = [at for at in cuts if _KEYWORD.match(step.text, at + 1)]
    return map(step.cut, (0, *cuts), (*cuts, len(step.text)))


def _claim(
    sentence: Passage, conditions: list[str], directory: Directory, *, outcome: bool
) -> Statement | None:
    """Read a step alone, or else as what follows from a WHEN about a task's outcome."""
    text = " ".join(sentence.text.split())
    statement = read_sentence(sentence, directory)
    if added := not statement and outcome:  # OpenSpec's steps need no SHALL.
        text = _VERB.sub(lambda it: "SHALL be" if it[0] in ("is", "are") else "SHALL ", text, 1)
        statement = read_sentence(replace(sentence, text=text), directory)
        statement = statement if statement and not statement.refusal else None
    if statement and outcome and not statement.refusal and _is_bare(statement):
        # `THEN T1.3 SHALL run` is meant under its WHEN, and alone says no more than that.
        alone = statement if statement.forms and not added else None
        joined = (replace(sentence, text=_under(each, text)) for each in conditions)
        read = (read_sentence(each, directory) for each in joined)
        statement = next((each for each in read if each and each.forms), alone)
        if statement is not alone and len(conditions) == 1:
            conditions = []  # The claim now holds its only condition.
    if not statement or not (statement.forms or statement.refusal):
        return None
    can_happen = any(form.kind in _CAN_HAPPEN for form in statement.forms)
    if can_happen and any(map(may_name_a_task, conditions)):
        # What is true of every run is true under any condition. What can happen need not be.
        reason = "that it can happen at all does not show that it can under its WHEN"
        refusal = Refusal(reason, "Say it in the requirement's body, or write a formula.")
        return replace(statement, forms=(), behavioural=False, refusal=refusal)
    return replace(statement, behavioural=False, proviso=" and ".join(conditions) or None)


def _under(condition: str, outcome: str) -> str:
    """Join two steps. A state, such as `be complete`, is one at the moment of a start."""
    at_once = re.search(r"\b(?:starts|begins)$", condition) and re.search(r"\bSHALL be ", outcome)
    finished = re.search(r"\b(?:complete|completed|done|finished)\W*$", outcome)
    return f"{'WHEN' if at_once and finished else 'IF'} {condition} THEN {outcome}"


def _is_bare(statement: Statement) -> bool:
    stressed = re.search(r"\b(?:always|never)\b", statement.text, re.IGNORECASE)
    return all(form.kind in ("always", "never") and not stressed for form in statement.forms)


_LINE = lazy(r"^(?:(?!#|//).)+", re.MULTILINE)


def read_block(source: Passage, logic: str) -> Iterator[Statement]:
    """Read each line up to any `#` or `//` comment. An empty block must not pass unnoticed."""
    lines = [source.cut(*found.span()) for found in _LINE.finditer(source.text) if found[0].strip()]
    if not lines:
        refusal = Refusal(f"this {logic} block has no formula", "Write one on each line.")
        yield Statement(f"```{logic}", source.location, temporal=True, refusal=refusal)
    for line in lines:
        try:
            formula = read_formula(line.text, logic)
        except FormulaError as error:
            place = line.locate(error.offset)
            reason = f"column {place.column}: {error.reason}"
            refusal = Refusal(reason, error.fix, location=place)
            yield Statement(line.text, line.location, temporal=True, refusal=refusal)
        else:
            mentions = tuple(map(Ref, names_in(formula)))
            yield Statement(
                line.text, line.location, formula=formula, mentions=mentions, temporal=True
            )
