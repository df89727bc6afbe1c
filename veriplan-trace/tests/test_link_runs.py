"""Real runners give `holds` and `violated` through the links file alone."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import spec_of

pytestmark = pytest.mark.slow

JARS = "/usr/share/java"
GO = """package calc
import "testing"
func TestGood(t *testing.T) { t.Run("one case", func(t *testing.T) {}) }
func TestBad(t *testing.T) {
    for _, name := range []string{"a", "b c"} {
        t.Run(name, func(t *testing.T) { if name != "a" { t.Fatal("no") } })
    }
}
func TestOff(t *testing.T) { t.Skip("later") }
"""
RUST = """#[cfg(test)]
mod tests {
    #[test] fn good() { assert_eq!(1, 1); }
    #[test] fn bad() { assert_eq!(1, 2); }
    #[test] #[ignore] fn off() {}
}
#[cfg(test)]
mod other { #[test] fn good() { panic!(); } }
"""
JAVA = """package calc;
import org.junit.jupiter.api.*;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
class CalcTest {
    @Nested class Inner { @Test @DisplayName("adds up") void good() {} }
    @ParameterizedTest @ValueSource(ints = {1, 2})
    void bad(int n) { Assertions.assertEquals(1, n); }
    @Test @Disabled void off() {}
}
"""
VITEST = """import {describe, expect, it} from 'vitest';
describe('calc', () => {
  it('good', () => { expect(1).toBe(1) });
  it.each([1, 2])('bad %i', (n) => { expect(n).toBe(1) });
  it.skip('off', () => {});
});
describe('other', () => { it('good', () => { expect(1).toBe(2) }) });
"""
PYTEST = """import pytest
class TestCalc:
    def test_good(self): assert sum([1]) == 1
@pytest.mark.parametrize("n", [1, 2])
def test_bad(n): assert n == 1
@pytest.mark.skip
def test_off(): ...
def test_good(): assert not "linked"
"""
RUNNERS = {
    "pytest": (
        {"test_calc.py": PYTEST},
        f"{sys.executable} -m pytest -p no:veriplan --junitxml junit.xml",
        ("TestCalc::test_good", "test_bad", "test_off"),
    ),
    "vitest": (
        {"calc.test.mjs": VITEST, "package.json": "{}"},
        "vitest run --reporter=junit --outputFile=junit.xml",
        ("calc::good", "calc.test.mjs:4", "off"),
    ),
    "gotestsum": (
        {"calc_test.go": GO, "go.mod": "module example.com/calc\n"},
        "gotestsum --junitfile junit.xml",
        ("TestGood", "TestBad", "TestOff"),
    ),
    "rustc": (
        {"src/lib.rs": RUST, "Cargo.toml": '[package]\nname = "calc"\n'},
        "rustc --test src/lib.rs -o out/calc --crate-name calc && "
        "RUSTC_BOOTSTRAP=1 out/calc -Z unstable-options --format junit > junit.xml",
        ("tests::good", "bad", "off"),
    ),
    "javac": (
        {"src/test/java/calc/CalcTest.java": JAVA},
        f"javac -cp '{JARS}/*' -proc:none -d out src/test/java/calc/*.java && "
        f'java -cp "out:$(ls {JARS}/junit-[jp]*.jar {JARS}/o[p]en*.jar {JARS}/picocli.jar '
        f"{JARS}/univocity*.jar | tr '\\n' :)\" org.junit.platform.console.ConsoleLauncher "
        "-e junit-jupiter -p calc --reports-dir out; cp out/TEST-junit-jupiter.xml junit.xml",
        ("Inner::good", "bad", "off"),
    ),
}


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_real_run_decides_through_the_links_file(runner, project, cli, request):
    files, command, tests = RUNNERS[runner]
    root = project("- [ ] 1.1 Work", spec=spec_of(*["It SHALL work."] * 3))
    path = os.environ["PATH"]
    if runner == "vitest":
        (root / "node_modules").symlink_to(request.getfixturevalue("node_modules"))
        path = f"{root / 'node_modules/.bin'}{os.pathsep}{path}"
    elif runner != "pytest" and not shutil.which(runner):
        pytest.skip(f"needs {runner}")
    elif runner == "javac" and not Path(JARS, "junit-platform-console.jar").exists():
        pytest.skip("needs Debian's junit5")
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    (root / "out").mkdir()
    for number, test in enumerate(tests, 1):
        assert cli("link", f"Rule {number}", test).code == 0
    env = {**os.environ, "PATH": path, "GOFLAGS": "-vet=off", "GOPROXY": "off", "CGO_ENABLED": "0"}
    subprocess.run(["sh", "-c", command], cwd=root, env=env, timeout=180, check=False)
    found = cli("check", "--lax", "--format", "json", "--junit", "junit.xml").json["requirements"]
    assert [each["verdict"] for each in found] == ["holds", "violated", "needs-test"]
