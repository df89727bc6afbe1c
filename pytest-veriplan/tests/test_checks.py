"""Whether a test made a real check."""

import asyncio
import importlib.util
import inspect
import sys
from contextlib import closing
from textwrap import indent

import pytest

from pytest_veriplan.checks import Checks

APP = """
def double(x):
    assert x >= 0
    return 2 * x
def rows(): return [1, 2]
def call(function): return function()
"""
HELPERS = """
def verify(x): assert x == 2
def assert_fine(x): pass
def assert_two(x): verify(x)
class Page:
    def assert_open(self): pass
    def assert_shut(self): assert self is not None
"""
TEST = """
import contextlib, threading, unittest, warnings
from unittest import mock
import pytest
case = unittest.TestCase()
def test():
{}
"""
CHECKS = [
    "assert app.double(1) == 2",
    "assert (\n    app.double(1)\n    == 2\n), 'why'",
    "for row in app.rows():\n    assert row",
    "if app.rows():\n    assert (\n        1 in app.rows()\n    )",
    "with pytest.raises(AssertionError):\n    app.double(-1)",
    "pytest.raises(AssertionError, app.double, -1)",
    "expected = pytest.raises(TypeError)\nwith expected:\n    app.double(None)",
    "with pytest.warns(UserWarning):\n    warnings.warn('x')",
    "with case.assertRaises(TypeError):\n    app.double(None)",
    "if app.double(1) != 2:\n    pytest.fail('no')",
    "if app.double(1) != 2:\n    raise AssertionError",
    "try:\n    app.double(1)\nexcept ValueError:\n    pytest.fail('no')",
    "try:\n    app.double(None)\n    assert False\nexcept TypeError:\n    pass",
    "try:\n    assert app.rows()\nexcept Exception:\n    raise",
    "case.assertEqual(app.double(1), 2)",
    "spy = mock.Mock()\napp.call(spy)\nspy.assert_called_once_with()",
    "expect = mock.Mock()\nexpect(app.rows()).to_have_count(2)",
    "helpers.verify(app.double(1))",
    "for _ in app.rows():\n    helpers.assert_two(2)",
    "page = helpers.Page()\npage.assert_shut()",
    "def inner():\n    assert app.rows()\napp.call(inner)",
    "ran = False\ndef note():\n    nonlocal ran\n    ran = True\napp.call(note)\nassert ran",
    "seen = []\napp.call(lambda: seen.append(1))\nassert seen",
    "assert app.rows() == app.rows()",
    "assert [*app.rows()]",
    "case.assertRaises(TypeError, app.double, None)",
    "case.assertRaisesRegex(TypeError, 'support', app.double, None)",
    "try:\n    app.double(None)\nexcept TypeError:\n    return\nraise AssertionError",
    "for _ in range(3):\n    if app.rows():\n        return\npytest.fail('never came')",
    "if app.double(1) != 2: pytest.fail('no')",
]
NO_CHECKS = [
    "pass",
    "app.double(1)",
    "assert True",
    "assert 1 + 1 == 2, app.rows()",
    "assert len('ab') == 2 and not None",
    "assert app.rows() or True",
    "x = app.rows()\nassert x == x",
    "ok = True\nassert ok",
    "case.assertTrue(True, app.rows())",
    "case.assertEqual(1, 1)",
    "pytest.raises(TypeError)",
    "case.assertRaises(TypeError)",
    "case.assertRaisesRegex(TypeError, 'support')",
    "assert [app.double(1) == 3]",
    "assert {app.double(1): 3}",
    "case.assertTrue((app.double(1) == 3, 'why'))",
    "if not app.rows(): assert app.rows()",
    "for row in app.rows()[:0]: assert row",
    "if True:\n    return\npytest.fail('not written')",
    "for row in app.rows()[:0]:\n    assert row",
    "if not app.rows():\n    assert app.rows()",
    "if False: assert app.rows()",
    "if app.rows():\n    return\nassert app.rows()",
    "def inner(): assert app.rows()",
    "try:\n    assert not app.rows()\nexcept AssertionError:\n    pass",
    "try:\n    assert app.rows()\nexcept NotImplementedError:\n    pass",
    "try:\n    helpers.verify(3)\nexcept Exception:\n    pass",
    "with contextlib.suppress(AssertionError):\n    assert not app.rows()",
    "expected = contextlib.nullcontext()\nwith expected:\n    app.double(1)",
    "helpers.assert_fine(app.double(1))",
    "page = helpers.Page()\npage.assert_open()",
    "thread = threading.Thread(target=helpers.verify, args=[2])\nthread.start()\nthread.join()",
    "async def inner():\n    assert app.rows()\ninner().close()",
]


@pytest.fixture
def load(tmp_path):
    def module(name, text, **names):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        spec = importlib.util.spec_from_file_location(path.stem, path)
        loaded = importlib.util.module_from_spec(spec)
        vars(loaded).update(names)
        spec.loader.exec_module(loaded)
        return loaded

    names = {"app": module("app.py", APP), "helpers": module("tests/helpers.py", HELPERS)}
    return lambda body, text=TEST: module("test_it.py", text.format(indent(body, "    ")), **names)


@pytest.fixture
def checks(tmp_path):
    with closing(Checks(tmp_path)) as opened:
        yield opened


def checked(checks, test):
    with checks.watch(test) as watch:
        result = test()
        if inspect.iscoroutine(result):
            asyncio.run(result)
    return watch.checked


@pytest.mark.parametrize("body", [*CHECKS, *NO_CHECKS])
def test_what_counts_as_a_check(load, checks, body):
    test = load(body).test
    assert [checked(checks, test), checked(checks, test)] == [body in CHECKS] * 2


@pytest.mark.parametrize(("rows", "expected"), [("app.rows()", True), ("[]", False)])
def test_a_coroutine_is_followed(load, checks, rows, expected):
    body = f"await asyncio.sleep(0)\nfor row in {rows}:\n    assert row"
    assert checked(checks, load(body, "import asyncio\nasync def test():\n{}").test) is expected


def test_a_decorator_that_never_calls_the_test_leaves_it_unchecked(load, checks):
    text = "import functools\ndef off(f): return functools.wraps(f)(lambda: None)\n@off\n"
    assert checked(checks, load("assert app.rows()", text + "def test():\n{}").test) is False


def test_a_string_at_the_margin_does_not_end_a_function(load, checks):
    module = load("", "class A:\n    def test(self):\n        assert app.rows(), '''\nwhy\n'''\n")
    assert checked(checks, module.A().test) is True


def test_a_test_without_source_cannot_be_seen(checks):
    names = {}
    exec("def test(): pass", names)
    assert checked(checks, names["test"]) is None


def test_a_test_that_must_check_is_not_traced(load, checks):
    test = load("helpers.assert_two(2 if sys.gettrace() is tracer else 0)").test
    test.__globals__.update(sys=sys, tracer=sys.gettrace())
    assert checked(checks, test) is True


def test_tests_that_are_not_watched_are_not_read(load, checks, monkeypatch):
    module = load("for row in app.rows():\n    assert row", TEST + "def other(): assert app.rows()")
    assert checked(checks, module.test) is True
    read = []
    monkeypatch.setattr("pytest_veriplan.checks.body_of", read.append)
    module.other()
    assert read == []


def test_an_assert_that_python_drops_is_no_check(write, run, monkeypatch):
    tests = """import helpers
@pytest.mark.requirement("Rule 1")
def test_dropped(): helpers.same(1, 2)
@pytest.mark.requirement("Rule 2")
def test_rewritten(tmp_path): assert tmp_path.exists()
"""
    files = {"test_it.py": tests, "helpers.py": "def same(a, b): assert a == b"}
    write("It SHALL add.", "It SHALL save.", files=files)
    monkeypatch.setenv("PYTHONOPTIMIZE", "1")
    outcomes = run("--assert=rewrite", "-Wignore", apart=True).outcomes
    assert (outcomes["Rule 1"], outcomes["Rule 2"]) == ("skipped", "passed")


def test_another_tracer_hears_every_line_and_is_put_back(load, checks):
    test = load("for row in app.rows():\n    assert row\napp.double(1)").test

    def heard(run):
        lines, before = [], sys.gettrace()

        def tracer(frame, event, _):
            if frame.f_code.co_name in ("test", "rows", "double"):
                lines.append((event, frame.f_lineno))
            return tracer

        sys.settrace(tracer)
        try:
            run()
            assert sys.gettrace() is tracer
        finally:
            sys.settrace(before)
        return lines

    assert heard(lambda: checked(checks, test)) == heard(test) != []


@pytest.mark.parametrize(
    ("body", "caught"),
    [
        ("assert app.double(1) == 3", True),
        ("helpers.verify(3)", True),
        ("case.assertEqual(app.double(1), 3)", True),
        ("with pytest.raises(TypeError):\n    app.double(1)", True),
        ("if app.rows():\n    case.fail()", True),
        ("assert app.double(-1) == 2", False),
        ("assert app.double(None) == 2", False),
        ("app.nothing", False),
    ],
)
def test_a_failed_check_is_told_from_a_crash(load, checks, body, caught):
    with pytest.raises((Exception, pytest.fail.Exception)) as error:
        load(body).test()
    assert checks.failed(error.value) is caught
