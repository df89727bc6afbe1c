"""Running pytest on a small project."""

from dataclasses import dataclass
from xml.etree import ElementTree

import pytest
import yaml  # noqa: F401  (pytester drops what a run imports, and its C loader cannot load twice)

from support import spec_of, write_project

TASKS = "## 1. Work\n- [ ] 1.1 Build\n- [ ] 1.2 Ship\n"
OUTCOMES = {"failure": "failed", "error": "error", "skipped": "skipped"}


@dataclass
class Reported:
    outcome: str
    text: str
    properties: list


@pytest.fixture
def write(pytester):
    def write(*rules, spec=None, tasks=TASKS, config="profile: lax", files=None):
        write_project(pytester.path, tasks, spec or spec_of(*rules))
        given = {"openspec/veriplan.yaml": config, "pytest.ini": "[pytest]", **(files or {})}
        for name, text in given.items():
            path = pytester.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(("import pytest\n" if name.endswith(".py") else "") + text, "utf-8")

    return write


@pytest.fixture
def run(pytester, monkeypatch):
    """Run pytest. The result's `cases` are those of its JUnit file, by name."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    xml = pytester.path / "junit.xml"

    def run(*flags, on=True, apart=False):
        xml.unlink(missing_ok=True)
        start = pytester.runpytest_subprocess if apart or "-n" in flags else pytester.runpytest
        plugins = ["-ppytest_veriplan", *["-pxdist"] * ("-n" in flags), *["--veriplan"] * on]
        strict = ("--strict-markers", "-Werror", "--assert=plain")  # Too late to rewrite.
        result = start(*plugins, *strict, f"--junitxml={xml}", *flags)
        result.cases = {}
        for case in ElementTree.parse(xml).iter("testcase") if xml.exists() else ():
            end = next((each for each in case if each.tag in OUTCOMES), None)
            properties = [(each.get("name"), each.get("value")) for each in case.iter("property")]
            outcome, text = ("passed", "") if end is None else (OUTCOMES[end.tag], end.text)
            result.cases[case.get("name")] = Reported(outcome, text, properties)
        result.outcomes = {name: case.outcome for name, case in result.cases.items()}
        return result

    return run
