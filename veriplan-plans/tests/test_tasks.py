"""How tasks.md is read: ids, notes, groups, phases, and what is no task."""

import pytest

from support import codes, verdicts

FIRST = "## 1. Work\n- [ ] 1.1 One\n"
ORDER = "T1.1 SHALL complete BEFORE T1.2."


def ids(report):
    return [task.id for task in report.plan.tasks]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("- [ ] 1.10 Go", "1.10"),
        ("* [ ] 1.1.1. Go", "1.1.1"),
        ("+ [ ] **1.1a** Go", "1.1a"),
        ("1. [ ] T1.1: Go", "1.1"),
        ("- [ ] T001 [P] Go", "001"),
        ("- [ ] **1.1 Go**", "1.1"),
        ("-[ ] 1.1 Go", "1.1"),
        ("> - [ ] 1.1 Go", "1.1"),
        ("- [ ] Go", None),
    ],
)
def test_ids(check, line, expected):
    assert [(task.id, task.text) for task in check(line).plan.tasks] == [(expected, "Go")]


def test_only_x_is_a_tick(check):
    report = check("".join(f"- [{mark}] 1.{n} Go\n" for n, mark in enumerate("xX -~", 1)))
    assert [task.checked for task in report.plan.tasks] == [True, True, False, False, False]


@pytest.mark.parametrize(
    ("rest", "notes"),
    [
        (" (NEEDS: T1.1; takes: 2h)", ["needs", "takes"]),
        (" (depends on 1.1)", ["after"]),
        ("\n  (on-failure: 1.1)", ["on-failure"]),
        ("\n  - (after: 1.1)", ["after"]),
        (" (needs: a review)", []),
        (" `(needs: 1.1)`", []),
    ],
)
def test_notes(check, rest, notes):
    report = check(f"{FIRST}- [ ] 1.2 Two{rest}")
    assert [note.key for note in report.plan.tasks[1].notes] == notes
    assert "misspelt-note" not in codes(report)


@pytest.mark.parametrize(
    "rest",
    [
        " (neds: 1.1)",
        " (after 1.1)",
        " (optional, after: 1.1)",
        " (needs: 1.1 (the backup))",
        " (needs: 1.1",
        " [needs: 1.1]",
        "\n  - needs: 1.1",
        "\n  - (neds: 1.1)",
        "\n  - Only then (needs: 1.1)",
    ],
)
def test_a_note_that_is_read_as_text_gets_a_warning(check, rest):
    report = check(f"{FIRST}- [ ] 1.2 Two{rest}")
    assert report.plan.tasks[1].notes == ()
    assert codes(report, "warning").count("misspelt-note") == 1


@pytest.mark.parametrize(
    ("marker", "verdict", "remarks"),
    [
        ("", "holds", []),
        ("[Concurrent]", "violated", []),
        ("`[parallel]`", "violated", []),
        ("[after: none, concurrent]", "violated", []),
        ("in parallel", "holds", ["concurrent-hint"]),
        ("[concurent]", "unchecked", ["misspelt-note"]),
        ("(after: 2)", "unchecked", ["misspelt-note"]),
        ("[depends on 2]", "unchecked", ["misspelt-note"]),
    ],
)
def test_markers(check, marker, verdict, remarks):
    report = check(f"## 1. Work {marker}\n- [ ] 1.1 One\n- [ ] 1.2 Two", ORDER)
    assert verdicts(report) == [verdict]
    assert [finding.code for finding in report.plan.findings] == remarks


@pytest.mark.parametrize(("marker", "verdict"), [("", "holds"), ("[concurrent]", "violated")])
def test_subtasks_run_as_their_phase_does(check, marker, verdict):
    tasks = f"## 1. Work {marker}\n- [ ] 1.1 All\n  - [ ] 1.1.1 A\n  - [ ] 1.1.2 B\n    - [ ] Tidy"
    report = check(tasks, "T1.1.1 SHALL complete BEFORE T1.1.2.")
    assert ids(report) == ["1.1", "1.1.1", "1.1.2"]
    assert report.plan.tasks[2].text == "B Tidy"
    assert verdicts(report) == [verdict]


@pytest.mark.parametrize(
    "tasks",
    [
        FIRST + "```\n- [ ] 9.9 No\n```\n- [ ] 1.2 Two",
        FIRST + "<!--\n- [ ] 9.9 No\n-->\n- [ ] 1.2 Two",
        "---\nnotes: |\n  - [ ] 9.9 No\n---\n" + FIRST + "- [ ] 1.2 Two",
        "---\nOwner: ops\n- [ ] 1.1 One\n---\n- [ ] 1.2 Two",
        "- [ ] 1.1 Parse <!-- openers\n- [ ] 1.2 Map a --> b",
        FIRST + "\n<details>\n- [ ] 1.2 Two\n</details>",
        FIRST + "\ufeff- [ ] 1.2 Two",
        "## 1. Work\n### 1.1 One\n### 1.2 Two",
    ],
)
def test_every_task_is_found_and_nothing_else(check, tasks):
    assert ids(check(tasks)) == ["1.1", "1.2"]


@pytest.mark.parametrize("opener", ["```", "~~~", "<!--"])
def test_an_unclosed_block_is_a_blocker(check, opener):
    assert "unclosed-block" in codes(check(f"{FIRST}{opener}\n- [ ] 1.2 Two"), "blocker")


def test_a_phase_that_needs_another_has_it_in_each_cone(check):
    tasks = "## 1. A [concurrent]\n- [ ] 1.1 A\n- [ ] 1.2 B\n## 2. B [concurrent]\n"
    model = check(tasks + "- [ ] 2.1 C (needs: phase 1)\n- [ ] 2.2 D (needs: phase 1)\n").model
    assert model.cone([3, 2]) == [0, 1, 3, 2]
    assert model.cone([2]) == [0, 1, 2]
    ends = model.outcomes([2, 3], frozenset({1}))
    assert (ends[2], ends[3]) == ("skipped", "skipped")
