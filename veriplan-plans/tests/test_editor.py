"""The editor of task lines changes what it is asked to, and nothing else."""

import pytest

from veriplan.testing import verifier_of
from veriplan_plans.fix.editor import Editor
from veriplan_plans.text_edits import apply_edits

ABOVE = "## 1. Work\n- [ ] 1.1 One\n- [ ] 1.2 Two\n- [ ] 1.3 Three"


def edited(tail, key, add=(), *, drop_first=False):
    plan = verifier_of(f"{ABOVE}{tail}\n").plan
    task = plan.tasks[2]
    drop = [(note.location, 0) for note in task.notes if drop_first and note.key == key]
    edits = Editor(plan).change_notes(task, key, add, drop)
    return apply_edits(plan.change.tasks.text, edits).removeprefix(ABOVE).rstrip("\n")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", " (needs: 1.2)"),
        (" <!-- why -->", " (needs: 1.2) <!-- why -->"),
        (" (takes: 1h)", " (takes: 1h; needs: 1.2)"),
        (" (needs: 1.1, takes: 1h)", " (needs: 1.1, 1.2, takes: 1h)"),
        (" (needs: 1.1 <!-- why -->; owner: sre)", " (needs: 1.1, 1.2 <!-- why -->; owner: sre)"),
        (" （needs：T1.1）", " （needs：T1.1, 1.2）"),
    ],
)
def test_adding_to_notes(before, after):
    assert edited(before, "needs", ["1.2"]) == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (" (needs: 1.1)", ""),
        (" (needs: 1.1, 1.2)", " (needs: 1.2)"),
        (" (needs: 1.1, takes: 1h)", " (takes: 1h)"),
        (" (needs: 1.1 <!-- why -->)", " <!-- why -->"),
    ],
)
def test_dropping_a_target(before, after):
    assert edited(before, "needs", drop_first=True) == after
