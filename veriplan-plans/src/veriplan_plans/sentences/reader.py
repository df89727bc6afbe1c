"""From one sentence to a statement: read exactly, refused, or left to a test."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial

from veriplan import Directory, Passage, Plan, Ref, Refusal, Requirement, Statement
from veriplan.wording import PHASE, narrow
from veriplan_plans.sentences.amounts import calendar_time, has_duration
from veriplan_plans.sentences.doubts import about_every_task, about_the_plan
from veriplan_plans.sentences.meanings import Reading, read
from veriplan_plans.sentences.opaque import BEHAVIOUR, hide_opaque
from veriplan_plans.sentences.patterns import lazy
from veriplan_plans.sentences.preparation import forbidding, prepare, with_shall
from veriplan_plans.sentences.refusals import UnreadableError, candidates, refuse
from veriplan_plans.sentences.slips import find_mangled_id, find_slip, find_torn_keyword
from veriplan_plans.sentences.tokens import REF, Token
from veriplan_plans.sentences.unnumbered import find_unnumbered, may_number_a_step
from veriplan_plans.sentences.words import EARLIER, KEYWORDS, LATER, LOGIC, MODALS, MUTUAL

_MODAL = lazy(r"(?<![A-Za-z0-9])(?<![A-Za-z0-9]_)(SHALL|MUST|SHOULD|[Ss]hall)(?!_?[A-Za-z0-9])")
_MAY_NAME_A_TASK = lazy(
    r"(?:(?<![a-z])(?:t|tasks?|phases?)|任[务務]|タスク)(?: (?:not|or|unless))?[\W_]{0,6}\d",
    re.IGNORECASE,
)
_WHOLE_PLAN = lazy(
    r"\W*(?:the (?:whole|entire|overall|total|end-to-end) |(?:the|this) (?:\w+ )?(?:plan|runbook) "
    r"|all (?:the )?(?:tasks|steps) |everything )",
    re.IGNORECASE,
)
_THE_PLAN = lazy(r"\W*(?:the|this) (?:whole |entire )?(?:plan|runbook) ", re.IGNORECASE)
_ANY_TASKS = lazy(
    r"\W*(?:(?:at most|no more than|only) \w+|no(?: two)?|all(?: the)?|every|each)? ?"
    r"(?:tasks?|steps?) (?:shall|must|should) ",
    re.IGNORECASE,
)
_STEPS_AS_SUBJECT = lazy(r"(?i)\b(?:tasks?|steps?|phases?|plan|runbook) (?:shall|must|should) ")
_RUNBOOK_KEYS = frozenset({"takes", "on-failure", "stop-on-failure"})
_OVERLAPS = lazy(r"at (?:a|the same|any one) time|at once|concurrently|in parallel|overlap")
_MOST_TRIALS = 6
_DIGIT = lazy(r"\d")
_TEMPORAL = (KEYWORDS - {"then"}) | {"most"}
_RELATES = EARLIER | LATER | MUTUAL | KEYWORDS


def may_name_a_task(text: str) -> bool:
    return bool(_DIGIT.search(text) and _MAY_NAME_A_TASK.search(narrow(text)))


def read_sentence(sentence: Passage, directory: Directory) -> Statement | None:
    """Read a sentence; None if it promises nothing."""
    text = " ".join(sentence.text.split())
    visible = narrow(hide_opaque(text))
    modals = {modal.lower() for modal in _MODAL.findall(visible)}
    marked = "<!--" in visible and bool(BEHAVIOUR.search(visible))
    statement = partial(Statement, text, sentence.location)
    if marked or not may_name_a_task(text):
        if not (modals or marked):
            return None
        return _about_no_task(statement(modals != {"should"}, marked=marked), visible, directory)
    tokens, weight = forbidding(prepare(text, directory))
    words = [token.word for token in tokens]
    found = read(tokens, directory)
    reading = found if isinstance(found, Reading) else None
    if weight == "if-read" and not reading:
        tokens, found = prepare(text, directory), None
        words = [token.word for token in tokens]
    refs = tuple(dict.fromkeys(_refs(tokens)))
    mentions = refs if reading else tuple(ref for ref in refs if _is_sure(ref, directory))
    refusal = None
    if not reading or reading.behavioural:
        refusal = _slip(visible, tokens, directory, named=bool(mentions), read=bool(reading))
        if not refusal and (mentions or refs[1:]):
            refusal = find_torn_keyword(text, lambda each: is_whole_form(each, directory))
    if not reading and not refusal and not MODALS.isdisjoint(words):
        refusal = _doubt(tokens, found, directory)  # type: ignore[arg-type]
        refusal = refusal or (find_unnumbered(tokens, directory) if mentions else None)
    if refusal or reading or (mentions and weight != "if-about-the-plan"):
        # `Should A fail, B SHALL run` binds, and `A SHOULD run` does not.
        modals |= MODALS.intersection(words)
    if not modals and not refusal:
        return None
    return statement(
        binding=modals != {"should"},
        forms=reading.forms if reading and not refusal else (),
        behavioural=not refusal and (not reading or reading.behavioural),
        mentions=refs if refusal else mentions,
        temporal=bool(refusal) or not _TEMPORAL.isdisjoint(words) or bool(reading),
        refusal=refusal,
    )


def _about_no_task(statement: Statement, visible: str, directory: Directory) -> Statement:
    """Fill in a statement that names no task, or that its author marked as behaviour."""
    match None if statement.marked else _without_ids(statement.text, directory):
        case Refusal() as refusal:
            return replace(statement, temporal=True, refusal=refusal)
        case Reading(forms):
            return replace(statement, temporal=True, forms=forms)
    temporal = not _TEMPORAL.isdisjoint(re.findall(r"[a-z]+", visible.lower()))
    refs = _refs(prepare(statement.text, directory)) if statement.marked else ()
    mentions = tuple(dict.fromkeys(ref for ref in refs if _is_sure(ref, directory)))
    return replace(statement, behavioural=True, mentions=mentions, temporal=temporal)


def _without_ids(text: str, directory: Directory) -> Reading | Refusal | None:
    """Read or refuse a sentence that has no task's id, if it is about the plan all the same."""
    if found := _about_the_whole_plan(text, directory):
        return found
    if _STEPS_AS_SUBJECT.search(text) and _is_runbook(directory):
        if about_every_task(tokens := prepare(text, directory)):
            return refuse(tokens, "it says whether or when the plan's tasks run", None)
    if may_number_a_step(text) or (text.lower().count("the ") > 1 and _is_runbook(directory)):
        return find_unnumbered(prepare(text, directory), directory)
    return None


@lru_cache(maxsize=1)
def _is_runbook(directory: Directory) -> bool:
    """Whether a plan gives durations or failure paths, so that `each step` is likely its own."""
    notes = (note for task in directory.tasks for note in task.notes + task.markers)
    return any(note.key in _RUNBOOK_KEYS for note in notes)


def _about_the_whole_plan(text: str, directory: Directory) -> Reading | Refusal | None:
    """Read a sentence that names no task.

    `All tasks` and `the whole release` may be the software's, so they count only in a plan that
    gives durations.
    """
    if not (_WHOLE_PLAN.match(text) or _ANY_TASKS.match(text)):
        return None
    timed = any(note.key == "takes" for task in directory.tasks for note in task.notes)
    if not (timed or _THE_PLAN.match(text)):
        return None
    tokens = prepare(text, directory)
    found = read(tokens, directory)
    if isinstance(found, Reading) and not found.behavioural:
        return found
    words = [token.word for token in tokens]
    schedules = has_duration(words) or calendar_time(words) or _OVERLAPS.search(" ".join(words))
    if timed and schedules:
        return refuse(tokens, "it says when or for how long the plan's tasks run", None)
    return None


def read_plain(plan: Plan) -> Plan:
    """Read the statements that a format gave as text and location alone."""

    def is_plain(it: Statement) -> bool:
        return not (it.forms or it.formula or it.behavioural or it.refusal)

    def reread(given: Statement) -> Statement:
        place = given.location
        source = Passage(given.text, place.file, ((0, place.line, place.column),))
        if found := read_sentence(source, plan.directory):
            binding = given.binding and found.binding
            return replace(found, binding=binding, implied=given.implied, proviso=given.proviso)
        if advice := missing_modal(source, plan.directory):
            refusal = Refusal("it relates tasks but has no SHALL", advice)
            return replace(given, temporal=True, refusal=refusal)
        return replace(given, behavioural=True)

    def whole(item: Requirement) -> Requirement:
        if not any(map(is_plain, item.statements)):
            return item
        statements = tuple(reread(it) if is_plain(it) else it for it in item.statements)
        optional = item.optional or not any(it.binding for it in statements)
        return replace(item, statements=statements, optional=optional)

    requirements = tuple(map(whole, plan.requirements))
    return plan if requirements == plan.requirements else replace(plan, requirements=requirements)


def is_whole_form(text: str, directory: Directory) -> bool:
    found = read(prepare(text, directory), directory)
    return isinstance(found, Reading) and not found.behavioural


def missing_modal(sentence: Passage, directory: Directory) -> str | None:
    """Say how to write a sentence that relates tasks but promises nothing, if it is one."""
    if not may_name_a_task(sentence.text):
        return None
    tokens = prepare(sentence.text, directory)
    words = [token.word for token in tokens]
    named = sum(_is_sure(ref, directory) * (1 + bool(ref.last)) for ref in _refs(tokens))
    if named < 2 or "may" in words:
        return None
    for text in with_shall(tokens):
        if is_whole_form(text, directory):
            return f"Write: {text}"
    return None if _RELATES.isdisjoint(words) and "→" not in words else candidates(words)


def _refs(tokens: Sequence[Token]) -> Iterator[Ref]:
    return (token.ref for token in tokens if token.ref)


def _is_sure(ref: Ref, directory: Directory) -> bool:
    """Outside a form, `phase 2` and `T5` may be anything; `T1.1` and `T001` are tasks."""
    name = ref.first
    return not name.startswith(PHASE) and ("." in name or name[0] == "0" or name in directory)


def _slip(
    visible: str, tokens: Sequence[Token], directory: Directory, *, named: bool, read: bool
) -> Refusal | None:
    """Find a typo that may hide a claim."""
    words = {token.word for token in tokens}
    promises = not MODALS.isdisjoint(words)
    if promises and (named or words & KEYWORDS) and (mangled := find_mangled_id(visible)):
        return mangled
    if REF not in words:
        return None
    if (slip := find_slip(tokens, partial(_reads, directory, read))) and (slip.slip or named):
        if promises or slip.slip or re.search(r"`(?:SHALL|MUST|SHOULD)`$", slip.reason):
            return slip
    return None


def _reads(directory: Directory, wholly: bool, tokens: Sequence[Token]) -> bool:
    found = read(tokens, directory)
    return isinstance(found, Reading) and not (wholly and found.behavioural)


def _doubt(
    tokens: Sequence[Token], error: UnreadableError | None, directory: Directory
) -> Refusal | None:
    """Find the reason, if there is one, why an unread sentence must not be left to a test."""
    sign = about_the_plan(tokens, partial(_is_sure, directory=directory))
    logic = [at for at, token in enumerate(tokens) if token.word in LOGIC][:_MOST_TRIALS]
    without = ([*tokens[:at], *tokens[at + 1 :]] for at in logic)
    if not sign and any(_reads(directory, True, each) for each in without):
        sign = "it is a claim about tasks with one word more"
    if error and any(_refs(tokens)):
        sign = sign or "it says whether, when or for how long a task runs"
    return refuse(tokens, sign, error) if sign else None
