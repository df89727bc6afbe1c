"""What the HTML report says, read from its text."""

import re
from html import unescape

import pytest

import veriplan
from support import write_project
from veriplan_viz._html import render

TWO = "## 1. Deploy [concurrent]\n- [ ] 1.1 API\n- [ ] 1.2 Worker\n"
APART = "AT MOST ONE of T1.1, T1.2 SHALL be active."


def page_of(*changes, verbose=False):
    return render(veriplan.Report(changes), veriplan.Style(verbose=verbose))


def words(page):
    body = page.partition("<main>")[2].partition("</main>")[0]
    return " ".join(unescape(re.sub(r"<[^<>]*>", " ", body)).split())


def test_a_violation_shows_the_line_to_change(check):
    text = words(page_of(check(TWO, APART)))
    assert "INVALID" in text
    assert "3 - [ ] 1.2 Worker ↑ Change line 3: add (after: 1.1) to T1.2" in text


def test_a_sound_plan_has_nothing_wrong(check):
    text = words(page_of(check(TWO.replace(" [concurrent]", ""), APART)))
    assert "✓ VALID" in text
    assert "evidence: decided" in text
    assert "What is wrong" not in text


def test_an_unchecked_claim_has_its_reason_and_fix(check):
    text = words(page_of(check(TWO, "T1.1 SHALL complete BEFORE T1.7.")))
    assert "But T1.7 is not a task of this plan" in text
    assert "Fix Correct it" in text


def test_no_changes_is_no_pass():
    assert words(page_of()) == "0 changes There are no active changes, so nothing was checked."


def test_an_unreadable_change_names_the_file(project):
    root = project(TWO, APART)
    (root / "openspec/changes/demo/tasks.md").write_bytes(b"- [ ] 1.1 caf\xe9\n")
    text = words(page_of(*veriplan.check(root).changes))
    assert "BLOCKED" in text
    assert "unreadable-input" in text
    assert "demo/tasks.md" in text


def test_a_cycle_is_still_drawn(check):
    page = page_of(check("- [ ] 1.1 A (after: 1.2)\n- [ ] 1.2 B\n", APART))
    assert "BLOCKED" in page
    assert page.count('class="task"') == 2


def test_the_same_input_gives_the_same_bytes(check):
    assert page_of(check(TWO, APART)) == page_of(check(TWO, APART))


def test_lists_are_cut_unless_verbose(check):
    change = check(TWO, *[APART] * 22)
    assert "Left out: 2 more violated or unchecked claims" in words(page_of(change))
    assert page_of(change, verbose=True).count('class="panel fault') == 22


@pytest.mark.slow
def test_a_huge_plan_is_cut_around_the_violation(check):
    chain = "".join(f"- [ ] 1.{n} Step\n" for n in range(1, 9999))
    tasks = f"## 1. Long\n{chain}## 2. Last [concurrent]\n- [ ] 2.1 API\n- [ ] 2.2 Worker\n"
    page = page_of(check(tasks, "AT MOST ONE of T2.1, T2.2 SHALL be active."))
    assert len(page) < 150_000
    assert "200 of the plan’s 10,000 tasks" in words(page)
    assert "19,998 T2.2 starts" in words(page)
    assert "Change line 10002:" in words(page)


@pytest.mark.slow
def test_a_plain_project_gets_one_explanation(shared):
    report = veriplan.check(shared / "corpus/design-pipeline")
    text = words(page_of(*report.changes))
    assert text.count("no requirement names a task") == 1
    assert all(change.name in text for change in report.changes)


@pytest.mark.parametrize(
    ("tasks", "rule", "settings", "reason"),
    [
        ("- [ ] 1.1 A (sets: v=2)\n- [ ] 1.2 B (requires: v>=2)\n", APART, {}, "precondition"),
        ("- [ ] 1.1 A\n- [ ] 1.2 B\n", APART, {"checker": "absent"}, "checker-missing"),
        (TWO, "It SHALL work.", {"require_tests": True}, "No passing test speaks for 1 sentence"),
    ],
)
def test_whatever_fails_the_check_is_under_what_is_wrong(check, tasks, rule, settings, reason):
    change = check(tasks, rule, **settings)
    assert change.exit_code
    assert reason in page_of(change).partition('id="wrong"')[2].partition("</section>")[0]


def test_a_plain_plan_has_one_blocker_and_code_is_set_as_code(check):
    change = check(TWO, "The `<b>` tag SHALL work.", profile="strict")
    page = page_of(change)
    assert words(page).count("✗ blocker") == 1
    assert "The <code>&lt;b&gt;</code> tag" in page
    assert "ungrounded-requirement 1 finding · A requirement names no task." in words(
        page_of(change, verbose=True)
    )


def test_changes_of_one_name_are_told_apart_by_project(tmp_path):
    roots = [tmp_path / "apps" / name for name in ("api", "web")]
    for root in roots:
        write_project(root, TWO, "")
    report = veriplan.check(*roots)
    for text in (words(page_of(*report.changes)), veriplan.render(report, "markdown")):
        assert "api: demo" in text
        assert "web: demo" in text
