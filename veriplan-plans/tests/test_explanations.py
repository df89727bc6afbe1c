"""A violation says what happens, which line allows it, and what fixes it."""

import pytest

from support import codes, verdicts

SEQUENCE = "## 1. Go\n- [ ] 1.1 Save\n- [ ] 1.2 Change\n- [ ] 1.3 Undo\n"
TOGETHER = SEQUENCE.replace("Go", "Go [concurrent]")


@pytest.mark.parametrize(
    ("tasks", "rule", "line", "fix", "expected"),
    [
        (
            TOGETHER,
            "T1.1 SHALL complete BEFORE T1.2.",
            1,
            "add (after: 1.1) to T1.2",
            TOGETHER.replace("Change", "Change (after: 1.1)"),
        ),
        (
            SEQUENCE,
            "T1.1 SHALL succeed BEFORE T1.2.",
            3,
            "add (needs: 1.1) to T1.2",
            SEQUENCE.replace("Change", "Change (needs: 1.1)"),
        ),
        (
            SEQUENCE,
            "T1.3 SHALL complete BEFORE T1.2.",
            4,
            "move T1.3 to just above T1.2",
            "## 1. Go\n- [ ] 1.1 Save\n- [ ] 1.3 Undo\n- [ ] 1.2 Change\n",
        ),
        (
            TOGETHER,
            "IF T1.2 fails THEN T1.3 SHALL run.",
            1,
            "add (after: 1.2) to T1.3, or (on-failure: 1.2) if it is to run only then",
            TOGETHER.replace("Undo", "Undo (on-failure: 1.2)"),
        ),
        (
            SEQUENCE,
            "IF T1.1 fails THEN T1.3 SHALL NOT run.",
            4,
            "add (needs: 1.1) to T1.3",
            SEQUENCE.replace("Undo", "Undo (needs: 1.1)"),
        ),
        (
            SEQUENCE,
            "T1.1 SHALL run CONCURRENTLY WITH T1.2.",
            3,
            "add [P] to T1.1 and add [P] to T1.2",
            SEQUENCE.replace("Save", "[P] Save").replace("Change", "[P] Change"),
        ),
        (
            SEQUENCE.replace("Undo", "Undo (needs: 1.2)"),
            "T1.3 SHALL ALWAYS run.",
            4,
            "change (needs: 1.2) to (after: 1.2) on T1.3",
            SEQUENCE.replace("Undo", "Undo (after: 1.2)"),
        ),
    ],
)
@pytest.mark.requirement("verdicts::Tried fixes", scenario="The edit is made")
def test_the_fix_that_is_offered_works(check, tasks, rule, line, fix, expected):
    (result,) = check(tasks, rule).requirements[0].claims
    assert (result.verdict, result.cause.location.line, result.fix.text) == ("violated", line, fix)
    assert verdicts(check(expected, rule)) == ["holds"]


@pytest.mark.requirement("verdicts::Tried fixes", scenario="Two claims conflict")
def test_no_fix_breaks_another_claim(check):
    report = check(
        TOGETHER, "T1.1 SHALL complete BEFORE T1.2.", "T1.1 SHALL run CONCURRENTLY WITH T1.2."
    )
    fix = report.requirements[0].claims[0].fix
    assert not fix.edits
    assert fix.text.startswith("reword")
    assert "spec.md:14" in fix.text


def test_no_fix_keeps_a_task_from_ever_running(check):
    tasks = SEQUENCE.replace("Undo", "Undo (on-failure: 1.2)")
    (result,) = check(tasks, "T1.2 SHALL succeed BEFORE T1.3.").requirements[0].claims
    assert result.verdict == "violated"
    assert "add (needs" not in result.fix.text


def test_the_story_has_the_failure_that_caused_a_skip(check):
    tasks = SEQUENCE.replace("Change", "Change (needs: 1.1)")
    (result,) = check(tasks, "T1.2 SHALL complete BEFORE T1.3.").requirements[0].claims
    assert result.reason == (
        'T1.1 "Save" fails, then T1.2 "Change" is skipped, then T1.3 "Undo" starts'
    )


def test_a_cycle_is_shown_and_decides_nothing_behind_it(check):
    tasks = SEQUENCE.replace("Change", "Change (after: 1.3)")
    report = check(tasks, "T1.2 SHALL complete BEFORE T1.3.", "T1.1 SHALL ALWAYS run.")
    assert verdicts(report) == ["unchecked", "holds"]
    assert report.findings[0].message.endswith("T1.2 → T1.3 → T1.2")


@pytest.mark.parametrize(
    ("note", "vacuous"), [("on-failure: 1.1", False), ("needs: 1.1; on-failure: 1.1", True)]
)
@pytest.mark.parametrize(
    "rule", ["IF T1.2 fails THEN T1.3 SHALL run.", "T1.1 SHALL complete BEFORE T1.2."]
)
def test_a_claim_whose_condition_never_happens_gets_a_warning(check, rule, note, vacuous):
    report = check(SEQUENCE.replace("Change", f"Change ({note})"), rule)
    assert verdicts(report) == ["holds"]
    assert ("vacuous-claim" in codes(report)) == vacuous


@pytest.mark.parametrize(("ticked", "warned"), [("1.1", False), ("1.2", True)])
def test_ticks_warn_but_change_no_verdict(check, ticked, warned):
    report = check(
        SEQUENCE.replace(f"[ ] {ticked}", f"[x] {ticked}"), "T1.1 SHALL complete BEFORE T1.2."
    )
    assert verdicts(report) == ["holds"]
    assert ("tick-order" in codes(report)) == warned
