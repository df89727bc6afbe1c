"""Telling how a project runs its tests, from its files alone."""

from __future__ import annotations

import json
import re
from collections import Counter
from contextlib import suppress
from typing import Any

from veriplan_trace.settings import Runner
from veriplan_trace.suite import Suite

_OUT = ".veriplan/junit.xml"
PYTEST = Runner(f"pytest --junitxml={_OUT}", (_OUT,))
_OPTIONS = {
    "vitest": f"--run --reporter=default --reporter=junit --outputFile.junit={_OUT}",
    "jest": "--reporters=default --reporters=jest-junit",
    "mocha": f"--reporter xunit --reporter-option output={_OUT}",
}
_NODE = f"node --test --test-reporter=junit --test-reporter-destination={_OUT}"
_BY_FILE = {
    "go.mod": Runner(f"gotestsum --junitfile {_OUT}", (_OUT,)),
    "pom.xml": Runner("mvn test", ("**/target/surefire-reports/TEST-*.xml",)),
    "gradlew": Runner("./gradlew test", ("**/build/test-results/test/*.xml",)),
}


def guess_runner(suite: Suite) -> Runner | None:
    """Go by the language with most test files. Give None where the runner writes no JUnit file."""
    languages = Counter(it.name for file in suite.files if (it := suite.language(file)))
    leader = next((name for name, _ in languages.most_common(1)), None)
    if leader == "python":
        return PYTEST
    if leader == "javascript":
        with suppress(ValueError, TypeError, AttributeError):
            if command := _of_package(json.loads(suite.text("package.json"))):
                return Runner(command, (_OUT,))
        return None
    return next((it for name, it in _BY_FILE.items() if (suite.root / name).is_file()), None)


def npm_start(manifest: dict[str, Any], runner: str) -> str:
    """Start a runner by the `test` script where it can be, so as to keep that one's options."""
    return "npm test --" if runner in _plain_script(manifest).split() else f"npx {runner}"


def _plain_script(manifest: dict[str, Any]) -> str:
    """Give the `test` script if it is one call, to which a reporter can be added."""
    script: str = manifest.get("scripts", {}).get("test", "")
    return "" if re.search(r"[;&|<>]|\s-R\b|reporter|watch", script) else script


def _of_package(manifest: dict[str, Any]) -> str | None:
    packages = {*manifest.get("dependencies", ()), *manifest.get("devDependencies", ())}
    for name, options in _OPTIONS.items():
        if ("jest-junit" if name == "jest" else name) in packages:
            variable = f"JEST_JUNIT_OUTPUT_FILE={_OUT} " * (name == "jest")
            return f"{variable}{npm_start(manifest, name)} {options}"
    if "node --test" not in manifest.get("scripts", {}).get("test", ""):
        return None
    # Node takes no option after a file's name, and does not make the folder of its report.
    script = _plain_script(manifest) or "node --test"
    return f"mkdir -p .veriplan && {script.replace('node --test', _NODE, 1)}"
