"""A break of the manual's names, the commands, the pytest plugin or the JSON Schemas fails here.

An addition does not.
"""

import argparse
from importlib import import_module
from inspect import signature

import pytest

from promises.surface import RELEASED_PROGRAMS, SURFACES, arguments, broken, constraints, promised
from veriplan import hookspecs


@pytest.mark.parametrize("surface", SURFACES)
def test_every_promise_is_kept(surface):
    promises = promised(surface)
    assert promises
    lost = broken(promises, set(SURFACES[surface]()))
    assert not lost, "Restore these. If the break is meant, run `python tests/promises/update.py`."


NAMES = {
    "veriplan": "AgentFile Attempt Budget Cache Checker Claim Command Finding Grounding InputError "
    "Link Location Outcome Plan Plugins Rule Settings Step Target UnresolvedError check hookimpl "
    "save_links stored_results verifiers",
    "veriplan.cli": "add_target_options chosen_verifiers",
    "veriplan.logic": "Always And Atom Compare Eventually Every FALSE Formula Iff Implies Is Next "
    "Not Or Release Some Status TRUE Until all_of any_of contains",
    "veriplan.model": "GaveUpError Meter Model expand",
    "veriplan.testing": "conformance spec_of verifier_of write_change",
    "veriplan_audit": "Monitor",
}
HOOKS = {
    "parse": "change",
    "check": "plan model settings trial neighbours",
    "rules": "",
    "ground": "plan statement",
    "translate": "model statement grounding",
    "checker": "",
    "prepare": "model claims budget",
    "model_check": "model claim checker budget",
    "review": "model results settings cache",
    "evidence": "change",
    "history": "change",
    "formats": "",
    "report": "report format style",
    "commands": "",
    "agent_files": "",
}


@pytest.mark.parametrize("module", NAMES)
def test_the_names_that_the_manual_showed_stand_where_they_stood(module):
    assert [
        name for name in NAMES[module].split() if not hasattr(import_module(module), name)
    ] == []


@pytest.mark.parametrize("hook", HOOKS)
def test_a_hook_keeps_its_arguments(hook):
    offered = signature(getattr(hookspecs, f"veriplan_{hook}")).parameters
    assert set(HOOKS[hook].split()) <= set(offered)


def test_the_monitor_program_of_the_released_manual(project, monkeypatch, capsys):
    monkeypatch.chdir(project("- [ ] 1.1 A\n- [ ] 1.2 B\n- [ ] 1.3 C", "T1.1 SHALL ALWAYS run."))
    exec(next(block for block in RELEASED_PROGRAMS if "Monitor" in block), {})
    first, *_, last = capsys.readouterr().out.splitlines()
    assert first.startswith("illegal")
    assert last.startswith("core::Rule 1 T1.1 SHALL ALWAYS run.")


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
    assert lost == [
        *(f"markers requirement takes {it}=None" for it in ("scenario", "smoke")),
        "markers veriplan",
    ]


def test_a_break_of_a_schema_is_told_from_an_addition():
    def facts(**properties):
        return set(constraints("schema", {"properties": properties}))

    old = facts(title={"type": "string", "description": "Old words."})
    assert not broken(old, facts(title={"type": "string"}, line={"type": "integer"}))
    assert broken(old, facts(title={"type": "integer"}))
    assert broken(old, facts())
