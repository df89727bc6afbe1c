"""A fix is tried only when it is shown."""

import pickle

import pytest

from veriplan import Fixer, hookimpl
from veriplan_plans.fix import fixer

TASKS = """## 1. Work [concurrent]
- [ ] 1.1 Build (writes: a; takes: 1h)
- [ ] 1.2 Ship (writes: a; takes: 1h)
"""
SHALL, SHOULD = (f"T1.1 {word} complete BEFORE T1.2." for word in ("SHALL", "SHOULD"))


@pytest.fixture
def trials(monkeypatch):
    made, edited = [], fixer.edited

    def counted(plan, edits):
        made.append(edits)
        return edited(plan, edits)

    monkeypatch.setattr(fixer, "edited", counted)
    return made


@pytest.mark.parametrize("sentence", [SHALL, SHOULD])
@pytest.mark.parametrize("command", ["check", "coverage", "optimize", "simulate", "export", "diff"])
def test_only_a_command_that_shows_fixes_tries_them(project, cli, trials, command, sentence):
    root = project(TASKS, sentence)
    (root / "openspec/veriplan.yaml").write_text("profile: lax\nseverity: {violated-should: info}")
    arguments = {"diff": [root, root], "export": ["-o", "plan.json"]}.get(command, [])
    assert cli(command, *arguments).code in (0, 1)
    assert bool(trials) == (command == "check")


def test_the_text_report_tries_only_the_fixes_that_it_prints(project, cli, trials):
    tasks = "".join(f"- [ ] 1.{at + 1} Step {at} (writes: f{at // 2})\n" for at in range(20))
    project(f"## 1. Work [concurrent]\n{tasks}", "T1.1 SHALL ALWAYS run.")
    for flags, printed in (((), 3), (("-v",), 10)):
        trials.clear()
        assert cli("check", "--lax", *flags).out.count("add (after:") == len(trials) == printed


def test_a_fix_is_tried_once(check, trials):
    (result,) = check(TASKS, SHALL).requirements[0].claims
    assert not trials
    assert result.fix is result.fix
    assert len(trials) == 1


def test_a_report_takes_its_fixes_to_another_process(check):
    report = pickle.loads(pickle.dumps(check(TASKS, SHALL)))
    (conflict,) = (each for each in report.findings if each.code == "write-conflict")
    assert conflict.fix == report.requirements[0].claims[0].fix.text == "add (after: 1.1) to T1.2"


@pytest.mark.parametrize("method", ["story", "cause", "fix"])
def test_a_broken_fixer_is_named_and_changes_no_verdict(check, method):
    class Broken:
        @hookimpl
        def veriplan_fixer(self):
            return type("Failing", (Fixer,), {method: lambda *_: 1 / 0})()

    report = check(TASKS, SHALL, plugins=[Broken()])
    (result,) = report.requirements[0].claims
    said = result.fix.text if method == "fix" else report.findings[0].message
    assert result.verdict == "violated"
    assert "`Broken` raised ZeroDivisionError" in said
