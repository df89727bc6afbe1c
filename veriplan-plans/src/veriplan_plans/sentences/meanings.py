"""From a parse to forms.

A combination of words that is not listed here has no meaning, and is refused. Where words have
two fair meanings, what both ask for is a plain form. What only the stricter one asks for carries a
doubt: it may hold, but if the plan breaks it, the sentence is refused and not called violated.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, product
from typing import Any

from veriplan import Directory, Form, Ref
from veriplan_plans.sentences.grammar import parses
from veriplan_plans.sentences.names import Names, Refs, spelt
from veriplan_plans.sentences.refusals import UnreadableError, two_meanings
from veriplan_plans.sentences.shorthand import written_out
from veriplan_plans.sentences.syntax import Clause, Condition, Event, Link, Parse, Tasks
from veriplan_plans.sentences.times import TIMED, Times
from veriplan_plans.sentences.tokens import Token
from veriplan_plans.sentences.triggers import ANY, Forms, Outcomes, Trigger, doubted

_OTHERS = Tasks((), "any", "others")
_CONDITIONS = frozenset({"if", "when", "provided", "iff", "unless", "not-prevented"})
_MOST_PAIRS = 64
_RUNS = ("run", "start")
_GOES = (*_RUNS, "complete")


@dataclass(frozen=True, slots=True)
class Reading:
    """What a sentence was found to say."""

    forms: tuple[Form[Ref], ...]
    behavioural: bool = False


def read(tokens: Sequence[Token], directory: Directory) -> Reading | UnreadableError | None:
    """Read a sentence. An error means that it parses as one about tasks, but makes no claim."""
    names, error = Names(tokens, directory), None
    readings: list[Reading] = []
    for parse in parses(tuple(token.word for token in tokens)):
        try:
            reading = _read(parse, names)
        except UnreadableError as found:
            if found.reason or any(clause.verb != "own" for clause in parse.clauses):
                error = error if error and error.reason else found
        else:
            if reading.forms and reading not in readings:
                readings.append(reading)
    # Known words keep their meaning: `run regardless` is no verb with an object.
    readings = [each for each in readings if not each.behavioural] or readings
    if readings[1:]:
        reason = "its words can be grouped in two ways, which make different claims"
        return UnreadableError(reason, "Give each claim a sentence of its own.")
    return readings[0] if readings else error


def _read(parse: Parse, names: Names) -> Reading:
    forms: list[Form[Ref]] = []
    behavioural = parse.behavioural
    for clause in written_out(parse.clauses, names):
        if clause.verb == "own" and all(link.sense == "always" for link in clause.links):
            behavioural = True
            continue
        if not clause.links and clause.verb != "reachable" and parse.clauses[1:]:
            raise UnreadableError  # In `A SHALL run and B SHALL NOT run if ...`, is A under the if?
        forms += _frame(clause.links, names) if clause.verb == "frame" else _Clause(clause, names)
        behavioural |= clause.verb == "own" or any(map(_has_own_phrase, clause.links))
    return Reading(tuple(dict.fromkeys(forms)) if forms[1:] else tuple(forms), behavioural)


def _is_torn(links: Sequence[Link]) -> bool:
    """Whether links are the halves of one wording: `first, then B`, `within 2 hours after A`."""
    return any(
        (second.sense == "then" and first.sense in ("first", "then"))
        or (second.sense == "after" and first.sense in TIMED and not first.slots[1:])
        for first, second in pairwise(links)
    )


def _has_own_phrase(link: Link) -> bool:
    conditions = (slot for slot in link.slots if isinstance(slot, Condition))
    return any(event.state == "own" for each in conditions for event in each.events)


def _several(names: Names, tasks: Tasks) -> Refs:
    """List tasks that are set against each other. A lone phase stands for its tasks."""
    refs = names.written(tasks)
    if tasks.extent not in ("named", "members"):
        raise UnreadableError
    if tasks.extent == "members" or not (refs[1:] or refs[0].last):
        refs = names.singly(refs)
    return refs


def _chain(names: Names, chain: Sequence[Tasks]) -> Forms:
    if any(tasks.joint in ("any", "none") for tasks in chain):
        raise UnreadableError
    steps = [names.of(tasks) for tasks in chain]
    if not chain[1:]:
        steps = [(ref,) for ref in names.one_by_one(_several(names, chain[0]))]
    if not steps[1:]:
        raise UnreadableError
    return (Form("order", first, second) for first, second in pairwise(steps))


def _frame(links: Sequence[Link], names: Names) -> Forms:
    *fronted, (sense, slots, _) = links
    if any(link.sense != "always" for link in fronted):
        raise UnreadableError
    if sense == "chain":
        yield from _chain(names, slots[0])
    elif sense == "total":
        plan = Clause(Tasks((), "all", "plan"), "complete")
        yield from Times(names, plan, names.of(plan.subject), if_it_runs=True).lasts(
            slots[0], set()
        )
    elif sense in ("at-most", "no-two"):
        yield Form("one-of", _several(names, slots[-1]), most=slots[0] if slots[1:] else 1)
    else:
        refs = names.one_by_one(_several(names, slots[0]))
        if not refs[1:] or (sense == "not-both" and refs[2:]):
            raise UnreadableError
        if sense != "some":
            yield from (Form("if-not", (ref,), refs[at + 1 :]) for at, ref in enumerate(refs[:-1]))
        if sense != "not-both":
            yield Form("unless", refs[:-1], refs[-1:], marks=ANY if refs[2:] else frozenset())


class _Clause:
    """Yields the forms of one clause."""

    def __init__(self, clause: Clause, names: Names) -> None:
        self._clause, self._names = clause, names
        self._verb, self._negated, tasks = clause.verb, clause.negated, clause.subject
        if tasks.joint == "any" and tasks.extent == "named":
            reason = "`or` leaves open which of its tasks the claim is about"
            raise UnreadableError(reason, "Write `and`, or `AT LEAST ONE of A, B SHALL run`.")
        self._later = tasks.extent == "later"
        named = tuple(ref for link in clause.links for ref in self._named(link))
        self._subject = names.of(tasks._replace(extent="others") if self._later else tasks, named)
        singly = tasks.extent == "members" and not self._negated and self._verb != "skip"
        self._tasks = tasks
        self._singly = singly or tasks.extent == "others"

    def _named(self, link: Link) -> Iterator[Ref]:
        for slot in link.slots if self._clause.subject.extent in ("others", "later") else ():
            found = [it.tasks for it in slot.events] if isinstance(slot, Condition) else [slot]
            for tasks in found:
                yield from self._names.written(tasks) if isinstance(tasks, Tasks) else ()

    @property
    def _each(self) -> Refs:
        return self._names.singly(self._subject) if self._singly else self._subject

    def _outcomes(self, *, each: bool = False) -> Outcomes:
        return Outcomes(self._names, self._subject, self._each if each else self._subject)

    def __iter__(self) -> Forms:
        clause = self._clause
        links = [link for link in clause.links if link.sense not in ("always", "if-it-runs")]
        senses = {link.sense for link in clause.links}
        conditions = [link for link in links if link.sense in _CONDITIONS and not link.only]
        timed = [link for link in links if link.sense in TIMED]
        times = Times(self._names, clause, self._subject, if_it_runs="if-it-runs" in senses)
        if (clause.subject.extent == "plan" or "if-it-runs" in senses) and links != timed[:1]:
            raise UnreadableError
        if _is_torn(links):
            raise UnreadableError
        if not links:
            if clause.subject.extent not in ("named", "members") or "if-it-runs" in senses:
                raise UnreadableError
            yield self._bare(always="always" in senses)
        elif conditions and links[1:]:
            yield from self._in_time_if(links, times)
        elif self._later and not conditions:
            raise UnreadableError
        else:
            if "always" in senses and senses & {"even-if", "regardless", "regardless-of", "unless"}:
                yield from [self._bare(always=True)] if "unless" not in senses else ()
            elif "always" in senses and self._clause.links[-1].slots == () and self._is_also(links):
                doubt = two_meanings("it is so whenever it runs", "it also runs on every run")
                yield from doubted([self._bare(always=True)], doubt)
            for link in links:
                yield from times.forms(link) if link in timed else self._link(link)

    def _is_also(self, links: Sequence[Link]) -> bool:
        """`A SHALL ALWAYS run last` may promise that it runs, too."""
        placed = all(link.sense == "last" for link in links)
        return placed and self._verb in _RUNS and not self._negated

    def _bare(self, *, always: bool) -> Form[Ref]:
        verb, negated = self._verb, self._negated
        if verb == "succeed":
            reason = "any task can fail, so no plan can promise that one succeeds"
            raise UnreadableError(reason, "Say what waits for it: `A SHALL succeed BEFORE B`.")
        if verb == "reachable" or (self._clause.able and not negated and verb in _GOES):
            kind = "never" if negated else "always" if always else "reachable"
            if always and verb != "reachable":
                raise UnreadableError
            return Form(kind, self._each)  # type: ignore[arg-type]
        if verb == "skip" and not (self._clause.able and not negated):
            each = self._names.singly(self._subject) if self._tasks.extent == "members" else None
            return (
                Form("always", each or self._subject) if negated else Form("never", self._subject)
            )
        if verb not in (_RUNS if negated else _GOES):
            raise UnreadableError
        return Form("never" if negated else "always", self._each)

    def _in_time_if(self, links: Sequence[Link], times: Times) -> Forms:
        """`IF A fails THEN B SHALL complete WITHIN 1 hour`, of that failure."""
        by_sense = {link.sense.replace("when", "if"): link for link in links}
        if len(links) != 2 or by_sense.keys() != {"if", "within"} or self._negated:
            raise UnreadableError
        (condition,), (seconds, *moment) = by_sense["if"].slots, by_sense["within"].slots
        (event, *more), verb = condition.events, self._verb
        if more or moment or event.state not in ("failed", "succeeded"):
            raise UnreadableError
        yield from self._by(condition, self._outcomes(each=True).runs_if, sufficient=True)
        if verb == "complete":
            yield from times.lasts(seconds, set())
            doubt = two_meanings("it takes at most that long", "it is over that soon after")
            yield from doubted(times.within(seconds, event), doubt)
        else:
            yield from times.within(seconds, event)

    def _plainly(self, link: Link) -> tuple[str, Any]:
        """Give a link's sense and slot, with `on failure` and `upon` put as other conditions."""
        sense, slot = link.sense, link.slots[0] if link.slots else None
        if sense in ("on-failure", "some-failure", "no-failure"):
            # With no `only`, a bare `on failure` may be the task's own.
            if self._verb == "own" or (sense == "some-failure" and not link.only):
                raise UnreadableError
            others = _OTHERS._replace(joint="none" if sense == "no-failure" else "any")
            return "if", Condition((Event(others, "failed"),))
        if sense == "upon":
            states = {event.state for event in link.slots[0].events}
            if None in states:
                raise UnreadableError
            sense = "when" if states <= {"failed", "succeeded"} else "once"
        return sense, slot

    def _link(self, link: Link) -> Forms:
        sense, slot = self._plainly(link)
        if self._clause.able and not (self._negated or link.only):
            yield from self._able(sense, slot)
        elif sense in _CONDITIONS:
            yield from self._conditional(sense, slot, only=link.only)
        elif sense in ("after", "once", "until", "without", "wait", "depend", "require"):
            yield from self._after(sense, slot, only=link.only)
        elif sense == "right-after":
            yield from self._right_after(slot)
        elif link.only:
            raise UnreadableError
        elif sense in ("with", "while", "together", "excludes", "independent", "independents"):
            yield from self._overlap(sense, slot)
        elif sense == "before":
            yield from self._before(slot)
        elif sense == "sometimes" and self._verb in _RUNS and not self._negated:
            yield Form("reachable", self._each)
        elif sense in ("even-if", "regardless", "regardless-of"):
            yield from self._regardless(slot)
        elif self._negated or self._verb not in (*_GOES, "predicate", "own"):
            raise UnreadableError
        else:
            yield from self._placed(sense, link.slots)

    @property
    def _forbids(self) -> bool:
        return self._negated != (self._verb == "skip")

    def _by(
        self, condition: Condition, make: Callable[[Trigger], Forms], *, sufficient: bool
    ) -> Forms:
        """Apply a meaning to each trigger of a condition.

        A `sufficient` condition splits at `or`, and is strictest when one task is enough. A
        necessary one splits at `and`, and is strictest when it takes them all.
        """
        found = self._outcomes().triggers(condition)
        if found[1:] and condition.either != sufficient:
            raise UnreadableError("it joins different outcomes", "Write a formula for that.")
        for readings in found:
            loose, *strict = readings if sufficient else readings[::-1]
            yield from make(loose)
            for each in strict:
                yield from doubted(make(each), two_meanings(f"when {loose}", f"when {each}"))

    def _conditional(self, sense: str, condition: Condition, *, only: bool) -> Forms:
        verb, skips = self._verb, self._verb == "skip"
        allowed = (*_RUNS, "skip", *(() if self._negated else ("own", "complete")))
        states = {event.state for event in condition.events}
        if verb not in allowed or None in states:
            raise UnreadableError
        if (only or sense == "iff") and (self._negated or sense not in ("if", "when", "iff")):
            raise UnreadableError
        if verb == "own" and (only or sense not in ("if", "when")):
            raise UnreadableError
        of = self._outcomes(each=not self._forbids or (skips and (only or sense == "iff")))
        if self._tasks.extent in ("others", "later"):
            yield from self._stops_all(sense, condition, only=only)
        elif only or sense == "iff":
            yield from self._by(
                condition, of.runs_unless if skips else of.only_if, sufficient=False
            )
            if sense == "iff":
                make = of.skipped_if if skips else of.runs_if
                yield from self._by(condition, make, sufficient=True)
        elif sense == "unless" and self._forbids:
            yield from self._by(condition, of.only_if, sufficient=False)
        elif sense == "unless":
            yield from self._by(condition, of.runs_unless, sufficient=False)
            doubt = two_meanings("it may or may not run in that case", "it is skipped in that case")
            skipped = self._by(condition, of.skipped_if, sufficient=True)
            yield from () if skips else doubted(skipped, doubt)
        elif sense == "when" and states & {"ran", "started"}:
            yield from self._not_meanwhile(condition)
        elif self._forbids:
            yield from self._by(condition, of.skipped_if, sufficient=True)
        elif skips or sense == "not-prevented":
            yield from self._by(condition, of.runs_at_all_if, sufficient=True)
        elif sense == "when" and states == {"done"}:
            yield from self._by(condition, of.order, sufficient=False)
        else:
            yield from self._by(condition, of.runs_if, sufficient=True)
            yield from self._perhaps_also(sense, condition, of)

    def _perhaps_also(self, sense: str, condition: Condition, of: Outcomes) -> Forms:
        """Add what `B SHALL run if A` may say besides, in some of its wordings."""
        states = {event.state for event in condition.events}
        if self._verb == "complete" and states & {"ran", "started"}:
            doubt = two_meanings("it runs too", "it has completed by then")
            yield from doubted(self._before(condition), doubt)
        if sense == "provided" or (sense == "when" and "succeeded" in states):
            doubt = two_meanings("it runs in that case", "it runs only in that case")
            yield from doubted(self._by(condition, of.only_if, sufficient=False), doubt)

    def _not_meanwhile(self, condition: Condition) -> Forms:
        """`B SHALL NOT run when A runs` may mean `while`, or `if`."""
        if not self._forbids or condition.events[1:]:
            raise UnreadableError
        yield from self._beside(Event(condition.events[0].tasks), negated=True)
        doubt = two_meanings("they do not overlap", "no run has both")
        yield from doubted(self._by(condition, self._outcomes().skipped_if, sufficient=True), doubt)

    def _stops_all(self, sense: str, condition: Condition, *, only: bool) -> Forms:
        """`IF A fails THEN nothing else SHALL run` speaks of what comes after the failure."""
        if only or sense not in ("if", "when") or not self._forbids:
            raise UnreadableError
        if any(event.state not in ("failed", "succeeded", "done") for event in condition.events):
            raise UnreadableError
        forms = self._by(condition, self._outcomes().not_after, sufficient=True)
        doubt = two_meanings("some of the tasks after it do not run", "no task at all runs then")
        yield from doubted(forms, doubt) if self._later else forms

    def _regardless(self, slot: Condition | Tasks) -> Forms:
        runs = self._verb in (*_GOES, "predicate", "own") and not self._negated
        if not (runs or (self._verb == "skip" and self._negated)):
            raise UnreadableError
        of = self._outcomes(each=True)
        if isinstance(slot, Tasks):
            if slot.joint == "none":
                raise UnreadableError
            refs = self._names.of(slot, self._subject)
            yield from of.runs_at_all_if(Trigger(refs, "done", True))
            doubt = two_meanings(f"it runs whenever {spelt(refs)} does", "it runs on every run")
            yield from doubted([Form("always", self._each)], doubt)
            return
        if any(event.state not in ("failed", "skipped") for event in slot.events):
            raise UnreadableError
        yield from self._by(slot, of.runs_at_all_if, sufficient=True)
        doubt = two_meanings("it runs in that case", "it runs after a success too")
        for event in slot.events:
            refs = self._names.of(event.tasks, self._subject)
            yield from doubted(of.runs_at_all_if(Trigger(refs, "succeeded")), doubt)

    def _after(self, sense: str, condition: Condition, *, only: bool) -> Forms:
        verb, of, events = self._verb, self._outcomes(), condition.events
        states = {event.state for event in events}
        if sense in ("wait", "depend", "require") and self._negated:
            yield from self._free(condition, sure=sense == "wait")
            return
        if sense in ("until", "without"):
            # `B SHALL NOT start until A` and `B SHALL wait until A` both put B after A.
            waits = verb == "hold" and sense == "until" and not self._negated
            if only or not (waits or (self._negated and verb in _GOES)):
                raise UnreadableError
        elif self._forbids:
            if only or verb not in (*_RUNS, "skip") or (verb == "skip" and states != {"failed"}):
                raise UnreadableError
            make = of.skipped_if if verb == "skip" else of.not_after
            yield from self._by(condition, make, sufficient=True)
            return
        elif verb not in (*_GOES, "own", "predicate") or self._negated:
            raise UnreadableError
        if events[0].tasks.extent == "others":
            if events[1:] or not states <= {None, "done", "ran"} or events[0].tasks.joint == "any":
                raise UnreadableError
            yield from self._placed("last", (events[0].tasks,))
        elif sense == "without":
            yield from self._by(_stated(condition, "ran"), of.only_if, sufficient=False)
        elif states == {"failed"} and sense in ("after", "once") and not only:
            yield from self._by(condition, self._outcomes(each=True).runs_if, sufficient=True)
            doubt = two_meanings("it runs after that failure", "it runs only after that failure")
            yield from doubted(self._by(condition, of.order, sufficient=False), doubt)
        elif sense == "require" and states == {None}:
            yield from self._needs(condition, of)
        else:
            yield from self._by(condition, of.order, sufficient=False)

    def _right_after(self, condition: Condition) -> Forms:
        (event, *more) = condition.events
        if more or self._negated or self._verb not in _RUNS:
            raise UnreadableError
        yield from self._after("after", condition, only=False)
        at_once = Times(
            self._names, self._clause._replace(verb="start"), self._subject, if_it_runs=True
        )
        doubt = two_meanings("it comes after", "it waits for nothing else")
        yield from doubted(at_once.within(0, event), doubt)

    def _needs(self, condition: Condition, of: Outcomes) -> Forms:
        yield from self._by(condition, of.order, sufficient=False)
        doubt = two_meanings("the one waits for the other", "the other must also succeed")
        strict = _stated(condition, "succeeded")
        yield from doubted(self._by(strict, of.order, sufficient=False), doubt)

    def _free(self, condition: Condition, *, sure: bool) -> Forms:
        """The subject can start without waiting."""
        (event, *more) = condition.events
        if more or event.state not in (None, "done", "started") or event.tasks.joint == "none":
            raise UnreadableError
        others = self._names.one_by_one(self._names.of(event.tasks, self._subject))
        forms = [Form("ahead", (ref,), self._each) for ref in others]
        doubt = two_meanings("a failure of the other does not stop it", "it does not even wait")
        yield from forms if sure else doubted(forms, doubt)

    def _before(self, condition: Condition) -> Forms:
        if self._negated:  # `B SHALL NOT run BEFORE A` puts B after A.
            choice = condition.either or any(
                it.tasks.joint == "any" and it.tasks.extent != "others" for it in condition.events
            )
            if choice or any(event.state == "failed" for event in condition.events):
                raise UnreadableError
            whole = [it._replace(tasks=it.tasks._replace(joint="all")) for it in condition.events]
            nothing = any(it.tasks.joint == "none" for it in condition.events)
            yield from self._after(
                "until", condition if nothing else Condition(tuple(whole)), only=False
            )
            return
        if self._verb not in (*_GOES, "succeed", "own"):
            raise UnreadableError
        state = "succeeded" if self._verb == "succeed" else "done"
        for event in condition.events:
            tasks = event.tasks
            if event.state not in (None, "started", "ran", "done", "own") or tasks.joint == "none":
                raise UnreadableError
            later = self._names.of(tasks, self._subject)
            form = Form[Ref]("order", self._subject, later, state)  # type: ignore[arg-type]
            if tasks.joint == "any" and tasks.extent == "named" and not event.state:
                doubt = two_meanings("it comes before one of them", "it comes before each")
                form = replace(form, doubt=doubt)
            yield form

    def _able(self, sense: str, slot: Condition | Tasks | None) -> Forms:
        if self._verb not in _GOES:
            raise UnreadableError
        if sense == "before" and isinstance(slot, Condition):
            yield from self._free(slot, sure=True)
        elif sense in ("with", "while", "together"):
            yield from self._overlap(sense, slot)
        elif sense in ("independent", "independents"):
            yield from self._overlap("with" if slot else "together", slot)
        else:
            raise UnreadableError

    def _overlap(self, sense: str, slot: Condition | Tasks | None) -> Forms:
        negated = self._negated != (sense == "excludes")
        verbs = (*_GOES, "active", "predicate", *(() if negated else ("own",)))
        if self._verb not in verbs or (self._negated and sense.startswith(("indep", "excl"))):
            raise UnreadableError
        if slot is None:
            if self._verb == "own" and not self._tasks.places[1:]:
                raise UnreadableError  # `A SHALL upload the parts in parallel`
            forms = [Form("one-of" if negated else "together", _several(self._names, self._tasks))]
        else:
            events = slot.events if isinstance(slot, Condition) else (Event(slot),)
            forms = [form for event in events for form in self._beside(event, negated=negated)]
            if isinstance(slot, Condition) and events[1:] and slot.either != negated:
                raise UnreadableError
        doubt = two_meanings("neither's failure stops the other", "they can run at the same time")
        yield from doubted(forms, doubt) if sense.startswith("independent") else forms

    def _beside(self, event: Event, *, negated: bool) -> Forms:
        tasks = event.tasks
        if event.state not in (None, "active", "ran") or tasks.joint == "none":
            raise UnreadableError
        others = self._names.of(tasks, self._subject)
        if negated:
            yield Form("apart", self._subject, others)
            return
        if tasks.joint == "any" or tasks.extent == "others":
            raise UnreadableError
        pairs = list(product(*map(self._names.one_by_one, (self._subject, others))))
        everyone = Form("together", self._subject + others)
        if len(pairs) == 1:
            yield everyone
            return
        yield from (Form("together", pair) for pair in pairs[:_MOST_PAIRS])
        doubt = two_meanings("each can run beside the other side", "all can run at once")
        yield from doubted([everyone], doubt)

    def _placed(self, sense: str, slots: Sequence[Tasks]) -> Forms:
        """Give the subject a place among the other tasks."""
        names, subject = self._names, self._subject
        if self._tasks.extent == "others" or (self._verb == "own" and sense != "between"):
            raise UnreadableError
        if sense in ("first", "last", "alone"):
            scope = slots[0].places if slots else ()
            others = names.of(Tasks(scope, "all", "others"), subject)
            if sense == "alone":
                yield Form("apart", subject, others)
                yield from [Form("one-of", subject)] if subject[1:] or subject[0].last else ()
            elif sense == "first":
                yield Form("order", subject, others)
            else:
                yield Form("not-after", subject, others, "active")
        elif sense == "between":
            yield from _chain(names, (slots[0], self._tasks, slots[1]))
        elif sense == "then":
            yield from _chain(names, (self._tasks, *slots[0]))  # type: ignore[arg-type]
        elif sense == "followed":
            yield from _chain(names, (self._tasks, slots[0]))
            doubt = two_meanings("the other comes later", "the other then always runs")
            yield from doubted([Form("if-run", subject, names.of(slots[0]))], doubt)
        elif sense == "in-order":
            yield from _chain(names, (self._tasks,))
        elif sense in ("one-at-a-time", "sequentially"):
            refs = _several(names, self._tasks)
            yield Form("one-of", refs)
            if sense == "sequentially" and self._tasks.places[1:]:
                doubt = two_meanings("they do not overlap", "they run in the order listed")
                steps = pairwise(names.one_by_one(refs))
                yield from doubted(
                    (Form("not-after", (b,), (a,), "active") for a, b in steps), doubt
                )
        elif sense == "gate" and slots[0].joint not in ("any", "none"):
            later = names.of(slots[0], subject)
            yield from self._needs(Condition((Event(self._tasks),)), Outcomes(names, later, later))
        elif sense == "handle":
            failure = Condition((Event(slots[0], "failed"),))
            yield from self._by(failure, self._outcomes(each=True).runs_if, sufficient=True)
        else:
            raise UnreadableError


def _stated(condition: Condition, state: str) -> Condition:
    """Give a state to each event that has none."""
    events = (event if event.state else event._replace(state=state) for event in condition.events)
    return condition._replace(events=tuple(events))
