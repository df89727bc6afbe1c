"""Only a clean pass counts, and pytest's JUnit file says the same as the run."""

import pytest

import veriplan
from support import verdicts

BEHAVIOUR = "The API SHALL return JSON."
HAS_SUBTESTS = pytest.version_tuple >= (9,)
LINK = "@pytest.mark.requirement('Rule {}')\n"
GOOD = "def test_good_{}(): assert pytest\n"
CASE = "class Test(unittest.TestCase):\n  "

# A test; whether one that passes is linked beside it; the verdict; some words of the reason.
SUITE = [
    ("def test(): assert pytest", False, "holds", "passed"),
    ("def test(): pass", False, "needs-test", "checked nothing"),
    ("def test(): pass", True, "holds", "checked nothing"),
    ("def test(checking): pass", False, "needs-test", "checked nothing"),
    (f"{CASE}def setUp(self): assert self\n  def test(self): pass", False, "needs-test", "nothing"),
    (f"{CASE}def test(self): self.assertIn('a', __name__ + 'a')", False, "holds", "passed"),
    ("@pytest.mark.skip\ndef test(): assert not pytest", True, "needs-test", "always skipped"),
    ("@pytest.mark.skipif(True, reason='x')\ndef test(): pass", True, "needs-test", "always"),
    ("def test(): pytest.skip('later')", True, "needs-test", "always skipped"),
    (f"{CASE}@unittest.skip('x')\n  def test(self): pass", True, "needs-test", "always skipped"),
    ("@pytest.mark.skipif(bool(pytest), reason='no db')\ndef test(): pass", True, "holds", "no db"),
    ("def test():\n  if pytest: pytest.skip('no db')", True, "holds", "[skipped-link]"),
    ("def test_slow(): pass", True, "holds", "needs --slow"),
    ("def test(): pytest.skip('not written')", True, "holds", "stub"),
    ("@pytest.mark.xfail\ndef test(): assert not pytest", True, "needs-test", "marked to fail"),
    ("@pytest.mark.xfail\ndef test(): assert pytest", True, "needs-test", "marked to fail"),
    ("@pytest.mark.xfail(False, reason='x')\ndef test(): assert pytest", False, "holds", "passed"),
    ("def test(): pytest.xfail()", True, "needs-test", "marked to fail"),
    ("def test(shared): assert pytest\ndef test_z(): pass", True, "violated", "shared failed in"),
    ("def test(server): assert pytest", False, "violated", "server failed in teardown"),
]
SUBTEST = "def test(subtests):\n  assert pytest\n  with subtests.test(): {}"
SUITE += [
    (SUBTEST.format("pass"), False, "holds", "passed"),
    (SUBTEST.format("pytest.skip()"), False, "needs-test", "a subtest"),
    (SUBTEST.format("pytest.xfail()"), True, "needs-test", "marked to fail"),
    (SUBTEST.format("assert not pytest"), True, "violated", "failed"),
] * HAS_SUBTESTS
CONFTEST = """
@pytest.fixture
def checking(): assert pytest
@pytest.fixture(scope="module")
def shared():
    yield
    assert not pytest
@pytest.fixture(scope="session")
def server():
    yield
    assert not pytest
def pytest_collection_modifyitems(items):
    for item in items:
        if item.name == "test_slow": item.add_marker(pytest.mark.skip("needs --slow"))
"""


def through_junit(pytester):
    project = veriplan.Project(pytester.path)
    project.tests.give(project.tests.tracer.read([pytester.path / "junit.xml"]))
    return [each.verdict for each in project.changes[0].report().requirements]


@pytest.mark.parametrize("flags", [(), pytest.param(("-n", "2"), marks=pytest.mark.slow)])
def test_each_way_to_end_gives_one_verdict_by_every_road(write, run, pytester, flags):
    # pytest gives a session fixture's error to a worker's last test, and that may be any.
    conftest = CONFTEST.replace('"session"', '"module"') if flags else CONFTEST
    files = {"conftest.py": conftest, "test_zz.py": ""}
    for number, (test, beside, _, _) in enumerate(SUITE, 1):
        files[f"test_{number:02}.py"] = f"import unittest\n{LINK.format(number)}{test}\n"
        files["test_zz.py"] += (LINK + GOOD).format(number, number) * beside
    write(*[BEHAVIOUR] * len(SUITE), files=files)
    expected = [verdict for _, _, verdict, _ in SUITE]

    result = run(*flags)
    cases = [result.cases[f"Rule {number}"] for number in range(1, len(SUITE) + 1)]
    assert [dict(case.properties)["verdict"] for case in cases] == expected
    for case, (test, _, _, words) in zip(cases, SUITE, strict=True):
        assert words in f"{case.text} {case.properties}", test
    if not flags:
        assert through_junit(pytester) == expected
        assert "error" not in [case.outcome for case in cases]
        run(on=False)
        assert through_junit(pytester) == expected


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        ("pytest.importorskip('no_such_module')", "holds"),
        ("pytest.skip('later', allow_module_level=True)", "needs-test"),
    ],
)
def test_a_file_that_skips_itself_keeps_its_links(write, run, pytester, line, verdict):
    test = (LINK + GOOD).format(1, 1)
    write(BEHAVIOUR, files={"test_a.py": test, "test_b.py": f"{line}\n{test}"})
    properties = run().cases["Rule 1"].properties
    assert ("verdict", verdict) in properties
    assert any(name == "test" and value.startswith("test_b.py: ") for name, value in properties)
    run(on=False)
    assert through_junit(pytester) == [verdict]


PARTS = f"""{LINK.format(1)}@pytest.mark.parametrize("part", ["a", "ü::b"])
def test_part(part): assert part
"""


@pytest.mark.parametrize(
    "flags",
    [
        ("-k", "not xfc"),
        ("test_a.py::test_part[a]",),
        ("-x",),
        pytest.param(("-n", "1", "-k", "not xfc"), marks=pytest.mark.slow),
    ],
)
def test_the_junit_file_of_a_partial_run_names_what_it_left_out(write, run, pytester, flags):
    write(BEHAVIOUR, files={"test_a.py": PARTS, "test_b.py": "def test(): assert not pytest"})
    if "-x" in flags:
        stop = "    items.insert(1, items.pop())"
        pytester.makeconftest(f"def pytest_collection_modifyitems(items):\n{stop}")
    assert run(*flags, on=False).outcomes["test_part[a]"] == "passed"
    assert through_junit(pytester) == ["needs-test"]


def test_a_left_out_case_keeps_the_link_of_its_comment(write, run, pytester):
    write(BEHAVIOUR, files={"test_a.py": PARTS.replace(LINK.format(1), "# req: Rule 1\n")})
    run(on=False)
    assert through_junit(pytester) == ["holds"]
    run("-k", "xfc", on=False)
    assert through_junit(pytester) == ["needs-test"]


def test_the_junit_files_of_a_split_run_add_up(write, run, pytester):
    write(BEHAVIOUR, files={"test_a.py": PARTS})
    files = [pytester.path / f"part{number}.xml" for number in (1, 2)]
    for file, words in zip(files, ("xfc", "not xfc"), strict=True):
        run("-k", words, "--junit-prefix=job", on=False)
        (pytester.path / "junit.xml").rename(file)
    assert verdicts(veriplan.check(pytester.path, junit=files)) == ["holds"]
    files[0].write_text(files[0].read_text().replace('value="[', 'value="'))
    with pytest.raises(veriplan.InputError, match="left-out"):
        veriplan.check(pytester.path, junit=files)


def test_a_smoke_test_needs_a_reason_and_is_counted(write, run, pytester):
    test = "@pytest.mark.requirement('Rule {0}', smoke={1!r})\ndef test_{0}(): pass\n"
    write(
        BEHAVIOUR, BEHAVIOUR, files={"test_a.py": test.format(1, "it starts") + test.format(2, "")}
    )
    result = run()
    assert [result.outcomes[it] for it in ("Rule 1", "Rule 2")] == ["passed", "skipped"]
    assert "cannot be read" in result.cases["test_2"].text
    assert "smoke test: it starts" in dict(result.cases["Rule 1"].properties)["test"]
    result.stdout.fnmatch_lines(["*holds: 1 (1 tested, 1 smoke waiver)*"])
    run(on=False)
    assert through_junit(pytester) == ["holds", "needs-test"]


@pytest.mark.slow
@pytest.mark.parametrize("test", ["def test(): os._exit(1)", "def test(fatal): pass"])
def test_a_crashed_worker_fails_the_requirement_in_the_junit_file(write, run, pytester, test):
    text = f"import os\n@pytest.fixture\ndef fatal(): os._exit(1)\n{LINK.format(1)}{test}\n"
    write(BEHAVIOUR, files={"test_a.py": text + (LINK + GOOD).format(1, 1)})
    assert "its worker crashed" in run("-n", "1").cases["Rule 1"].text
    run("-n", "1", on=False)
    assert through_junit(pytester) == ["violated"]
