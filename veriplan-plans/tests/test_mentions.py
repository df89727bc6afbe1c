"""Renaming touches exactly what is read as that task."""

import pytest

from support import verifier
from veriplan import InputError
from veriplan_plans.fix.mentions import rename
from veriplan_plans.text_edits import apply_edits

TASKS = """## 1. Go
- [ ] **1.1** Ship version 1.1
- [ ] 1.2 Test (needs: 1.1; takes: 1.1h)
- [ ] 1.3 Tell (after: phase 0, 1.1-1.2)
- [ ] 1.10 Rest
"""


def renamed(rule, old, new):
    plan = verifier(TASKS, rule).plan
    edits = rename(plan, old, new)
    return [
        apply_edits(each.text, [edit for edit in edits if edit.start.file == each.path])
        for each in plan.change.documents
    ]


@pytest.mark.parametrize(
    "rule",
    [
        "T@ SHALL complete BEFORE T1.10.",
        'Task @ SHALL print "T1.1" and `run T1.1` for v1.1, 1.1 and T1.1.2.',
        "**T@** and `T@` SHALL run, as tasks 1.3 and @ do.",
        "T@-T1.3 SHALL complete BEFORE T1.10. <!-- T1.1 -->",
        "It SHALL hold:\n\n```ltl\n<>done(t%) && <>done(T@) # (T1.1)\n```\n\n```\nT1.1\n```",
        "It SHALL hold:\n\n```invariant\nversion at T@ >= 2\n```",
        "It SHALL work.\n\n#### Scenario: After T@\n- **WHEN** T@ fails",
    ],
)
def test_only_the_task_is_renamed(rule):
    tasks, spec, *_ = renamed(rule.replace("@", "1.1").replace("%", "1_1"), "1.1", "T1.0")
    assert rule.replace("@", "1.0").replace("%", "1_0") in spec
    assert tasks == TASKS.replace("1.1*", "1.0*").replace("1.1;", "1.0;").replace("1.1-", "1.0-")


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("1.1", "1.2", "already in use"),
        ("1.1", "soon", "not a task id"),
        ("1.2", "1.9", "what the range"),
        ("1.10", "1.2a", "what the range"),
        ("4.4", "4.5", "not a task of this plan"),
    ],
)
def test_a_rename_that_changes_a_meaning_is_refused(old, new, reason):
    with pytest.raises(InputError, match=reason):
        renamed("T1.1-T1.3 SHALL ALWAYS run.", old, new)
