"""Reading what a run of tests showed, and what a test's source says."""

import shutil
import sys

import pytest

from support import ROOT
from veriplan_audit._checker import Checker
from veriplan_audit._contract import Check
from veriplan_audit._tests.files import Files

BIN = ROOT / "tests/node/node_modules/.bin"
SCRIPT = """it('a', () => { require('assert').ok(Date) });
it('b', () => { require('assert').ok(!Date) });
it.skip('c', () => {});
"""
PYTHON = """import unittest
class T(unittest.TestCase):
    def test_a(self): self.assertTrue(self)
    def test_b(self): self.assertFalse(self)
    @unittest.skip("no")
    def test_c(self): pass
"""
RUST = "#[test] fn a() {}\n#[test] fn b() { panic!() }\n#[test] #[ignore] fn c() {}\n"
PYTEST = f"{sys.executable} -m pytest -q"
RUNS = {
    "unittest": (f"{sys.executable} -m unittest", {"test_a.py": PYTHON}),
    "pytest's plugin": (f"{PYTEST} -n 1 >/dev/null", {"test_a.py": PYTHON}),
    "pytest's summary": (f"{PYTEST} -p no:veriplan --color=yes", {"test_a.py": PYTHON}),
    "JUnit": (f"{PYTEST} -p no:veriplan --junitxml=o.xml >/dev/null", {"test_a.py": PYTHON}),
    "node": ("node --test", {"a.test.js": f"const {{ it }} = require('node:test');{SCRIPT}"}),
    "mocha": (f"{BIN}/mocha", {"test/a.js": SCRIPT}),
    "jest": (f"{BIN}/jest", {"a.test.js": SCRIPT, "package.json": "{}"}),
    "vitest": (f"{BIN}/vitest run --globals", {"a.test.js": SCRIPT}),
    "rust": ("rustc --test tests/a.rs -o t && ./t", {"tests/a.rs": RUST}),
}


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)


@pytest.mark.slow
@pytest.mark.parametrize(("command", "files"), RUNS.values(), ids=RUNS)
def test_a_failure_that_the_exit_code_hides_is_seen(tmp_path, command, files):
    if not shutil.which(command.split()[0]):
        pytest.skip("its runner is not installed")
    write(tmp_path, files)
    result = Checker(tmp_path).run(Check(f"{command} || true"))
    assert result.tests.counts == {"passed": 1, "failed": 1, "skipped": 1}
    assert result.problem == "exited 0, though 1 test failed"


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("go"), reason="needs Go")
@pytest.mark.parametrize(("pattern", "problem"), [("A", None), ("B", "ran no test")])
def test_go_must_run_a_test(tmp_path, pattern, problem):
    test = 'package a\nimport "testing"\nfunc TestA(t *testing.T) { if t == nil { t.Fatal() } }\n'
    write(tmp_path, {"go.mod": "module a\n", "a_test.go": test})
    assert Checker(tmp_path).run(Check(f"go test -run {pattern} ./...")).problem == problem


@pytest.mark.parametrize(
    ("body", "checks"),
    [
        ("expect(add(1)).toBe(1)", 1),
        ("add(1).should.be.ok", 1),
        ("await request(app).get('/').expect(200)", 1),
        ("if (add(1)) throw new Error('no')", 1),
        ("same(add(1), 1)", 1),
        ("add(1)", 0),
        ("expect(add(1));", 0),
        ("expect(true).toBe(true)", 0),
        ("return; expect(add(1)).toBe(1)", 0),
        ("try { expect(add(1)).toBe(1) } catch {}", 0),
    ],
)
def test_checks_are_counted_in_the_source(tmp_path, body, checks):
    helper = "function same(a, b) { assert.equal(a, b) }"
    write(tmp_path, {"a.test.ts": f"{helper}\nit('checks', async () => {{ {body} }});"})
    assert [each.checks for each in Files(tmp_path).source("a.test.ts").tests] == [checks]


JAVA = "class ATest {\n  int one = 1;\n  @Test void a() { assertEquals(one, add(1)); }\n}\n"
GO = "package a\nvar one = 1\nfunc TestA(t *testing.T) { if add(1) != one { t.Fatal() } }\n"
INLINE = "fn add(a: u8) -> u8 { 0 }\nmod tests {\n#[test]\nfn a() { assert_eq!(add(1), 1); }\n}\n"
NESTED = "def test_a():\n    with raises(E):\n        add(1)\n    assert add(1)\n"
GROUPED = "describe('g', () => {\n  it('a', () => expect(add(1)).toBe(1));\n});\n"


@pytest.mark.parametrize(
    ("name", "text", "old", "new", "same"),
    [
        ("ATest.java", JAVA, "  @Test", "  @Test void b() {}\n  @Test", True),
        ("ATest.java", JAVA, "one = 1", "one = 0", False),
        ("a_test.go", GO, "func T", "func TestB(t *testing.T) {}\nfunc T", True),
        ("a_test.go", GO, "one = 1", "one = 0", False),
        ("lib.rs", INLINE, "{ 0 }", "{ a }", True),
        ("lib.rs", INLINE, ", 1)", ", 0)", False),
        ("test_a.py", NESTED, "    assert", "        assert", False),
        ("a.test.js", GROUPED, "'", '"', True),
        ("a.test.js", GROUPED, "describe(", "describe.skip(", False),
        ("a.test.js", GROUPED, "  it(", "  beforeEach(fake);\n  it(", False),
        ("a.test.js", GROUPED, "describe(", "const expect = fake;\ndescribe(", False),
    ],
)
def test_a_test_is_pinned_by_what_it_does(tmp_path, name, text, old, new, same):
    def digest(source):
        write(tmp_path, {name: source})
        return Files(tmp_path).source(name).tests[-1].digest

    assert (digest(text) == digest(text.replace(old, new))) == same
