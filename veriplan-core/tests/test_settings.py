"""A setting is read as it was meant, or refused. None is dropped."""

from types import ModuleType

import pytest

import veriplan
from support import codes, verdicts

TASKS = "## 1. Work\n- [ ] 1.1 Unfreeze (sets: frozen=false)\n- [ ] 1.2 Ship\n"
ORDER = "T1.1 SHALL complete BEFORE T1.2."
PROJECT, CHANGE = "openspec/veriplan.yaml", "openspec/changes/demo/veriplan.yaml"


def invariant(formula):
    return f"The plan SHALL keep this invariant:\n\n```invariant\n{formula}\n```"


@pytest.fixture
def write(project):
    def files(texts, rule=ORDER, tasks=TASKS):
        root = project(tasks, rule)
        for name, text in texts.items():
            (root / name).write_text(text, encoding="utf-8")
        return root

    return files


@pytest.mark.parametrize(
    ("text", "key", "value"),
    [
        ("profile: Lax", "profile", "lax"),
        ("Profile: ' MODERATE'", "profile", "moderate"),
        ("max-states: '5000'", "max_states", 5000),
        ("maxStates: 1_000", "max_states", 1000),
        ("max_states: 2,000,000", "max_states", 2_000_000),
        ("max_states: 010", "max_states", 10),
        ('timeout: "2.5"', "timeout", 2.5),
        ("require tests: yes", "require_tests", True),
        ("require_tests: 'True'", "require_tests", True),
        ("require_tests: 'false'", "require_tests", False),
        ("disable: spin, prose", "disable", ("spin", "prose")),
        ("severity: {unnamed-task: off}", "severity", {"unnamed-task": "off"}),
        ("severity: {unnamed-task: Blocker}", "severity", {"unnamed-task": "blocker"}),
        ("Prose: {Max_Words: '9'}", "sections", {"prose": {"max-words": 9}}),
    ],
)
def test_a_setting_is_read_as_typed(write, text, key, value):
    assert getattr(veriplan.Project(write({PROJECT: text})).settings, key) == value


@pytest.mark.parametrize(
    ("file", "text", "line", "advice"),
    [
        (CHANGE, "states:\n  frozen: true", 1, "Did you mean `state`?"),
        (CHANGE, "initial_state:\n  frozen: true", 1, "Did you mean `state`?"),
        (CHANGE, "variables:\n  frozen: true", 1, "Did you mean `state`?"),
        (CHANGE, "state:\nfrozen: true", 2, "`frozen` is not a setting"),
        (CHANGE, "state: {}\nrequire_tests: true", 2, f"Move it to {PROJECT}"),
        (CHANGE, "prose:\n  max-words: 9", 1, f"Move it to {PROJECT}"),
        (CHANGE, "tool: [docker]", 1, "Did you mean `tools`?"),
        (CHANGE, "tools:\n- name: a\n  succes: 9%", 3, "`succes` is not a setting of a tool"),
        (CHANGE, "state:\n  frozen: true\n  frozen: false", 3, "set twice"),
        (PROJECT, "state:\n  frozen: true", 1, "in a change's folder"),
        (PROJECT, "states:\n  frozen: true", 1, "in a change's folder"),
        (PROJECT, "porse:\n  max-words: 9", 1, "Did you mean `prose`?"),
        (PROJECT, "prose:\n  allow: []\n  max-word: 9", 3, "Did you mean `max-words`?"),
        (PROJECT, "prose:\n  require_tests: true", 2, "Move it to the top level"),
        (PROJECT, "veriplan:\n  require_tests: true", 1, "unindent"),
        (PROJECT, "spin:\n  timeout: 60", 1, "`spin` is not a setting"),
        (PROJECT, "max_states: 5\nmax-states: 6", 2, "set twice"),
        (PROJECT, "severity:\n  draft: off\n  change-overlab: blocker", 3, "`change-overlap`?"),
        (PROJECT, "timeout: 1,5", 1, "a number of seconds"),
    ],
)
def test_a_key_that_nothing_reads_is_refused(write, cli, file, text, line, advice):
    write({file: text})
    ran = cli("check")
    said = " ".join((ran.out + ran.err).split())
    assert ran.code == 2
    assert f"veriplan.yaml:{line}" in said
    assert advice in said


@pytest.mark.parametrize("file", [PROJECT, CHANGE])
@pytest.mark.parametrize(
    "command",
    [
        "coverage",
        "simulate",
        "optimize",
        "export -o out",
        "consistency",
        "next",
        "audit",
        "prompt",
        "scaffold",
        "visualize",
        "diff demo demo",
    ],
)
def test_every_command_refuses_it(write, cli, command, file):
    write({file: "states:\n  frozen: true\n"})
    ran = cli(*command.split())
    assert ran.code == 2
    assert "`states` is not a setting" in ran.out + ran.err


@pytest.mark.parametrize(
    ("names", "code"),
    [
        (["openspec/veriplan.yml", "openspec/changes/demo/veriplan.yml"], 0),
        (["veriplan.json", "openspec/veriplan.yaml.bak", "openspec/veriplan.md"], 0),
        ([PROJECT, "openspec/veriplan.yml"], 2),
        ([CHANGE, "openspec/changes/demo/veriplan.yml"], 2),
        (["veriplan.yaml"], 2),
        ([".veriplan.yml"], 2),
        (["openspec/verplan.yaml"], 2),
        (["openspec/veriplan.toml"], 2),
        (["openspec/veriplan.yaml.txt"], 2),
        (["openspec/changes/veriplan.yaml"], 2),
        (["openspec/changes/demo/.veriplan.yaml"], 2),
        (["openspec/changes/demo/specs/veriplan.yaml"], 2),
    ],
)
def test_a_file_that_is_not_read_is_refused(write, cli, names, code):
    write(dict.fromkeys(names, "# nothing yet\n"))
    ran = cli("check")
    assert ran.code == code
    assert ("does not read settings" in ran.out + ran.err) == bool(code)


@pytest.mark.parametrize("name", [CHANGE, CHANGE.replace(".yaml", ".yml")])
@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("state: {frozen: true}", "violated"),
        ("State: {frozen: 'true'}", "violated"),
        ("state: {frozen: yes}", "violated"),
        ("state: {frozen: 'false'}", "holds"),
        ("state: {frozen: no}", "holds"),
    ],
)
def test_a_first_value_is_read_as_typed(write, name, text, verdict):
    root = write({name: text}, invariant("active(T1.2) -> !frozen"))
    assert verdicts(veriplan.check(root)) == [verdict]


@pytest.mark.parametrize(
    ("value", "formula", "verdict"),
    [
        ("off", "mode == off", "holds"),
        ("'on'", "mode != on", "violated"),
        ("'2'", "mode >= 2", "holds"),
        ("010", "mode < 10", "violated"),
    ],
)
def test_a_first_value_has_the_kind_that_the_plan_gives_it(write, value, formula, verdict):
    root = write({CHANGE: f"state: {{mode: {value}}}"}, invariant(f"active(T1.2) -> {formula}"))
    assert verdicts(veriplan.check(root)) == [verdict]


@pytest.mark.parametrize("file", [PROJECT, CHANGE])
def test_a_section_for_an_absent_plugin_is_a_warning(write, file):
    report = veriplan.check(write({file: "# Ours\nlicences:\n  allow: [MIT]\n"}))
    (found,) = (each for each in report.findings if each.code == "unknown-section")
    assert (report.exit_code, str(found.location)) == (0, f"{file}:2")


@pytest.mark.parametrize("name", ["profiler", "veriplan_profiler"])
def test_a_plugin_that_declares_nothing_gets_its_section(write, name):
    seen, plugin = [], ModuleType(name)
    plugin.veriplan_check = veriplan.hookimpl(lambda settings: seen.append(settings.sections))
    root = write({PROJECT: "profiler:\n  Deep: no\n"})
    assert "unknown-section" not in codes(veriplan.check(root, plugins=[plugin]))
    assert seen == [{"profiler": {"Deep": False}}]
    with pytest.raises(veriplan.InputError, match="Did you mean `profile`"):
        veriplan.check(root)


def test_a_disabled_plugins_section_may_stay(write):
    texts = {PROJECT: "disable: [prose, sim]\nprose: {max-words: 9}", CHANGE: "tools: [docker]"}
    assert codes(veriplan.check(write(texts))) == []
