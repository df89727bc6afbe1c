"""Tests as evidence: links, JUnit files, stored results and the coverage matrix."""

import json
import os
import shutil
import subprocess
from importlib.resources import files
from pathlib import Path
from xml.sax.saxutils import quoteattr

import jsonschema
import pytest

import veriplan
from support import codes, spec_of, verdicts
from veriplan import Link

TASKS = "## 1. Build\n- [ ] 1.1 API\n- [ ] 1.2 Worker\n"
RULE = "The system SHALL log in."
SPEC = "openspec/changes/demo/specs/core/spec.md"
SAMPLES = Path(__file__).parent / "junit"
SCHEMA = json.loads(files("veriplan_trace").joinpath("coverage.schema.json").read_text())


def put(root, path, text):
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_text(text, encoding="utf-8")
    return root / path


def case(name, inner=""):
    return f"<testcase name={quoteattr(name)}>{inner}</testcase>"


def junit(root, *cases, name="out.xml"):
    return put(root, name, f"<testsuites><testsuite>{''.join(cases)}</testsuite></testsuites>")


def checked(root, *cases, profile="lax"):
    return veriplan.check(root, profile=profile, junit=[junit(root, *cases)])


def renamed(old, new):
    return (
        f"## RENAMED Requirements\n\n- FROM: `### Requirement: {old}`\n"
        f"- TO: `### Requirement: {new}`\n\n"
    )


def matrix(cli, *arguments):
    data = cli("coverage", "--format", "json", *arguments).json
    jsonschema.validate(data, SCHEMA)
    return data


def rows(cli, *arguments):
    return [row["verdict"] for row in matrix(cli, *arguments)["requirements"]]


@pytest.mark.parametrize("tool", ["jest", "vitest"])
def test_a_copy_of_an_old_real_file_keeps_its_failure_but_not_its_pass(project, tool):
    root = project(TASKS, *[RULE] * 4)
    report = veriplan.check(root, junit=[shutil.copy(SAMPLES / f"{tool}.xml", root)])
    fates = [[link.outcome for link in each.tests] for each in report.requirements]
    assert fates == [["stale"], ["failed"], ["skipped"], ["skipped"]]
    assert report.exit_code == 1


@pytest.mark.parametrize(
    ("inner", "verdict"),
    [
        ("<system-out>failure</system-out>", "holds"),
        ("<error/>", "violated"),
        ("<flakyFailure/>", "violated"),
        ("<skipped/><failure/>", "violated"),
        ("<skipped/>", "needs-test"),
    ],
)
def test_outcomes(project, inner, verdict):
    assert verdicts(checked(project(TASKS, RULE), case("[req: Rule 1]", inner))) == [verdict]


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("Log in", "TestLogin/[req:_core::Log_in]_works#01"),
        ("Read user_id", "TestLogin/[req:_Read_user_id]"),
        ("Takes a[0] first", "[req: core::Takes a[0] first] with [1]"),
        ("Range (0, 1] only", "[req: Range (0, 1] only] with [1]"),
        ("Use std::fs", "[REQ:use  std::fs]"),
    ],
)
def test_titles_in_names(project, title, name):
    root = project(TASKS, spec=spec_of(RULE).replace("Rule 1", title))
    assert verdicts(checked(root, case(name))) == ["holds"]


def test_properties_of_cases_and_suites(project):
    root = project(TASKS, spec=spec_of(RULE, RULE) + "\n#### Scenario: Rare\n- WHEN a\n- THEN b\n")
    own = '<property name="requirement" value="Rule 2"/><property name="scenario" value="Usual"/>'
    suite = '<properties><property name="requirement">Rule 1</property></properties>'
    nested = f"<testsuite>{case('a', f'<properties>{own}</properties>')}</testsuite>"
    report = checked(root, nested, suite)
    assert verdicts(report) == ["holds", "needs-test"]
    assert '"Rare"' in report.requirements[1].claims[0].reason
    both = checked(root, nested, case("[req: Rule 2] [scenario: Rare]"))
    assert verdicts(both) == ["needs-test", "holds"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<!DOCTYPE a [<!ENTITY b "c">]><testsuite name="&b;"/>', "entity expansion is refused"),
        ("\n\n<testsuite>\n<testcase", "out.xml:4: this is not well-formed"),
        ("", "not well-formed"),
        ("<coverage/>", "not JUnit XML"),
        ("<testsuite>" * 101, "100 levels"),
    ],
)
def test_bad_files_are_refused(project, cli, text, message):
    put(project(TASKS, RULE), "out.xml", text)
    ran = cli("check", "--junit", "out.xml")
    assert (ran.code, ran.out) == (2, "")
    assert message in ran.err


@pytest.mark.parametrize("flags", [["a.xml", "b.xml"], ["a.xml", "--junit", "b.xml"]])
def test_several_files(project, cli, flags):
    root = project(TASKS, RULE, RULE)
    junit(root, case("[req: Rule 1]"), name="a.xml")
    assert "b.xml does not exist" in cli("check", "--junit", *flags).err
    junit(root, case("[req: Rule 2]"), name="b.xml")
    assert cli("check", "--lax", "--require-tests", "--junit", *flags).code == 0
    assert cli("check", "--lax", "--require-tests", "--junit", "a.xml").code == 1


@pytest.mark.parametrize(
    ("name", "fix"),
    [
        ("[req: core::Rul 1]", '"core::Rule 1"'),
        ("[req: Rule 2] [scenario: Usal]", '"Usual"'),
        ("[req: Rule 1]", "`core::Rule 1` or `other::Rule 1`"),
    ],
)
def test_a_link_to_nothing_is_a_blocker(project, name, fix):
    root = project(TASKS, RULE, RULE)
    put(root, "openspec/specs/other/spec.md", spec_of(RULE))
    report = checked(root, case(name))
    assert (report.exit_code, codes(report, "blocker")) == (2, ["unknown-link"])
    assert fix in report.findings[0].fix


def test_a_bad_link_is_not_lost_where_no_change_is_active(tmp_path):
    put(tmp_path, "openspec/specs/core/spec.md", spec_of(RULE))
    assert checked(tmp_path, case("[req: Nothing]")).exit_code == 2
    assert verdicts(checked(tmp_path, case("[req: Rule 1]"))) == ["holds"]


def test_links_follow_renames_through_the_archive(project):
    root = project(TASKS, spec=renamed("Third", "Rule 1") + spec_of(RULE))
    put(root, "openspec/changes/archive/1-a/specs/core/spec.md", renamed("First one", "Second"))
    put(root, "openspec/changes/archive/2-b/specs/core/spec.md", renamed("Second", "Third"))
    for name in ("core::First one", "First_one", "Second", "Third"):
        assert verdicts(checked(root, case(f"[req: {name}]"))) == ["holds"]


def test_a_title_used_again_shares_no_tests_with_the_renamed_one(project):
    root = project(TASKS, spec=renamed("Rule 1", "Rule 2") + spec_of(RULE, RULE))
    assert verdicts(checked(root, case("[req: Rule 2]"))) == ["needs-test", "holds"]


def test_a_link_to_a_removed_requirement_is_a_warning(project):
    root = project(TASKS, spec=spec_of(RULE) + "\n## REMOVED Requirements\n### Requirement: Old\n")
    report = checked(root, case("[req: Old]"))
    assert report.exit_code == 0
    assert "removed-link" in codes(report, "warning")


def test_a_passing_test_never_hides_a_violated_order(project):
    root = project(TASKS, f"T1.2 SHALL complete BEFORE T1.1. {RULE}")
    assert verdicts(checked(root, case("[req: Rule 1]"))) == ["violated"]


def test_a_link_lifts_checks_3_to_5_for_its_requirement_only(project):
    root = project(TASKS, "T1.1 SHALL complete BEFORE T1.2.", RULE, RULE)
    report = checked(root, case("[req: Rule 2]"), profile="strict")
    blocked = {each.requirement for each in report.findings if each.severity == "blocker"}
    assert blocked == {"core::Rule 3"}


def test_a_result_older_than_its_spec_is_stale(project, cli):
    root = project(TASKS, RULE)
    old = junit(root, case("a [req: Rule 1]"), name="old.xml")
    assert rows(cli, "--junit", old) == ["holds"]
    os.utime(old, (1, 1))
    assert "stale" in cli("coverage", "--junit", old).out
    assert rows(cli, "--junit", old, junit(root, case("b [req: Rule 1]"))) == ["needs-test"]
    assert rows(cli, "--junit", old, junit(root, case("a [req: Rule 1]"))) == ["holds"]


def save(root, **outcomes):
    links = [Link(f"t.py::{name}", "Rule 1", outcome=fate) for name, fate in outcomes.items()]
    veriplan.save_links(veriplan.Project(root), links)


def test_stored_results_go_stale_when_their_requirement_is_edited(project, cli):
    root = project(TASKS, RULE)
    save(root, test_a="passed")
    put(root, SPEC, "\n" + spec_of(RULE, RULE))
    assert rows(cli) == ["holds", "needs-test"]
    put(root, SPEC, spec_of(RULE).replace("be so", "not be so"))
    assert matrix(cli)["requirements"][0]["tests"][0]["outcome"] == "stale"


@pytest.mark.parametrize(("fate", "verdict"), [("passed", "needs-test"), ("failed", "violated")])
def test_a_partial_run_hides_nothing(project, cli, fate, verdict):
    root = project(TASKS, RULE)
    put(root, "t.py", "Rule 1 test_a test_b")
    save(root, test_a="passed", test_b=fate)
    put(root, "t.py", "Rule 1 test_a test_b # edited")
    save(root, test_a="passed")
    assert rows(cli) == [verdict]
    put(root, "t.py", "Rule 1 test_a")
    save(root, test_a="passed")
    assert rows(cli) == ["holds"]


def test_damaged_results_are_reported_and_a_run_replaces_them(project, cli):
    root = project(TASKS, RULE)
    put(root, ".veriplan/links.json", "{")
    assert "damaged" in cli("coverage").err
    save(root, test_a="passed")
    assert rows(cli) == ["holds"]


def test_the_figure_counts_standing_specs_but_not_history(project, cli):
    root = project(TASKS, "T1.1 SHALL complete BEFORE T1.2.", "It MAY rain.")
    standing = spec_of(RULE, RULE, "T9.1 SHALL complete BEFORE T9.2.")
    put(root, "openspec/specs/old/spec.md", standing)
    flags = ["--junit", junit(root, case("[req: old::Rule 1]"))]
    assert rows(cli, *flags) == ["holds", None, "holds", "needs-test", None]
    assert "66.6% (2 of 3 requirements)" in cli("coverage", *flags).out
    assert matrix(cli, "demo", *flags)["percent"] == 100
    limits = ("66.66", "66.67", "101", "nan")
    assert [cli("coverage", *flags, "--fail-under", n).code for n in limits] == [0, 1, 2, 2]


@pytest.mark.parametrize(("inner", "code"), [("<failure/>", 1), ("", 0)])
def test_a_failure_older_than_its_spec_still_fails(project, cli, inner, code):
    old = junit(project(TASKS, RULE), case("a [req: Rule 1]", inner))
    os.utime(old, (1, 1))
    assert cli("check", "--lax", "--junit", old).code == code


def test_a_stored_failure_outlives_rewording_until_its_test_runs(project, cli):
    root = project(TASKS, "T1.1 SHALL complete BEFORE T1.2.")
    save(root, test_a="failed")
    project(TASKS, "T1.1 SHALL complete BEFORE T1.2 starts.")
    assert cli("coverage", "--fail-under", "100").code == 1
    veriplan.save_links(veriplan.Project(root), [Link("t.py::test_a", "core::Rule 1")])
    assert rows(cli) == ["violated"]
    save(root, test_a="passed")
    assert cli("coverage", "--fail-under", "100").code == 0


def test_stored_files_that_git_tracks_prove_nothing(project, cli):
    root = project(TASKS, RULE, RULE)
    links = [Link("a", "Rule 1", outcome="passed"), Link("b", "Rule 2", outcome="failed")]
    veriplan.save_links(veriplan.Project(root), links)
    veriplan.Cache(root).put("kept", "key")
    cli("check")
    change = veriplan.check(root).changes[0].plan.change

    def after(*command):
        subprocess.run(["git", *command], cwd=root, check=True)
        return rows(cli), veriplan.stored_results(change).state, veriplan.Cache(root).get("key")

    assert after("init", "-q") == (["holds", "violated"], "current", "kept")
    assert after("add", "-f", ".") == (["needs-test", "violated"], "stale", None)
