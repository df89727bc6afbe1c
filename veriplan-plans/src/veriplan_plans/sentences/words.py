"""The vocabulary of the sentence forms."""

from __future__ import annotations

from typing import Literal

from veriplan_plans.sentences.patterns import lazy

Verb = Literal["run", "start", "complete", "succeed", "fail", "active", "reachable"]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


MODALS = _words("shall must should")
NEGATED_MODALS = {"shan't": "shall", "mustn't": "must", "shouldn't": "should"}
NEGATIONS = _words("not never")
QUANTIFIERS = _words("all both each")

_PHRASES: dict[Verb, str] = {
    "run": "run, runs, execute, executes, be run, be executed, is run, is executed, are run, "
    "be performed, are executed, has run, have run",
    "start": "start, starts, begin, begins, be started, is started, are started, starting, "
    "running, start running, starts running, can start, can begin, can run, may start, may run",
    "complete": "complete, completes, finish, finishes, ends, be done, be complete, be completed, "
    "be finished, is done, is complete, is completed, is finished, are done, are complete, "
    "are completed, are finished, has completed, has finished, have completed, have finished, "
    "has been completed, have been completed, fully complete, complete fully, "
    "be fully complete, be fully completed, run to completion",
    "succeed": "succeed, succeeds, has succeeded, have succeeded, be successful, is successful",
    "fail": "fail, fails, has failed, have failed",
    "active": "be active, be running, be in progress",
    "reachable": "be reachable, remain reachable",
}
VERBS: dict[tuple[str, ...], Verb] = {
    tuple(phrase.split()): verb for verb, text in _PHRASES.items() for phrase in text.split(", ")
}
VERBS |= {
    phrase: "succeed"
    for words, verb in VERBS.items()
    if verb in ("complete", "run")
    for phrase in ((*words, "successfully"), (*words[:-1], "successfully", words[-1]))
}
VERB_WORDS = frozenset(words[-1] for words in VERBS)

CONCURRENTLY = ("concurrently", "in parallel", "simultaneously", "at the same time")
AT_A_TIME = (
    "at a time",
    "at any time",
    "at any one time",
    "at any given time",
    "at one time",
    "at the same time",
    "at once",
    "at any moment",
    "concurrently",
    "simultaneously",
)

KEYWORDS = _words("before after until concurrently parallel always within reachable if then")
"""The words of the forms themselves."""
EARLIER = _words(
    "before predate pre-date precede precedes preceding prior ahead earlier block blocks "
    "gate gates unblock unblocks trigger triggers prerequisite precondition"
)
LATER = _words(
    "after until till follow follows following followed preceded once upon later subsequent "
    "afterwards depend depends dependent wait waits await awaits require requires blocked "
    "need needs gated triggered"
)
MUTUAL = _words(
    "concurrently concurrent parallel simultaneously together alongside overlap overlaps "
    "exclusive exclusively sequentially sequence serially order"
)
CONDITIONS = _words("if when whenever unless provided assuming otherwise else except without")
CJK_ORDER = lazy(
    "[之以][前后後]|[前後]に|[前后後]完成|完成[前后後]|完了[前後]|[先早晚]于|同[时時]|[并並][行发列]"
    "|失[败敗]|依[赖存]|てから|等待|待[っつち]|互斥|排他|[然随隨][后後]|後で"
)
"""Chinese and Japanese words of order, which are noticed but not read."""
CJK_LOGIC = lazy(
    "[不没未勿非或若仅僅只]|禁止|如果|假如|除[外了くきい]|例外|以外|可[选選]|[尽盡儘]量|通常|原[则則]"
    "|[时時](?:$|[ はに])|ない|ません|または|場合|のみ|だけ|限り|なら|れば|たら|任意"
)
"""Their negations, alternatives, conditions and exceptions."""
CJK_TASK = "任务|任務|タスク"
CJK_AND = "以及|および|及び|和|与|及|と"
CJK_WORDS = dict.fromkeys(CJK_TASK.split("|"), "task") | dict.fromkeys(CJK_AND.split("|"), "and")
LOGIC = (
    NEGATIONS
    | CONDITIONS
    | _words(
        "or nor no none neither either any some only but may might can cannot could optional "
        "optionally possibly maybe perhaps usually sometimes normally typically ideally preferably "
        "rarely seldom hardly partly partially mostly half part most least instead excluding "
        "don't doesn't won't isn't can't /"
    )
)
"""Words that change what a sentence says, and so can never be skipped."""
RESERVED = LOGIC | MODALS | KEYWORDS | _words("prior while during once till")
LABELS = _words("order ordering rule note constraint requirement invariant also additionally")

SLIPS = (
    "shall must should before after until concurrently always within reachable parallel complete "
    "completes succeed succeeds fails then not never only run start most active with"
).split()
"""The words whose misspelling could hide a claim."""
SHOUTED = _words("shall should before after until concurrently always within reachable must")
NOT_SLIPS = _words(
    "shell small stall shill hall shale shawl most just rust dust trust musl mist mast muse musk "
    "bust gust mut alter rafter concurrent concurrency currently unreachable untie"
)
