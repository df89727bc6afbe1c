"""Telling how a project runs its tests, from its files alone."""

from __future__ import annotations

import json
from collections import Counter
from contextlib import suppress

from veriplan_trace.settings import Runner
from veriplan_trace.suite import Suite

_OUT = ".veriplan/junit.xml"
PYTEST = Runner(f"pytest --junitxml={_OUT}", (_OUT,))
_BY_PACKAGE = {
    "vitest": f"npx vitest run --reporter=default --reporter=junit --outputFile.junit={_OUT}",
    "jest-junit": f"JEST_JUNIT_OUTPUT_FILE={_OUT} npx jest --reporters=default "
    "--reporters=jest-junit",
    "mocha": f"npx mocha --reporter xunit --reporter-option output={_OUT}",
}
# Node does not make the folder of its report.
_NODE = (
    f"mkdir -p .veriplan && node --test --test-reporter=junit --test-reporter-destination={_OUT}"
)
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
            manifest = json.loads(suite.text("package.json"))
            packages = {*manifest.get("dependencies", ()), *manifest.get("devDependencies", ())}
            own = _NODE * ("node --test" in manifest.get("scripts", {}).get("test", ""))
            if command := next((it for name, it in _BY_PACKAGE.items() if name in packages), own):
                return Runner(command, (_OUT,))
        return None
    return next((it for name, it in _BY_FILE.items() if (suite.root / name).is_file()), None)
