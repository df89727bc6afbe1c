"""Z3's answers against a search of every plan of three tasks, run by run."""

import random
from functools import cache
from itertools import combinations, permutations, product

import pytest

from support import verifier
from veriplan_ir._consistency.solve import consistency

pytest.importorskip("z3")

TASKS = range(3)
TEXT = "## 1. Work\n" + "".join(f"- [ ] 1.{task} Step\n" for task in TASKS)
DONE = ("succeeded", "failed")


def runs(notes, state=("pending",) * 3):
    """List every run from a state. `notes` maps (earlier, later) to the later task's note."""
    found = []
    for task, status in enumerate(state):
        waits = [(note, state[a]) for (a, b), note in notes.items() if b == task and note]
        moves = DONE if status == "active" else ()
        if status == "pending" and all(end in (*DONE, "skipped") for _, end in waits):
            needs = all(end == "succeeded" for note, end in waits if note == "needs")
            alarms = [end == "failed" for note, end in waits if note == "on-failure"]
            moves = ["active" if needs and (not alarms or any(alarms)) else "skipped"]
        for move in moves:
            found += runs(notes, (*state[:task], move, *state[task + 1 :]))
    return [(state, *run) for run in found] or [(state,)]


def truths(every, place):
    """Yield each sentence, and whether it is true of these runs with the tasks renamed."""
    states = {state for run in every for state in run}
    for a in TASKS:
        yield f"T1.{place[a]} SHALL ALWAYS run.", all(run[-1][a] in DONE for run in every)
    for a, b in permutations(TASKS, 2):
        x, y = f"T1.{place[a]}", f"T1.{place[b]}"
        beside = {state[a] for state in states if state[b] == "active"}
        yield f"{x} SHALL complete BEFORE {y}.", beside <= set(DONE)
        yield f"{x} SHALL succeed BEFORE {y} starts.", beside <= {"succeeded"}
        yield f"{x} SHALL run CONCURRENTLY WITH {y}.", "active" in beside
        yield f"AT MOST ONE of {x}, {y} SHALL be active.", "active" not in beside
        for verb, end in (("fails", "failed"), ("succeeds", "succeeded")):
            triggered = [run for run in every if run[-1][a] == end]
            met = all(any(s[a] == end and s[b] == "active" for s in run) for run in triggered)
            both = any(run[-1][b] in DONE for run in triggered)
            yield f"IF {x} {verb} THEN {y} SHALL run.", met
            yield f"IF {x} {verb} THEN {y} SHALL NOT run.", not both


@cache
def plans():
    """Give every sentence, and for each plan whose tasks can all run, those that it meets."""
    met, sentences = set(), set()
    for labels in product((None, "after", "needs", "on-failure"), repeat=3):
        every = runs(dict(zip(combinations(TASKS, 2), labels, strict=True)))
        if all(any(run[-1][task] in DONE for run in every) for task in TASKS):
            for place in permutations(TASKS):
                table = dict(truths(every, place))
                sentences.update(table)
                met.add(frozenset(text for text in table if table[text]))
    return sorted(sentences), sorted(map(sorted, met))


def possible(rules):
    return any(set(rules).issubset(met) for met in plans()[1])


def conflicts(rules):
    result = consistency(verifier(TEXT, *rules, timeout=60))
    assert (result.checked, result.unknown) == (len(rules), None)
    return [[each.sentence.text for each in conflict] for conflict in result.conflicts]


@pytest.mark.parametrize("room", [0, 10**6], ids=["witnesses", "families"])
def test_all_that_one_plan_meets_is_consistent(monkeypatch, room):
    monkeypatch.setattr("veriplan_ir._consistency.encoding._ROOM_FOR_FAMILIES", room)
    for met in random.Random(1).sample(plans()[1], 6):
        assert not conflicts(met)


def test_random_sets_agree_with_the_search():
    choose, answers = random.Random(2), set()
    for _ in range(30):
        rules = choose.sample(plans()[0], choose.randint(2, 5))
        found = conflicts(rules)
        assert possible(rules) == (not found), rules
        for core in found:
            assert not possible(core)
            assert not any(map(conflicts, combinations(core, len(core) - 1)))
        answers.add(not found)
    assert answers == {True, False}
