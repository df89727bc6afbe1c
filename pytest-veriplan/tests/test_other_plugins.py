"""Beside the real plugins. `tox -e plugins` installs them; each is loaded only by its own test."""

import html
import json
import re
from importlib.metadata import PackageNotFoundError, distribution

import pytest

import veriplan
from support import spec_of

BEHAVIOUR = "The API SHALL return JSON."
TESTS = """
@pytest.mark.requirement("core::Rule 1", scenario="Usual")
def test_good():
    for each in [pytest]:
        assert each
@pytest.mark.requirement("Rule 2")
def test_bad(): assert not pytest
"""
FILES = {
    "test_it.py": TESTS,
    "conftest.py": "def pytest_collection_modifyitems(items): items.reverse()",
}
EVERY_WAY = pytest.mark.parametrize("flags", [(), ("-n", "2")])


@pytest.fixture
def run_with(run):
    def start(packages, *flags, **options):
        try:
            points = [each for name in packages.split() for each in distribution(name).entry_points]
        except PackageNotFoundError as error:
            pytest.skip(f"needs {error.name}: run `tox -e plugins`")
        loads = [f"-p{each.name}" for each in points if each.group == "pytest11"]
        return run(*loads, "-Wdefault", *flags, apart=True, **options)

    return start


@EVERY_WAY
def test_allure_has_each_final_outcome_once_by_change_and_capability(
    write, run_with, pytester, flags
):
    standing = "".join(f"### Requirement: Old [{n}]\nIt SHALL show <b>.\n" for n in (1, 2))
    write(*[BEHAVIOUR] * 3, files={**FILES, "openspec/specs/shop/spec.md": standing})
    run_with("allure-pytest", "--alluredir=allure", *flags)
    results = [json.loads(it.read_text()) for it in pytester.path.glob("allure/*-result.json")]
    statuses = sorted((it["name"], it["status"]) for it in results if "Rule" in it["name"])
    assert statuses == [("Rule 1", "passed"), ("Rule 2", "failed"), ("Rule 3", "skipped")]
    assert len({each["historyId"] for each in results}) == len(results)
    named = {each["name"]: each for each in results}
    for name, groups in {"Rule 2": ["demo", "core"], "Old [1]": ["Standing specs", "shop"]}.items():
        labels = [(each["name"], each["value"]) for each in named[name]["labels"]]
        for kinds in (("parentSuite", "suite"), ("epic", "feature")):
            assert [value for kind, value in labels if kind in kinds] == groups
    assert "test_it.py::test_bad: failed" in named["Rule 2"]["descriptionHtml"]
    assert "show &lt;b&gt;" in named["Old [1]"]["descriptionHtml"]


@EVERY_WAY
def test_pytest_html_opens_with_the_counts_and_shows_links(write, run_with, pytester, flags):
    write(spec=spec_of(*[BEHAVIOUR] * 3).replace("Rule 3", "An <img> tag"), files=FILES)
    run_with("pytest-html pytest-metadata", "--html=page.html", *flags)
    page = (pytester.path / "page.html").read_text("utf-8")
    assert "Requirements: 3 | holds: 1 (1 tested) | violated: 1" in page
    tests = json.loads(html.unescape(re.search('data-jsonblob="(.*?)"', page)[1]))["tests"]
    rows = {name.rpartition("::")[2]: row for name, (row,) in tests.items()}
    assert "core::Rule 1 (Usual)" in rows["test_good"]["resultsTableRow"][2]
    assert rows["Rule 2"]["result"] == "Failed"
    assert "test_it.py::test_good: passed" in rows["Rule 1"]["log"]
    assert "<img>" not in "".join(rows["An <img> tag"]["resultsTableRow"])


@EVERY_WAY
@pytest.mark.parametrize(
    ("package", "flag"), [("pytest-retry", "--retries=1"), ("pytest-rerunfailures", "--reruns=1")]
)
def test_a_pass_on_a_retry_is_a_failure(write, run_with, pytester, package, flag, flags):
    flaky = "tries = []\n@pytest.mark.requirement('Rule 3')\ndef test_flaky():\n"
    flaky += "    tries.append(1)\n    assert len(tries) > 1"
    write(*[BEHAVIOUR] * 3, files={**FILES, "test_flaky.py": flaky})
    result = run_with(package, flag, *flags)
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    assert "test_flaky passed only on a retry" in result.cases["Rule 3"].text
    assert "test_bad failed" in result.cases["Rule 2"].text
    result.stdout.fnmatch_lines(["Requirements: 3 | holds: 1 (1 tested) | violated: 2 *"])

    run_with(package, flag, *flags, on=False)
    project = veriplan.Project(pytester.path)
    project.tests.give(project.tests.tracer.read([pytester.path / "junit.xml"]))
    verdicts = [each.verdict for each in project.changes[0].report().requirements]
    assert verdicts == ["holds", "violated", "violated"]


@EVERY_WAY
def test_testmon_drops_no_requirement_and_hides_no_link(write, run_with, flags):
    test = "import app\n@pytest.mark.requirement('Rule 1')\ndef test_{}():\n"
    test += "    for each in app.rows():\n        assert each\n    app.after()"
    app = "def rows():\n    return [1]\ndef after():\n    return {}\n"
    files = {"app.py": app.format(1), "test_a.py": test.format("a")}
    files["test_b.py"] = "@pytest.mark.requirement('Rule 1')\ndef test_b(): assert pytest"
    write(BEHAVIOUR, "T1.1 SHALL complete BEFORE T1.2.", files=files)
    first = run_with("pytest-testmon", "--testmon", *flags)
    assert (first.ret, set(first.outcomes.values()), len(first.cases)) == (0, {"passed"}, 5)

    write(BEHAVIOUR, "T1.2 SHALL complete BEFORE T1.1.", files={"app.py": app.format(22)})
    second = run_with("pytest-testmon", "--testmon", *flags)
    expected = {"test_a": "passed", "plan": "passed", "Rule 1": "skipped", "Rule 2": "failed"}
    assert second.outcomes == expected
    assert "test_b did not run" in second.cases["Rule 1"].text


FEATURE = """Feature: Shop
  @req:core::Rule_1,scenario:Usual
  Scenario: Checked
    Given a shop
    Then it is open

  @req:Rule_2
  Scenario: Unchecked
    Given a shop

  @req:core::The_on_error_hook
  Scenario: Broken
    Given a shop
    Then it is shut
"""
STEPS = """
from pytest_bdd import given, scenarios, then
scenarios("shop.feature")
@given("a shop", target_fixture="shop")
def _(): return "open"
@then("it is open")
def _(shop): assert shop == "open"
@then("it is shut")
def _(shop): assert shop == "shut"
"""


def test_a_gherkin_tag_links_a_scenario(write, run_with, pytester):
    spec = spec_of(*[BEHAVIOUR] * 3).replace("Rule 3", "The on_error hook")
    write(spec=spec, files={"shop.feature": FEATURE, "test_shop.py": STEPS})
    outcomes = run_with("pytest-bdd").outcomes
    titles = ("Rule 1", "Rule 2", "The on_error hook")
    assert [outcomes[each] for each in titles] == ["passed", "skipped", "failed"]

    run_with("pytest-bdd", on=False)
    project = veriplan.Project(pytester.path)
    project.tests.give(project.tests.tracer.read([pytester.path / "junit.xml"]))
    verdicts = [each.verdict for each in project.changes[0].report().requirements]
    assert verdicts == ["holds", "needs-test", "violated"]
