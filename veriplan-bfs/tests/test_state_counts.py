"""The exact number of states of tiny models, whole and reduced."""

import pytest

import reference
from support import verifier
from veriplan import Budget
from veriplan.logic import Always, Atom, Eventually, Every, Next, Or, Some
from veriplan.model import Meter
from veriplan_bfs._space import space_of
from veriplan_reductions.questions import branching, obligations

FREE, AFTER = reference.Task((), (), ()), reference.Task({0}, (), ())
NEEDS, ON_FAILURE = reference.Task({0}, [(0,)], ()), reference.Task({0}, (), [(0,)])


def count(first, successors):
    seen, fresh = set(), {first}
    while fresh:
        seen |= fresh
        fresh = {after for state in fresh for after in successors(state)} - seen
    return len(seen)


def states_in(shape):
    space = space_of(shape)
    return count(space.first, space.successors)


def model_of(*notes):
    lines = (f"- [ ] 1.{number} Work {note}" for number, note in enumerate(notes, 1))
    return verifier("\n".join(("## 1. Stage [concurrent]", *lines))).model


def linear(model, formula):
    (obligation,) = obligations(model, formula, Meter(Budget()))
    (question,) = obligation.questions
    return states_in(question.shape)


def ctl(model, inner):
    formula = Every(Always(Some(Eventually(inner))))
    return states_in(branching(model, formula, Meter(Budget())).shape)


@pytest.mark.parametrize(
    ("note", "second", "states"),
    [
        ("", FREE, 4 * 4),
        ("(after: 1.1)", AFTER, 2 + 2 * 4),
        ("(needs: 1.1)", NEEDS, 2 + 4 + 2),
        ("(on-failure: 1.1)", ON_FAILURE, 2 + 2 + 4),
    ],
)
def test_each_step_function_reaches_the_same_number_of_states(note, second, states):
    model = model_of("", note)
    either = Or((Atom("failed", "1.1"), Atom("failed", "1.2")))

    def moved(state):
        return [(*state[:at], status, *state[at + 1 :]) for at, status in model.steps(state)]

    assert count(model.first_state(), moved) == states
    assert count(("pending",) * 2, lambda at: reference.successors([FREE, second], at)) == states
    assert linear(model, Eventually(either)) == states
    assert ctl(model, either) == states


def test_each_logic_keeps_only_what_it_can_see():
    model = model_of("", "(needs: 1.1)", "", "")
    failed = Atom("failed", "1.2")
    assert linear(model, Eventually(failed)) == 5  # The named task.
    assert ctl(model, failed) == 8  # Its cone.
    assert ctl(model, Atom("done", "1.2")) == 7  # Nothing tells its failure from its success.
    assert linear(model, Next(failed)) == 8 * 3 * 3  # Every task; two of them cannot fail.
