"""Classes of words. They help to refuse a sentence; only `wordings` gives one a meaning."""

from __future__ import annotations

from veriplan_plans.sentences.patterns import lazy


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


MODALS = _words("shall must should")
CONTRACTIONS = {"shan't": "shall", "can't": "can", "cannot": "can"} | {
    f"{word}n't": word for word in "must should does do did is are has have".split()
}
"""Each stands for its value and `not`."""
NEGATIONS = _words("not never")

RUNNING = _words(
    "run runs running execute executes start starts starting begin begins complete completes "
    "finish finishes succeed succeeds fail fails"
)
DETERMINERS = _words("the a an its their each every all any this these those both")
PARTICLES = _words("up back out down off")
PREPOSITIONS = _words(
    "on in at to for from with without by as of into under over against inside via using through "
    "per across behind between upon than alongside"
)
NO_OBJECT = _words(
    "and itself themselves nothing execution running work place part pending idle ahead away over "
    "well fine ok fast alone together prior enough"
)
"""What can follow a verb and be no object of it."""
OF_ITSELF = _words(
    "avoid refrain cease stop halt abort cancel skip pause suspend stay remain become get go hold "
    "wait defer delay postpone exit terminate end fail pass succeed crash time yield"
)
"""Verbs that say whether or how a task goes on, even with an object."""
OUTCOMES = _words(
    "successfully successful success succeed succeeds succeeded succeeding failure fails failed "
    "failing fail pass passes passed passing green red cleanly skipped unsuccessful ok"
)
WHEN = _words(
    "first last next later earlier early late sooner soon immediately directly right just shortly "
    "long afterwards afterward beforehand thereafter twice again daily nightly weekly hourly "
    "meanwhile back-to-back straight promptly"
)
"""Adverbs of time."""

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
