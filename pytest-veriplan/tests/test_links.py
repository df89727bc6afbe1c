"""Tests as evidence for requirements."""

import pytest

import veriplan
from support import spec_of

HOLDS = "T1.1 SHALL complete BEFORE T1.2."
VIOLATED = "T1.2 SHALL complete BEFORE T1.1."
BEHAVIOUR = "The API SHALL return JSON."
SPEC = "openspec/changes/demo/specs/core/spec.md"

RULES = [*[BEHAVIOUR] * 6, f"{VIOLATED} {BEHAVIOUR}", HOLDS, HOLDS]
SUITE = """
link = pytest.mark.requirement
@pytest.fixture
def leaky():
    yield
    raise OSError
@link("core::Rule 1", scenario="Usual")
@link("Rule 2")
@link("Rule 7")
def test_good(): assert link
@link("Rule 2")
@link("Rule 8")
class TestBad:
    def test_bad(self): assert False
@pytest.mark.parametrize("x", [pytest.param(1, marks=link("Rule 3")), 2])
def test_skip(x):
    assert x == 1
    pytest.skip()
@link("Rule 4")
@pytest.mark.xfail
def test_xfail(): assert False
@link("Rule 5")
def test_leak(leaky): pass
"""
EXPECTED = "passed failed skipped skipped failed skipped failed failed passed".split()
ORDER = "import random\ndef pytest_collection_modifyitems(items): {}"
TWO_FILES = {
    "a/test_a.py": "pytestmark = pytest.mark.requirement('Rule 1')\ndef test_a(): assert pytest",
    "b/test_b.py": "@pytest.mark.requirement('Rule 1')\ndef test_b(): assert pytest\n"
    "def test_c(): pass",
}


def linked(*arguments, body="assert pytest"):
    return {
        "test_it.py": f"@pytest.mark.requirement({', '.join(arguments)})\ndef test_it(): {body}"
    }


@pytest.mark.parametrize(
    ("order", "flags"),
    [
        ("pass", []),
        ("items.reverse()", []),
        ("random.Random(1).shuffle(items)", []),
        pytest.param("pass", ["-n", "2"], marks=pytest.mark.slow),
        pytest.param("random.Random(2).shuffle(items)", ["-n", "2", "-v"], marks=pytest.mark.slow),
    ],
)
def test_outcomes_are_the_same_in_any_order(write, run, order, flags):
    write(*RULES, files={"test_it.py": SUITE, "conftest.py": ORDER.format(order)})
    result = run(*flags)
    cases = [result.cases[f"Rule {number}"] for number in range(1, 10)]
    assert [case.outcome for case in cases] == EXPECTED
    assert all(text in cases[1].text for text in (f"{SPEC}:", "TestBad::test_bad failed"))
    assert ".py:" not in cases[1].text.replace(".py::", "")
    assert all(text in cases[2].text for text in (f"{SPEC}:", "proves nothing", "test_skip[1]"))
    assert {("verdict", "holds"), ("evidence", "tested")} < {*cases[0].properties}
    properties = result.cases["test_good"].properties
    assert properties[2:4] == [("requirement", "core::Rule 1"), ("scenario", "Usual")]
    result.stdout.fnmatch_lines(["Requirements: 9 | holds: 2 (1 tested) | violated: 4 | *: 3"])


def test_a_late_failure_sets_the_exit_status_and_is_rerun(write, run):
    files = {**linked("'Rule 1'", "'Rule 2'"), "conftest.py": ORDER.format("items.reverse()")}
    write(VIOLATED, VIOLATED, files=files)
    result = run("-x")
    result.assert_outcomes(passed=2, failed=1)
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    assert run("--lf").outcomes == {"Rule 2": "failed"}


@pytest.mark.parametrize(
    "flags",
    [
        ["-k", "not test_b"],
        ["-m", "veriplan"],
        ["--deselect", "b/test_b.py::test_b"],
        ["a"],
        ["a/test_a.py", "b/test_b.py::test_c"],
        [f"{SPEC}::Rule 1", "--deselect", "b/test_b.py::test_b"],
        pytest.param(["a", "-n", "2"], marks=pytest.mark.slow),
    ],
)
def test_a_linked_test_that_is_left_out_is_named(write, run, flags):
    write(BEHAVIOUR, config="", files=TWO_FILES)
    case = run(*flags).cases["Rule 1"]
    assert case.outcome == "skipped"
    assert "b/test_b.py::test_b did not run" in case.text


@pytest.mark.parametrize("ini", [True, False])
def test_a_run_from_a_subfolder_knows_the_whole_suite(write, run, pytester, monkeypatch, ini):
    write(BEHAVIOUR, config="", files=TWO_FILES)
    assert run().outcomes["Rule 1"] == "passed"
    if not ini:
        (pytester.path / "pytest.ini").unlink()
    monkeypatch.chdir(pytester.path / "a")
    assert "test_b did not run" in run().cases["Rule 1"].text


def test_last_failed_knows_the_files_that_it_skips(write, run):
    test = linked("'Rule 1'", body="import os; assert len(os.listdir('state')) > 1")["test_it.py"]
    write(BEHAVIOUR, files={**TWO_FILES, "a/test_a.py": test, "state/old": ""})
    assert run().outcomes["Rule 1"] == "failed"
    write(BEHAVIOUR, files={"state/new": ""})
    result = run("--lf")
    assert result.outcomes == {"test_it": "passed", "Rule 1": "skipped"}
    assert "test_b did not run" in result.cases["Rule 1"].text


@pytest.mark.parametrize(("text", "outcome"), [("requirement(", "skipped"), ("(", "passed")])
def test_a_broken_file_that_may_hold_a_link_withholds_a_pass(write, run, text, outcome):
    write(BEHAVIOUR, files={**TWO_FILES, "b/test_b.py": text})
    result = run("a")
    assert (result.ret, result.outcomes["Rule 1"]) == (0, outcome)


def test_an_untested_scenario_is_named(write, run):
    spec = spec_of(BEHAVIOUR) + "\n#### Scenario: Rare\n- **WHEN** x\n- **THEN** y\n"
    write(spec=spec, files=linked("'Rule 1'", "scenario='Usual'"))
    assert 'the scenario "Rare"' in run().cases["Rule 1"].text


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["'core::Rule 11'"], 'Did you mean "core::Rule 1"?'),
        (["'Rule 1'", "scenario='Usul'"], 'Did you mean "Usual"?'),
        (["'Rule 1'", "senario='Usual'"], "cannot be read"),
        (["1"], "cannot be read"),
    ],
)
def test_a_link_to_nothing_is_an_error(write, run, arguments, advice):
    write(BEHAVIOUR, files=linked(*arguments))
    result = run()
    assert result.outcomes == {"test_it": "error", "plan": "passed", "Rule 1": "skipped"}
    assert advice in result.cases["test_it"].text
    assert advice in run("-m", "veriplan").stdout.str()


def test_links_follow_renamed_and_warn_of_removed(write, run):
    deltas = (
        "\n## RENAMED Requirements\n- FROM: `### Requirement: Was`\n"
        "- TO: `### Requirement: Rule 1`\n\n## REMOVED Requirements\n### Requirement: Gone\n"
    )
    write(spec=spec_of(BEHAVIOUR) + deltas, files=linked("'core::Was'", "'core::Gone'"))
    result = run("-Wdefault::pytest.PytestWarning")
    result.assert_outcomes(passed=3, warnings=1)
    result.stdout.fnmatch_lines(['*"core::Gone", which a change removes*'])


@pytest.mark.slow
def test_a_test_that_kills_its_worker_fails_its_requirement(write, run):
    files = linked("'Rule 1'", body="import os; os._exit(1)")
    write(BEHAVIOUR, files={**files, "conftest.py": ORDER.format("items.reverse()")})
    assert "test_it failed" in run("-n", "1").cases["Rule 1"].text


@pytest.mark.slow
def test_each_claim_is_checked_once_and_by_a_worker_unless_it_awaits_a_test(
    write, run, pytester, monkeypatch
):
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)
    spy = (
        "import os, veriplan\n@veriplan.hookimpl\ndef veriplan_model_check(claim):\n"
        "    with open('asked', 'a') as log:\n"
        "        print(os.getenv('PYTEST_XDIST_WORKER'), claim.location.line, file=log)"
    )
    tasks = "".join(f"- [ ] 1.{number} Step\n" for number in range(1, 10))
    rules = [f"T1.1 SHALL complete BEFORE T1.{number}." for number in range(2, 10)]
    files = {**linked("'Rule 1'", "'Rule 8'"), "a/b/conftest.py": spy, "a/b/test_b.py": ""}
    write(*rules, tasks=tasks, files=files)
    run("-n", "2").assert_outcomes(passed=10)
    asked = [line.split() for line in (pytester.path / "asked").read_text().splitlines()]
    assert len(asked) == len({line for _, line in asked}) == len(rules)
    assert {worker for worker, _ in asked} == {"gw0", "gw1", "None"}
    assert [worker for worker, _ in asked].count("None") == 2


def test_a_failed_test_is_explained_as_the_core_explains_it(write, run, pytester):
    titles = ("Rule 1", "Rule 2")
    write(f"{BEHAVIOUR} It MUST be small.", HOLDS, files=linked(*map(repr, titles), body="1 / 0"))
    project = veriplan.Project(pytester.path)
    project.tests.give(
        veriplan.Link("test_it.py::test_it", each, outcome="failed") for each in titles
    )
    expected = [veriplan.explain(each).strip() for each in project.changes[0].report().requirements]
    cases = run().cases
    assert [cases[title].text for title in titles] == expected


@pytest.mark.parametrize("flags", [(), ("-n", "1")])
def test_a_plugins_evidence_counts_beside_the_tests(write, run, flags):
    conftest = """
import veriplan
@veriplan.hookimpl
def veriplan_evidence(change):
    yield veriplan.Link("nightly", "Rule 1", outcome="failed")
    yield veriplan.Link("nightly", "Rule 2", outcome="passed")
"""
    test = "@pytest.mark.requirement('Rule 1')\ndef test_a(): assert pytest"
    write(BEHAVIOUR, BEHAVIOUR, files={"conftest.py": conftest, "test_a.py": test})
    cases = run(*flags).cases
    assert [cases[f"Rule {n}"].outcome for n in (1, 2)] == ["failed", "passed"]
    assert "nightly failed" in cases["Rule 1"].text


ONE_EACH = {
    "tests/test_a.py": """
@pytest.mark.requirement("Rule 1")
def test_good(): assert pytest
@pytest.mark.requirement("Rule 2")
def test_bad(): assert not pytest
def test_other(): assert pytest
""",
    "tests/test_b.py": "@pytest.mark.requirement('Rule 2')\ndef test_too(): assert pytest",
}
SECOND = {"test_bad": "failed", "test_too": "passed", "Rule 2": "failed"}


@pytest.mark.parametrize(
    ("flags", "outcomes"),
    [
        ([f"{SPEC}::Rule 1"], {"test_good": "passed", "Rule 1": "passed"}),
        ([f"{SPEC}::Rule 2"], SECOND),
        ([f"{SPEC}::Rule 2", "tests/test_b.py"], SECOND),
        ([SPEC], {"test_good": "passed", "Rule 1": "passed", **SECOND}),
        (["-k", "Rule 2"], SECOND),
        (["-k", "core::rule 2"], SECOND),
        (["-k", "Rule and not (bad or too or 2)"], {"test_good": "passed", "Rule 1": "passed"}),
        (
            ["-k", "test_a and not Rule and not bad"],
            {"test_good": "passed", "test_other": "passed"},
        ),
        (["tests/test_a.py::test_other"], {"test_other": "passed"}),
        (["tests/test_a.py::test_good"], {"test_good": "passed", "Rule 1": "passed"}),
        (["tests/test_b.py::test_too"], {"test_too": "passed", "Rule 2": "skipped"}),
        pytest.param([f"{SPEC}::Rule 2", "-n", "2"], SECOND, marks=pytest.mark.slow),
    ],
)
def test_running_one_requirement_or_one_test(write, run, flags, outcomes):
    write(BEHAVIOUR, BEHAVIOUR, files=ONE_EACH)
    result = run("--veriplan-require-tests", *flags)
    assert result.outcomes == outcomes
    assert result.ret == ("failed" in outcomes.values())


def test_the_tests_that_a_requirement_brings_are_counted(write, run):
    write(BEHAVIOUR, BEHAVIOUR, files=ONE_EACH)
    run(f"{SPEC}::Rule 2").stdout.fnmatch_lines(["collected 3 items"])
