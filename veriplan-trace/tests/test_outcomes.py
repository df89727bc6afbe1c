"""The one rule that turns links into a verdict, the same for stored results and JUnit files."""

import re
from dataclasses import replace
from xml.sax.saxutils import quoteattr

import pytest

import veriplan
from support import codes, spec_of, verdicts
from veriplan import Link
from veriplan_trace.properties import link_properties, result_properties

TASKS = "## 1. Build\n- [ ] 1.1 API\n"
RULE = "The system SHALL log in."
GOOD = Link("good", "Rule 1", outcome="passed", checked=True)
IDLE = Link("idle", "Rule 1", outcome="passed", checked=False)
PASS = '<testcase name="a [req: Rule 1]"/>'


def other(outcome, **fields):
    return Link("other", "Rule 1", outcome=outcome, **fields)


def case_of(link):
    pairs = [*link_properties([link]), *result_properties(link)]
    inner = "".join(f"<property name={quoteattr(a)} value={quoteattr(b)}/>" for a, b in pairs)
    return f'<testcase name="{link.test}"><properties>{inner}</properties></testcase>'


def checked(root, suites):
    (root / "out.xml").write_text(f"<testsuites>{suites}</testsuites>")
    return veriplan.check(root, profile="lax", junit=[root / "out.xml"])


@pytest.mark.parametrize("way", ["stored", "junit"])
@pytest.mark.parametrize(
    ("links", "verdict", "words"),
    [
        ([GOOD], "holds", "1 test passed: good"),
        ([GOOD, other("retried")], "violated", "only on a retry"),
        ([GOOD, other("xfailed", reason="bug 7")], "needs-test", "marked to fail.*bug 7"),
        ([GOOD, other("disabled")], "needs-test", "always skipped"),
        ([GOOD, other("skipped")], "holds", "good"),
        ([other("skipped")], "needs-test", "skipped test proves nothing"),
        ([GOOD, other("stub", scenario="Rare")], "holds", "good"),
        ([other("stub")], "needs-test", "nobody has written other"),
        ([IDLE], "needs-test", "checked nothing"),
        ([IDLE, GOOD], "holds", "2 tests passed"),
        ([replace(IDLE, smoke="it only starts")], "holds", "smoke test: it only starts"),
        ([other("passed")], "holds", "runner shows no checks"),
        (
            [replace(GOOD, scenario="Usual"), replace(IDLE, scenario="Rare")],
            "needs-test",
            'scenario "Rare"',
        ),
    ],
)
def test_what_links_prove(project, cli, way, links, verdict, words):
    root = project(TASKS, spec=spec_of(RULE) + "\n#### Scenario: Rare\n- WHEN a\n- THEN b\n")
    if way == "stored":
        veriplan.save_links(veriplan.Project(root), links)
    else:
        checked(root, "".join(map(case_of, links)))
    flags = ["--junit", "out.xml"] * (way == "junit")
    row = cli("coverage", "--format", "json", *flags).json["requirements"][0]
    assert row["verdict"] == verdict
    assert re.search(words, row["reason"])


@pytest.mark.parametrize(
    ("counts", "said", "verdict"),
    [
        ('tests="1" skipped="1"', "", "needs-test"),
        ('tests="1" disabled="1"', "", "needs-test"),
        ('tests="2" skipped="1"', "", "holds"),
        ("", 'ignored="true"', "needs-test"),
        ("", 'result="failed"', "violated"),
    ],
)
def test_an_outcome_that_only_an_attribute_gives(project, counts, said, verdict):
    suite = f'<testsuite {counts}><testcase name="a [req: Rule 1]" {said}/></testsuite>'
    assert verdicts(checked(project(TASKS, RULE), suite)) == [verdict]


@pytest.mark.parametrize(("name", "verdict"), [("test_login", "holds"), ("LoginTest", "violated")])
def test_a_python_test_named_after_its_file_is_no_hook(project, name, verdict):
    failed = f'<testcase classname="tests.{name}" name="{name}"><failure/></testcase>'
    passed = f'<testcase classname="tests.{name}" name="a [req: Rule 1]"/>'
    report = checked(project(TASKS, RULE), f"<testsuite>{failed}{passed}</testsuite>")
    assert verdicts(report) == [verdict]


def test_reports_count_waivers_and_passes_that_show_no_checks(project, cli):
    links = [GOOD, replace(IDLE, smoke="it only starts"), other("passed")]
    checked(project(TASKS, RULE), "".join(map(case_of, links)))
    for command in (["check", "--lax"], ["coverage"]):
        shown = cli(*command, "--junit", "out.xml").out
        assert "1 smoke waiver; 1 test with no checks shown" in shown


def test_a_skip_is_named_unless_that_test_passed_elsewhere(project):
    root, skipped = project(TASKS, RULE), other("skipped", reason="no database")
    report = checked(root, case_of(GOOD) + case_of(skipped))
    (warning,) = (each for each in report.findings if each.code == "skipped-link")
    assert "other, which was skipped: no database" in warning.message
    assert "skipped-link" not in codes(checked(root, case_of(other("passed")) + case_of(skipped)))


@pytest.mark.parametrize(
    ("inner", "verdict"), [("<failure/>", "violated"), ("<skipped/>", "needs-test")]
)
def test_a_property_never_makes_a_case_better(project, inner, verdict):
    case = case_of(GOOD).replace("</testcase>", f"{inner}</testcase>")
    assert verdicts(checked(project(TASKS, RULE), case)) == [verdict]


@pytest.mark.parametrize(
    ("suites", "verdict", "warned"),
    [
        (f'<testsuite tests="1" failures="0">{PASS}</testsuite>', "holds", False),
        (f'<testsuite errors="1">{PASS}<error message="died"/></testsuite>', "violated", True),
        (f"<testsuite>{PASS}</testsuite><testsuite><error/></testsuite>", "holds", True),
        (f'<testsuite tests="1" failures="1">{PASS}</testsuite>', "needs-test", True),
        (f'<testsuite tests="3">{PASS}</testsuite>', "holds", True),
        (f'{PASS}<testcase name="b"><failure/></testcase>', "holds", False),
        (f'{PASS}<testcase name="TestMain"><failure/></testcase>', "violated", True),
        (
            f'{PASS}<testcase name="t.test_b"><error message="collection failure"/></testcase>',
            "needs-test",
            True,
        ),
    ],
)
def test_what_goes_wrong_around_the_tests(project, suites, verdict, warned):
    report = checked(project(TASKS, RULE), suites)
    assert (verdicts(report), "incomplete-run" in codes(report)) == ([verdict], warned)


def test_a_file_that_did_not_load_is_harmless_if_it_has_no_link(project):
    root = project(TASKS, RULE)
    (root / "test_b.py").write_text("import gone")
    broken = '<testcase name="test_b"><error message="collection failure"/></testcase>'
    report = checked(root, PASS + broken)
    assert (verdicts(report), "incomplete-run" in codes(report)) == (["holds"], True)


def test_a_file_with_no_link_says_so(project):
    root = project(TASKS, RULE)
    assert "no-link" in codes(checked(root, '<testcase name="a"/>'))
    assert "no-link" not in codes(checked(root, PASS))


@pytest.mark.parametrize(("inner", "code"), [("<failure/>", 1), ("", 0)])
def test_a_standing_requirement_fails_a_check_beside_an_active_change(project, cli, inner, code):
    root = project(TASKS, RULE)
    (root / "openspec/specs/old").mkdir(parents=True)
    (root / "openspec/specs/old/spec.md").write_text(spec_of(RULE, RULE))
    cases = f'<testcase name="[req: old::Rule 2]">{inner}</testcase>'
    report = checked(root, cases + '<testcase name="[req: core::Rule 1]"/>')
    assert verdicts(report) == ["holds", "violated"][: 1 + code]
    ran = cli("check", "--lax", "--require-tests", "--junit", "out.xml")
    assert (ran.code, "Rule 2" in ran.out) == (code, bool(code))
    assert cli("coverage", "demo", "--junit", "out.xml", "--fail-under", "100").code == 0
