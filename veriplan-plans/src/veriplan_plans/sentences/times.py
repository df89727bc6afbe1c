"""What a clause means when it has a duration."""

from __future__ import annotations

from typing import cast

from veriplan import Form, Ref
from veriplan.logic import State
from veriplan_plans.sentences.names import Names, Refs, spelt
from veriplan_plans.sentences.refusals import UnreadableError, two_meanings
from veriplan_plans.sentences.syntax import Clause, Event, Link
from veriplan_plans.sentences.triggers import Forms, doubted

TIMED = frozenset(
    "within within-after in in-under take take-under exceed take-at-least long-after soon-after "
    "long-before".split()
)


class Times:
    """Makes the deadlines and delays of one clause."""

    def __init__(self, names: Names, clause: Clause, subject: Refs, *, if_it_runs: bool) -> None:
        self._names, self._clause, self._subject = names, clause, subject
        self._whole = clause.subject.extent == "plan"
        self._marks = {"if-it-runs"} if if_it_runs or self._whole else set()
        self._marks |= {"whole"} if self._whole else set()

    def forms(self, link: Link) -> Forms:
        sense, verb = link.sense, self._clause.verb
        seconds, moment = link.slots if link.slots[1:] else (link.slots[0], None)
        if self._clause.negated != (sense in ("exceed", "soon-after")) or verb in ("own", "skip"):
            raise UnreadableError
        if self._clause.negated and verb == "hold":  # `NOT wait for 2 hours` sets no least wait.
            raise UnreadableError
        strict = {"strict"} if sense.endswith("under") else set()
        if sense in ("take", "take-under", "exceed") or (sense.startswith("in") and verb == "run"):
            yield from self.lasts(seconds, strict)
        elif sense.startswith("in") and verb == "complete":
            yield from self.lasts(seconds, strict)
            doubt = two_meanings("it takes at most that long", "it is over that soon in the plan")
            yield from () if self._whole else doubted([self._deadline(seconds, strict)], doubt)
        elif sense == "take-at-least" and not self._whole:
            for ref in self._names.one_by_one(self._subject):
                yield Form(
                    "delay", (ref,), (ref,), seconds=seconds, marks=frozenset({"from-start"})
                )
        elif sense.startswith("within"):
            yield from self.within(seconds, moment, after=sense == "within-after")
        elif moment and sense == "long-before" and verb == "complete":
            (event, *more) = moment.events
            if more or event.state not in (None, "started", "ran") or event.tasks.joint == "none":
                raise UnreadableError
            yield from _delay(self._subject, "done", self._names.of(event.tasks), seconds)
        elif moment and sense.endswith("-after") and verb in ("run", "start", "predicate", "hold"):
            origin, state = self._origin(moment)
            if state == "active" or not origin:
                raise UnreadableError
            yield from _delay(origin, state, self._subject, seconds)
        else:
            raise UnreadableError

    def lasts(self, seconds: float, marks: set[str]) -> Forms:
        if self._whole:
            yield self._deadline(seconds, marks)
            return
        marks = marks | {"from-start", "if-it-runs"}
        tasks, refs = self._clause.subject, self._names.one_by_one(self._subject)
        each = self._names.singly(refs) if tasks.extent == "members" else refs
        for ref in each:
            yield Form("deadline", (ref,), (ref,), seconds=seconds, marks=frozenset(marks))
        if each[1:] and tasks.joint not in ("each", "any"):
            whole = Form(
                "deadline", refs, refs, seconds=seconds, marks=frozenset(marks | {"whole"})
            )
            yield from doubted(
                [whole], two_meanings("each takes so long", "all of them together do")
            )

    def within(self, seconds: float, moment: Event | None, *, after: bool = False) -> Forms:
        verb = self._clause.verb
        if verb not in ("complete", "start", "run") or (self._whole and verb == "start"):
            raise UnreadableError
        origin, state = self._origin(moment) if moment else ((), "done")
        own_start = moment and moment.tasks.extent == "named" and origin in ((), self._subject)
        if own_start and state == "active" and verb == "complete":
            yield from self.lasts(seconds, set())
            return
        marks = {"from-start"} if state == "active" and origin else set()
        state = "done" if state == "active" else state
        ends = self._deadline(seconds, marks, origin, state)
        starts = self._deadline(seconds, marks | {"to-start"}, origin, state)
        if verb == "run" and not self._whole:
            yield starts
            yield from doubted([ends], two_meanings("it starts by then", "it completes by then"))
        else:
            yield starts if verb == "start" else ends
        if after and origin and not marks:
            doubt = two_meanings("the two are that close", f"it also waits for {spelt(origin)}")
            yield from doubted([Form("not-after", self._subject, origin, "active")], doubt)

    def _origin(self, moment: Event) -> tuple[Refs, State]:
        state = {None: "done", "ran": "done", "started": "active"}.get(moment.state, moment.state)
        tasks = moment.tasks
        if state not in ("done", "active", "succeeded", "failed") or tasks.joint in ("any", "none"):
            raise UnreadableError
        if tasks.extent == "plan" and state == "active":
            return (), "active"
        refs = self._names.written(tasks)
        several = len(refs) > 1 or any(ref.last for ref in refs)
        if tasks.extent not in ("named", "members") or (several and state != "done"):
            raise UnreadableError
        return refs, cast("State", state)

    def _deadline(
        self, seconds: float, marks: set[str], origin: Refs = (), state: State = "done"
    ) -> Form[Ref]:
        each = self._clause.subject.extent == "members" and "to-start" in marks
        subject = self._names.singly(self._subject) if each else self._subject
        return Form("deadline", subject, origin, state, seconds, frozenset(marks | self._marks))


def _delay(first: Refs, state: State, second: Refs, seconds: float) -> Forms:
    yield Form("order", first, second, state)
    yield Form("delay", second, first, state, seconds)
