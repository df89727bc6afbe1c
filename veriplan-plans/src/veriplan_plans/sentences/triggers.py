"""What a clause means when it depends on an outcome: `if`, `only if`, `unless` and the like."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple, cast

from veriplan import Form, Ref, Refusal
from veriplan.logic import State
from veriplan_plans.sentences.names import Names, Refs, spelt
from veriplan_plans.sentences.refusals import UnreadableError, two_meanings
from veriplan_plans.sentences.syntax import Condition, Event

Forms = Iterator[Form[Ref]]
ANY = frozenset({"any"})
_OPPOSITES = {"failed": "unfailed", "succeeded": "unsuccessful"}
_VERBS = {"failed": "fails", "succeeded": "succeeds", "skipped": "is skipped"}


class Trigger(NamedTuple):
    """All of some tasks, or any one of them, reach a state."""

    refs: Refs
    state: str
    """As in an `Event`."""
    any: bool = False

    def __str__(self) -> str:
        names = spelt(self.refs, "or" if self.any else "and")
        return f"{names} {_VERBS.get(self.state, 'completes')}"


def doubted(forms: Iterable[Form[Ref]], doubt: Refusal) -> Forms:
    return (replace(form, doubt=form.doubt or doubt) for form in forms)


class Outcomes:
    """Makes the forms in which `subject` depends on a trigger."""

    def __init__(self, names: Names, subject: Refs, each: Refs) -> None:
        self._names = names
        self._subject = subject
        self._each = each
        """The subject, where `the tasks in phase 2` must each run."""

    def readings(self, event: Event) -> list[Trigger]:
        """List an event's meanings: two, if it does not say whether one of its tasks is enough."""
        tasks, state = event.tasks, event.state or "done"
        refs, joint = self._names.of(tasks, self._subject), tasks.joint
        if joint == "none":
            if state not in _OPPOSITES:
                raise UnreadableError
            state, joint = _OPPOSITES[state], "all"
        if tasks.extent != "named":
            # A phase fails when any of it does, and succeeds or completes when all of it has.
            as_a_whole = ("failed", "unsuccessful") if joint == "any" else ("done", "unfailed")
            whole = state in as_a_whole or (state == "succeeded" and joint != "any")
            refs = refs if whole else self._names.singly(refs)
        several = len(refs) > 1 or bool(refs[0].last)
        if joint == "unsaid" and several and state not in ("done", "ran"):
            return [Trigger(refs, state), Trigger(refs, state, True)]
        if joint == "each" and several and state == "failed":
            return [Trigger(refs, state), Trigger(refs, state, True)]
        return [Trigger(refs, state, several and joint == "any")]

    def triggers(self, condition: Condition) -> list[list[Trigger]]:
        """List the readings of each event, with events of one state joined into one."""
        found = [self.readings(event) for event in condition.events]
        first = found[0][0]
        if found[1:] and all(
            not rest and it.state == first.state and (it.any == condition.either or not it.refs[1:])
            for it, *rest in found
        ):
            refs = tuple(ref for it, *_ in found for ref in it.refs)
            if condition.either <= all(it.any or not it.refs[0].last for it, *_ in found):
                return [[Trigger(refs, first.state, condition.either)]]
        return found

    def _split(self, trigger: Trigger) -> Iterator[Refs]:
        if trigger.any:
            return ((ref,) for ref in self._names.one_by_one(trigger.refs))
        return iter([trigger.refs])

    def _state(self, trigger: Trigger, *allowed: str) -> State:
        state = "done" if trigger.state in ("ran", "started") else trigger.state
        if state not in allowed:
            raise UnreadableError
        return cast("State", state)

    def order(self, trigger: Trigger) -> Forms:
        """The subject starts only after the trigger."""
        trigger = trigger._replace(state="done") if trigger.state == "own" else trigger
        state = self._state(trigger, "done", "succeeded", "failed")
        marks = ANY if trigger.any else frozenset()
        yield Form("order", trigger.refs, self._subject, state, marks=marks)

    def not_after(self, trigger: Trigger) -> Forms:
        started = trigger.state == "started"
        state = "active" if started else self._state(trigger, "done", "succeeded", "failed")
        for refs in self._split(trigger._replace(any=trigger.any or started)):
            yield Form("not-after", refs, self._subject, state)

    def runs_if(self, trigger: Trigger) -> Forms:
        if trigger.state == "unfailed":
            yield from self.runs_unless(_negated(trigger, "failed"))
        elif trigger.state == "unsuccessful":
            yield from self.runs_if(trigger._replace(state="failed"))
            yield from doubted(self.runs_unless(_negated(trigger, "succeeded")), _skips(trigger))
        elif trigger.state in ("ran", "started", "skipped"):
            yield from self.runs_at_all_if(trigger)
        else:
            state = self._state(trigger, "done", "succeeded", "failed")
            yield from (Form("if-run", refs, self._each, state) for refs in self._split(trigger))

    def runs_at_all_if(self, trigger: Trigger) -> Forms:
        """As `runs_if`, but before the trigger will do too."""
        state = self._state(trigger, "done", "succeeded", "failed", "skipped")
        yield from (Form("if-ever", refs, self._each, state) for refs in self._split(trigger))

    def skipped_if(self, trigger: Trigger) -> Forms:
        if trigger.state == "unfailed":
            yield from self.order(_negated(trigger, "failed"))
        elif trigger.state == "unsuccessful":
            yield from self.skipped_if(trigger._replace(state="failed"))
            yield from doubted(self.order(_negated(trigger, "succeeded")), _skips(trigger))
        elif trigger.state == "active":
            yield from (Form("apart", refs, self._subject) for refs in self._split(trigger))
        else:
            state = self._state(trigger, "done", "succeeded", "failed", "skipped")
            yield from (Form("if-not", refs, self._subject, state) for refs in self._split(trigger))

    def only_if(self, trigger: Trigger) -> Forms:
        """Any task can fail late, so to run only if one succeeds is to wait for it too."""
        if opposite := {"unfailed": "failed", "skipped": "done"}.get(trigger.state):
            yield from self.skipped_if(_negated(trigger, opposite))
        elif trigger.state == "unsuccessful":
            yield from self.skipped_if(_negated(trigger, "succeeded"))
        elif trigger.state in ("ran", "started"):
            yield from self.skipped_if(_negated(trigger, "skipped"))
            doubt = two_meanings(f"{spelt(trigger.refs)} runs at some time", "it runs first")
            yield from doubted(self.order(trigger), doubt)
        elif trigger.state == "own":
            raise UnreadableError
        else:
            yield from self.order(trigger)

    def runs_unless(self, trigger: Trigger) -> Forms:
        """The subject runs on every run without the trigger."""
        state = self._state(trigger, "done", "succeeded", "failed", "skipped")
        marks = ANY if trigger.any else frozenset()
        yield Form("unless", trigger.refs, self._each, state, marks=marks)


def _negated(trigger: Trigger, state: str) -> Trigger:
    """`None of them fails` is the opposite of `any of them fails`."""
    several = len(trigger.refs) > 1 or bool(trigger.refs[0].last)
    return Trigger(trigger.refs, state, several and not trigger.any)


def _skips(trigger: Trigger) -> Refusal:
    failure = trigger._replace(state="failed")
    return two_meanings(f"if {failure}", f"if {failure} or is skipped")
