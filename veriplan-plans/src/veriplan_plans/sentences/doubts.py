"""Telling a sentence about the software from one that tries to order tasks and cannot be read.

The signs are looked for in a sentence's *shape*: its words in lower case, with `<ref>` for one
task and `<refs>` for a list or range.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from veriplan.wording import within_edits
from veriplan_plans.sentences.patterns import lazy
from veriplan_plans.sentences.tokens import DOTTED, REF, Token
from veriplan_plans.sentences.words import (
    CJK_ORDER,
    CONDITIONS,
    EARLIER,
    LATER,
    LOGIC,
    MODALS,
    NOT_SLIPS,
)


def _any(words: Iterable[str]) -> str:
    return f"(?:{'|'.join(sorted(map(re.escape, words)))})"


def _gap(most: int) -> str:
    return rf"(?: \S+){{0,{most}}}"


_REFS = "<refs>"
_TASK = "<refs?>"
_MODAL = _any(MODALS)
_ADVERBS = rf"(?: {_any(LOGIC | {'always', 'all', 'both', 'each'})}){{0,3}}"
_VERB = (
    "(?:run|start|begin|execute|complete|finish|succeed|happen|occur|come|go"
    "|be (?:done|completed?|finished|run|executed|started|performed|scheduled|active|skipped))"
)
_STOP = rf"(?:$| (?:{_any(LOGIC)}|[,(;]|and)(?: |$))"
_KEYWORD = "(?:before|after|until|prior to|concurrently with|parallel with)"
_COUNT = r"(?:most|least|only|exactly|than) (?:one|two|three|\d+)"
_OWN_CLAUSE = rf"(?:[^\s<]+ ){{2,12}}(?:and|;) {_TASK} {_MODAL}"
_AT_ONCE = (
    "(?:concurrently|in parallel|simultaneously|(?:the )?same time|at a time|sequentially"
    "|serially|in sequence|mutually exclusive|be (?:concurrent|parallel|exclusive|sequential)"
    "|overlap|one (?:after|by) (?:one|another|the other)|(?:before|after) each other)"
)
_FIRM = frozenset(
    "before after until till precede precedes preceded prior then while whilst".split()
)
_LOOSE = (EARLIER | LATER | {"during", "between", "within", "alongside", "behind"}) - _FIRM

_SIGNS = {
    "a keyword right before a task": rf"(?:{_KEYWORD}|{_COUNT} of(?: \()?)"
    rf"(?: (?:all|both|of|the|:|{_any(LOGIC)})){{0,3}} {_TASK}",
    "a keyword with no task after it": rf"{_TASK} {_MODAL}{_gap(3)} {_VERB}{_gap(2)} "
    rf"(?:(?:{_KEYWORD}|with)(?: :)?$|{_KEYWORD} t?{DOTTED}|within \d)",
    "an order against tasks at large": rf"{_KEYWORD}(?: (?:all|any|every|each|the|other|remaining"
    rf"|next|previous)){{1,3}} (?:tasks?|phases?|others){_STOP}"
    rf"|{_VERB} {_KEYWORD} (?:anything|everything) else",
    "a choice of tasks": rf"(?:either|neither|one of|none of) {_REFS} {_MODAL} {_VERB}{_STOP}",
    "a form's own predicate": rf"{_MODAL}{_ADVERBS} be reachable{_STOP}"
    rf"|always{_ADVERBS} {_VERB}{_STOP}",
    "a list that runs in some manner": rf"{_REFS}{_gap(6)} (?:{_AT_ONCE}(?: |$)"
    rf"|{_VERB} (?:together|in{_gap(2)} order))"
    rf"|(?:{_AT_ONCE}|{_VERB} in{_gap(2)} order){_gap(3)} {_REFS}"
    rf"|{_MODAL} (?:run|execute|complete) {_REFS} in{_gap(2)} order",
}
_SIGNS_BETWEEN_TASKS = {
    "a word of order or condition": rf"{_any(_FIRM | CONDITIONS - {'without'})} "
    rf"(?!{_OWN_CLAUSE})",
    "a looser word, close to a task": rf"{_any(_LOOSE | {'without'})}"
    rf"(?: (?:on|for|of|by|to|than|the|all|both|successful|completion|success)){{0,4}} {_TASK}",
    "running at once": rf"(?:{_AT_ONCE}|(?:concurrent|together|exclusive) with) ",
    "an outcome": rf"{_TASK} (?:fails|succeeds|completes|finishes|starts|has (?:failed|finished))"
    rf"{_STOP}|(?:failure|success|completion) of {_TASK}",
    "a bare verb of running": rf"{_MODAL}{_ADVERBS} {_VERB}"
    rf"(?: (?:with|as|in|on|at|right|just|immediately|directly){_gap(3)})? {_TASK}",
    "an arrow": rf"(?:[-=] >|[<>→⇒]) {_TASK}",
}
_SIGN = lazy(rf"(?<!\S)(?:{'|'.join(_SIGNS.values())})")
_SIGN_BETWEEN = lazy(rf"(?<!\S)(?:{'|'.join(_SIGNS_BETWEEN_TASKS.values())})")
_SIGN_AFTER = lazy(
    rf"{_VERB}s? (?:first|last|next|later|earlier|afterwards?|beforehand|{_AT_ONCE})(?: |$)"
    "| (?:prerequisite|precondition)"
)
_PHASE_FORM = lazy(
    rf"(?:\w+ ){{0,4}}{_TASK}{_gap(4)} {_MODAL}{_gap(2)} "
    rf"(?:{_VERB}{_gap(2)} {_KEYWORD}{_gap(2)}|precede|follow) {_TASK}"
    rf"|at most one of {_TASK} {_MODAL}"
)


def relates_tasks(tokens: Sequence[Token]) -> bool:
    """Whether a sentence that fits no form still speaks of the order of its tasks."""
    shape = _shape(tokens)
    if _SIGN.search(shape):
        return True
    tasks = list(re.finditer(_TASK, shape))
    if (tasks[1:] or _REFS in shape) and CJK_ORDER.search(shape):
        return True
    if len(tasks) < 2:
        return False
    end = tasks[-1].end()
    between = _SIGN_BETWEEN.search(shape)
    return bool((between and between.start() < end) or _SIGN_AFTER.search(shape[end:]))


def orders_phases(tokens: Sequence[Token]) -> bool:
    """Whether a sentence begins just as a form does, so that its phases must be the plan's."""
    return bool(_PHASE_FORM.match(_shape(tokens)))


def _respelt(word: str) -> str:
    """Take a near miss right before a task (`befor`, `preceed`) for the word of order."""
    if word in NOT_SLIPS:
        return word
    meant = ("before", "after", "until", "precede", "follow")
    return next((each for each in meant if within_edits(word, each, 1)), word)


def _shape(tokens: Sequence[Token]) -> str:
    words: list[str] = []
    for token in tokens:
        if not token.ref:
            words.append(token.word)
            continue
        end = len(words)
        while end and words[end - 1] in (",", "and", "or", "&", "/"):
            end -= 1
        if end and words[end - 1] in (REF, _REFS):
            words[end - 1 :] = [_REFS]
            continue
        if words:
            words[-1] = _respelt(words[-1])
        words.append(_REFS if token.ref.last else REF)
    return " ".join(words)
