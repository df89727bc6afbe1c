"""Which try settles a task, when it is run more than once."""

import pytest

from support import verifier
from veriplan_audit._audit.sealed import replay
from veriplan_audit._progress import History

TASKS = "- [ ] 1.1 A\n- [ ] 1.2 B\n- [ ] 1.3 C\n"


def problems(story, *rules):
    """Replay steps an hour apart: `1+` is a pass of T1.1, `1-` a failure, `1?` a start."""
    records = []
    for seq, step in enumerate(story.split(), 1):
        kind = {"+": "try", "-": "try", "?": "start"}.get(step[-1], step)
        fields = {"task": f"1.{step[0]}", "passed": step[-1] == "+"}
        records.append({"seq": seq, "time": seq * 3600, "kind": kind, **fields})
    checker = verifier(TASKS, *rules)
    return {problem.kind for problem in replay(checker, History(checker.model, records))}


@pytest.mark.parametrize(
    "story",
    [
        "1- 1+ 2+",
        "1+ 2+ 1+",
        "1+ 2+ 1? 3+ 1+",
        "seal 1+ 2+ 1- 1+ 3+",
        "1+ 2+ seal 1+",
        "1+ 2+ 1- 2? 2+ 1+",
        "1+ 2+ 1- 2? 2- 1+ 2+",
        "1+ 2- 1- 1+ 2+",
    ],
)
def test_in_order(story):
    assert problems(story) == set()


@pytest.mark.parametrize(
    "story",
    [
        "2+ 1+ 2+",
        "1- 2+ 1+",
        "1? 2+ 1+",
        "1+ 1- 2+ 1+",
        "1+ 2+ 1- 3+ 1+",
        "1+ seal 2+ 1- 1+",
        "seal 1+ 2- 1- 2? 2+ 1+",
        "1+ 2? 1- 2+ 1+",
        "1+ 2+ 1- 2- 2+ 1+",
        "1+ 2+ 3+ 1- 2- 2+ 1+",
    ],
)
def test_out_of_order(story):
    assert problems(story) == {"out-of-order"}


@pytest.mark.parametrize(("story", "late"), [("1+ 1+ 1+", False), ("1+ 1- 1+", True)])
def test_a_recheck_breaks_no_deadline_but_a_retry_may(story, late):
    assert bool(problems(story, "T1.1 SHALL complete WITHIN 90 minutes.")) == late
