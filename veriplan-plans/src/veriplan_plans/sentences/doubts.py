"""Whether a sentence that could not be read is about the plan, and so must be refused.

That is decided by the part that its tasks play in it. A sentence is about the software only if its
tasks play one part, nothing hangs on their outcome, and it says what they build or do.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from veriplan import Ref
from veriplan_plans.sentences.amounts import calendar_time, durations, has_duration
from veriplan_plans.sentences.grammar import Grammar
from veriplan_plans.sentences.patterns import lazy
from veriplan_plans.sentences.phrases import has_object
from veriplan_plans.sentences.tokens import DOTTED, REF, Token
from veriplan_plans.sentences.words import (
    CJK_ORDER,
    CONDITIONS,
    DETERMINERS,
    EARLIER,
    LATER,
    LOGIC,
    MODALS,
    MUTUAL,
    OF_ITSELF,
    OUTCOMES,
    PARTICLES,
    PREPOSITIONS,
    WHEN,
)

_MINUTE = 60
"""A shorter time, as in `respond within 2 seconds`, is more often the software's."""
_JOINS = frozenset({",", "and", "or", "nor", "&", "/"})
_SEQUENCE = frozenset(
    "before after until till once upon following prior subsequent pending".split()
)
_RELATES = MUTUAL | _SEQUENCE | {"waits", "depends", "dependencies", "prerequisites"}
_MEANWHILE = frozenset({"while", "whilst", "during", "when", "whenever", "if", "as"})
_FILLERS = frozenset("the all both of to : ( any either".split())
_MANNER = frozenset("on in as with under against using inside from without via through".split())
"""After a verb of running, these say where or how: `run on Linux`, `run as root`."""
_TIMING = (_SEQUENCE | WHEN | {"within", "turn", "turns", "order", "sequence", "parallel"}) - {
    "right"
}
_STATUS = frozenset(
    "optional mandatory required compulsory retried repeated rerun re-run restarted resumed "
    "unreachable skippable postponed deferred delayed blocked gated sequenced ordered sequential "
    "serial exclusive concurrent parallel independent prioritized prioritised manual "
    "unconditional apart blocker blocking prerequisite step task phase quick".split()
)
"""After `be`, these speak of a task's place in the plan."""
_OWNS = frozenset("of in by from during under per for on at inside within into (".split())
"""Before a task, these can make it part of a noun: `the parser from T1.2`."""
_NOT_A_NOUN = MODALS | PREPOSITIONS
_ITS_TIMES = frozenset(
    "duration runtime time start end completion beginning order sequence position timing gap "
    "execution".split()
)
_SIGN_OFFS = frozenset("approval approvals sign-off signoff go-ahead starting running".split())
_THE_PLAN = lazy(r"\b(?:the (?:plan|runbook|rollout|cutover)|things off|to itself|dependencies)$")
_EVERY_TASK = lazy(
    r"(?:^|, | then )(?:(?:at most|no more than|only|exactly) \w+ "
    r"|(?:no|two|all|any|every|each|the|this|other|remaining|later|subsequent|further|next) )*"
    r"(?:tasks?|steps?|phases?|plan|runbook)$"
)
_AT_LARGE = lazy(
    r"\b(?:(?:other|remaining|next|previous|later|earlier|subsequent|preceding|following|further"
    r"|downstream|upstream|dependent|first|second|third|last|final|penultimate|only|deployment)"
    r" (?:tasks?|phases?)\b(?! (?:in|of|from|on) (?:the|a|each|its) (?!plan|phase|runbook))"
    r"|(?:other|remaining|later|subsequent|first|last|final) steps?\b"
    r"(?! [a-z]+ing| (?:in|of) (?:the|a|each|its) (?!plan|phase|runbook))"
    r"|(?:anything|everything|nothing) else|the others|its (?:phase|dependencies|prerequisites)"
    r"|rest of the (?:plan|phase|tasks)|critical path"
    rf"|(?:before|after|until|with|for|on) t?{DOTTED}(?: (?:starts|completes|finishes|is)\b|$))"
)


class _Mention(NamedTuple):
    """A task, or a list of them."""

    start: int
    end: int
    refs: frozenset[Ref]


def about_the_plan(tokens: Sequence[Token], is_sure: Callable[[Ref], bool]) -> str | None:
    """Say what shows that a sentence is about the plan, if anything does.

    A name that is not sure to be the plan's, such as `phase 2`, counts only by what is said of it.
    """
    grammar = Grammar(tuple(token.word for token in tokens))
    words, mentions = grammar.words, list(_mentions(tokens))
    sure = [each for each in mentions if any(map(is_sure, each.refs))]
    subjects = {each: verb for each in mentions if (verb := _verb_of(grammar, each))}
    placed = any(each.start and words[each.start - 1] in EARLIER | LATER for each in mentions)
    if len({each.refs for each in mentions}) > 1 and (placed or len(subjects) < len(mentions)):
        if sure[1:] or (sure and placed) or (subjects and mentions[0].start == 0):
            return "it gives two tasks different parts"
    if any(len(each.refs) > 1 for each in sure):
        if CJK_ORDER.search(" ".join(words)):
            return "it relates tasks"
    for mention in mentions:
        verb = subjects.get(mention)
        if verb and _says_when(grammar, verb, mention, sure=mention in sure):
            return "it says whether, when or for how long a task runs"
        if not verb and (mention in sure or subjects) and _is_depended_on(grammar, mention):
            return "it makes something depend on a task"
        if not verb and grammar.word(mention.start - 1) == "if" and _fails(grammar, mention):
            return "it makes something depend on a task"
        if not verb and mention in sure and _is_acted_on(grammar, mention):
            return "it says whether or when a task is run"
    return None


def about_every_task(tokens: Sequence[Token]) -> bool:
    """Whether a subject such as `each step` or `the plan` is said to run, wait or stop."""
    grammar = Grammar(tuple(token.word for token in tokens))
    words = grammar.words
    modal = next((at for at, word in enumerate(words) if word in MODALS), 0)
    if not _EVERY_TASK.search(" ".join(words[:modal])):
        return False
    subject = _Mention(0, modal, frozenset({Ref("first", "last")}))
    verb = _verb_of(grammar, subject) or modal + 1
    on_an_outcome = grammar.word(verb) in OF_ITSELF and not OUTCOMES.isdisjoint(words)
    on_another = grammar.word(verb) in EARLIER | LATER and "previous" in words[verb:]
    return on_an_outcome or on_another or _says_when(grammar, verb, subject, sure=True)


def _fails(grammar: Grammar, mention: _Mention) -> bool:
    return any(link.sense == "failed" for link, _ in grammar.match("state", mention.end))


def _mentions(tokens: Sequence[Token]) -> Iterator[_Mention]:
    found: _Mention | None = None
    for at, token in enumerate(tokens):
        if token.ref:
            between = [each.word for each in tokens[found.end : at][:4]] if found else []
            if found and _JOINS.issuperset(between) and not _opens_clause(tokens, found, at):
                found = _Mention(found.start, at + 1, found.refs | {token.ref})
            else:
                yield from [found] if found else ()
                found = _Mention(at, at + 1, frozenset({token.ref}))
    yield from [found] if found else ()


def _opens_clause(tokens: Sequence[Token], before: _Mention, at: int) -> bool:
    """Whether a list from one clause ends in another's subject, as in `after A, B SHALL`."""
    following = tokens[at + 1].word if at + 1 < len(tokens) else ""
    earlier = {token.word for token in tokens[: before.start]}
    fronted = before.start > 0 and tokens[at - 1].word == ","
    return following in MODALS and (fronted or not (MODALS | _SEQUENCE).isdisjoint(earlier))


def _verb_of(grammar: Grammar, mention: _Mention) -> int | None:
    """Find where the predicate starts, if the mention is the subject of a SHALL."""
    at = mention.end
    if grammar.word(at) == "(" and ")" in grammar.words[at:]:
        at = grammar.words.index(")", at) + 1
    while grammar.word(at) in (")", "all", "both", "each", "always", "tasks", "also"):
        at += 1
    if mention.start == 0 and grammar.word(at) in _JOINS | CONDITIONS:  # `A or the job SHALL`
        end = next((it for it, word in enumerate(grammar.words) if word in MODALS), at)
        at = at if REF in grammar.words[at:end] else max(at, end)
    before = grammar.words[max(mention.start - 2, 0) : mention.start]
    part = before[-1:] in (("by",), ("from",)) or (
        before[-1:] in (("of",), ("in",), ("for",))
        and before[0] not in {"task", "tasks", "one", "two", "three", "steps", "none"} | _FILLERS
        and before[0] not in ("each", "neither")
    )
    if grammar.word(at) not in MODALS or part:
        return None
    at += 1
    while grammar.word(at) in LOGIC | {"always", "all", "both", "each", "also", "still", "ever"}:
        at += 1
    return at + 3 * (grammar.words[at : at + 3] == ("be", "able", "to"))


def _says_when(grammar: Grammar, verb: int, subject: _Mention, *, sure: bool) -> bool:
    """Whether a predicate speaks of its task itself, and not of what that builds or does."""
    words = grammar.words
    end = next((at for at in range(verb, len(words)) if words[at] in MODALS), len(words))
    rest = words[verb:end]
    if not rest or (sure and _AT_LARGE.search(" ".join(words))):
        return sure
    if end < len(words) and words[end - 1] in ("and", "but", "it", "they"):
        if _says_when(grammar, end + 1 + (grammar.word(end + 1) == "not"), subject, sure=sure):
            return True
    stops = [stop for _, stop in grammar.match("verb", verb)]
    if any(link.sense == "skip" for link, _ in grammar.match("verb", verb)) and sure:
        return True
    if stops and _runs_so(words[max(stops) - 1 : end], several=_is_several(subject)):
        return True
    if any(_ends_phrase(grammar.word(stop)) for _, stop in grammar.match("predicate", verb)):
        return True
    if not sure:
        return False
    if rest[0] in ("take", "last") and (has_duration(rest) or "longer" in rest):
        return True
    if _THE_PLAN.search(" ".join(rest)) and "without" not in rest and len(rest) < 6:
        return True
    if has_object(rest) or rest[0] in ("wait", "await"):
        return rest[0] == "await" and not _SIGN_OFFS.isdisjoint(rest)
    return _is_of_itself(rest, subject, whole=subject.start == 0 and end == len(words))


def _is_of_itself(rest: tuple[str, ...], subject: _Mention, *, whole: bool) -> bool:
    """Whether a predicate with no object is about running. With `whole`, nothing else is said."""
    passive = rest[0] in ("be", "get", "stay", "remain")
    head = rest[1 : 2 + (rest[2:3] != () and rest[2] in PARTICLES)] if passive else rest[:1]
    after = rest[passive + len(head) :]
    if passive and not _STATUS.isdisjoint(head) and after[:1] not in (("of",), ("by",)):
        return True
    done_to = not passive or (head[:1] != () and head[0].endswith("ed")) or len(head) > 1
    if whole and done_to and after in ((), ("apart",), ("for", "last")):
        return True  # `SHALL pause`, `SHALL be halted`
    status = rest[-1] in _STATUS and "to" not in rest
    if passive and (status or rest[-2:] == ("on", "hold")) and len(rest) < 5:
        return True
    if any(it >= _MINUTE for at in range(len(after)) for it, _ in durations(after, at)):
        return True
    if _is_several(subject) and (not MUTUAL.isdisjoint(after[:3]) or "other" in after[:4]):
        return True
    timed = after[:1] in (("within",), ("by",), ("in",), ("at",), ("on",))
    if passive and timed and calendar_time(after):
        return True
    placed = after[:1] in (("first",), ("last",)) and not after[1:]
    return placed or (passive and after[:1] != () and after[0] in _SEQUENCE - {"upon"})


def _is_several(mention: _Mention) -> bool:
    return len(mention.refs) > 1 or any(ref.last or " " in ref.first for ref in mention.refs)


def _ends_phrase(word: str) -> bool:
    return word in ("", ",", ";", "(", "and", "but", "or") or word in _TIMING | CONDITIONS


def _runs_so(phrase: tuple[str, ...], *, several: bool) -> bool:
    """Whether a verb of the forms is about running, given its last word and all after it."""
    after = phrase[1:]
    if not after or (after[0] in ("and", "but", "or") and not has_object(after[1:])):
        return True
    if phrase[0] == "wait":  # `wait for the lock` and `wait 5 seconds between tries` are not.
        brief = any(seconds < _MINUTE for seconds, _ in durations(after, 0))
        return not (brief or after[0] in ("for", "on", "up")) or not _SIGN_OFFS.isdisjoint(after)
    timed = has_duration(after) or calendar_time(after) is not None
    if calendar_time(after[:4]) or not (_SIGN_OFFS | {"isolation"}).isdisjoint(after[:3]):
        return True
    if has_object(("run", *after)) and not after[0].startswith(("second", "third", "exactly")):
        return after[0] in ("a", "an", "the", "every", "one", "two") and timed and len(after) < 6
    manner = after[0] in _MANNER or (after[0].endswith("ly") and after[0] not in WHEN | MUTUAL)
    manner |= after[0] == "by" and phrase[0].endswith("ed")
    manner = (manner and after[0] not in ("only", "exactly")) or after[0] in ("up", "and")
    if phrase[0] == "reachable":
        manner |= after[0] in ("at", "over", "by", "only")
    elif after[0] == "only" and after[1:2] and after[1] in _MANNER:
        manner = True
    separate = several and not {"separate", "separately", "different", "same"}.isdisjoint(after[:3])
    outcome = not OUTCOMES.isdisjoint(after[:3]) and after[0] in ("on", "in")
    return not manner or timed or separate or outcome or not _TIMING.isdisjoint(after)


def _is_depended_on(grammar: Grammar, mention: _Mention) -> bool:
    """Whether the sentence speaks of the mention's outcome, or of a time before or after it."""
    words, start = grammar.words, mention.start
    if words[start - 1 : start] == ("(",):  # In `before the migration (T1.2)`, look past the name.
        opening = [at for at in range(max(start - 6, 0), start) if words[at] in DETERMINERS]
        start = opening[-1] if opening else start
    while start and words[start - 1] in _FILLERS:
        start -= 1
    lead = words[start - 1] if start else ""
    end = mention.end + (grammar.word(mention.end) == ")")
    states = {link.sense for link, _ in grammar.match("state", end)}
    nouns = {
        link.sense
        for at in range(max(mention.start - 4, 0), mention.start)
        for link, stop in grammar.match("event", at)
        if stop > mention.start
    }
    if lead in _SEQUENCE or (states | nouns) & {"failed", "succeeded", "unsuccessful", "unfailed"}:
        return True
    if (lead in CONDITIONS or lead in ("as", "time", "case")) and grammar.word(end) != "'s":
        # `When A runs, it SHALL log` says what it does; `if A times out` is an outcome.
        phrase = words[end : next((at for at in range(end, len(words)) if words[at] == ","), None)]
        doing = bool(states & {"ran", "active", "started"}) or has_object(phrase)
        return not (lead in _MEANWHILE and doing and OUTCOMES.isdisjoint(phrase[:4]))
    return "done" in nouns or "skipped" in states or (lead == "until")


def _is_acted_on(grammar: Grammar, mention: _Mention) -> bool:
    """Whether someone runs, skips or waits for the mention."""
    words, start = grammar.words, mention.start
    if grammar.word(mention.end) == "'s":
        return grammar.word(mention.end + 1) in _ITS_TIMES
    lead, noun = (("", "", *words[:start])[at] for at in (-1, -2))
    if lead in MODALS or (lead == "of" and noun in _ITS_TIMES):
        return True
    # It stands alone, as a verb's object or before `to run`, and is no part of a longer noun.
    ended = _ends_phrase(grammar.word(mention.end)) or grammar.word(mention.end) in _NOT_A_NOUN
    if ended and (lead not in _OWNS or (grammar.word(mention.end) == "to" and lead == "for")):
        return not MODALS.isdisjoint(words[:start]) or lead == "between"
    ends = (
        stop
        for role in ("action", "effect", "predicate", "frame")
        for at in range(max(mention.start - 8, 0), mention.start)
        for _, stop in grammar.match(role, at)
    )
    listed = len(mention.refs) > 1 and not _RELATES.isdisjoint(grammar.words)
    return listed or any(stop >= mention.end for stop in ends)
