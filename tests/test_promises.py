"""A break of the public API, the commands, the pytest plugin or the JSON Schemas fails here.

An addition does not.
"""

import argparse

import pytest

from promises.surface import SURFACES, arguments, broken, constraints, describe, promised


@pytest.mark.parametrize("surface", SURFACES)
def test_every_promise_is_kept(surface):
    promises = promised(surface)
    assert promises
    lost = broken(promises, set(SURFACES[surface]()))
    assert not lost, "Restore these. If the break is meant, run `python tests/promises/update.py`."


@pytest.mark.parametrize(
    ("new", "breaks"),
    [
        (lambda a, b=1, c=2, *, d=3: None, False),
        (lambda a=0, b=1: None, False),
        (lambda a: None, True),
        (lambda a, b: None, True),
        (lambda a, c=1: None, True),
        (lambda a, c=2, b=1: None, True),
        (lambda a, *, b=1: None, True),
        (lambda a, b=1, *, c: None, True),
    ],
)
def test_a_break_of_a_signature_is_told_from_an_addition(new, breaks):
    assert bool(broken(describe("f", lambda a, b=1: None), set(describe("f", new)))) == breaks


def test_a_break_of_a_flag_is_told_from_an_addition():
    def facts(flag="--format", choices="ab", **options):
        parser = argparse.ArgumentParser()
        parser.add_argument(flag, choices=choices, **options)
        return set(arguments("command", parser))

    assert not broken(facts(), facts(choices="abc", nargs="+"))
    for new in (facts("--form"), facts(choices="a"), facts(required=True), facts(default="a")):
        assert broken(facts(), new)
    assert broken(facts(default=1), facts(default=2))
    assert broken(facts(default=0), facts())


def test_a_lost_marker_is_a_break(monkeypatch):
    monkeypatch.setattr("pytest_veriplan._MARKERS", ["requirement(id): without scenarios"])
    lost = broken(promised("pytest"), set(SURFACES["pytest"]()))
    assert lost == ["markers requirement takes scenario=None", "markers veriplan"]


def test_a_break_of_a_schema_is_told_from_an_addition():
    def facts(**properties):
        return set(constraints("schema", {"properties": properties}))

    old = facts(title={"type": "string", "description": "Old words."})
    assert not broken(old, facts(title={"type": "string"}, line={"type": "integer"}))
    assert broken(old, facts(title={"type": "integer"}))
    assert broken(old, facts())
