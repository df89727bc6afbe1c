"""The ways in which tasks can end together."""

import pytest

from veriplan import Budget
from veriplan.model import Meter
from veriplan.testing import verifier_of
from veriplan_reductions.outcomes import endings

RUNS = ("succeeded", "failed")


@pytest.mark.parametrize(
    ("note", "after_success", "after_failure"),
    [
        ("", RUNS, RUNS),
        ("(needs: 1.1)", RUNS, ["skipped"]),
        ("(on-failure: 1.1)", ["skipped"], RUNS),
    ],
)
def test_a_note_decides_how_two_tasks_can_end(note, after_success, after_failure):
    model = verifier_of(f"- [ ] 1.1 Build\n- [ ] 1.2 Ship {note}").model
    assert set(endings(model, (0, 1), (), Meter(Budget()))) == {
        *(("succeeded", end) for end in after_success),
        *(("failed", end) for end in after_failure),
    }
