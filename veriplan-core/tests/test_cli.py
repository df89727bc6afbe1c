"""The flags, variables and exit codes of `veriplan check`."""

import io
import json
import os
import subprocess
import sys

import pytest

import veriplan
from support import spec_of

TASKS = "## 1. Work\n- [ ] 1.1 Build\n- [ ] 1.2 Ship\n"
HOLDS = "T1.1 SHALL complete BEFORE T1.2."
BROKEN = "T1.2 SHALL complete BEFORE T1.1."
UNKNOWN = "T1.1 SHALL complete BEFORE T9.9."
BEHAVIOUR = "The API SHALL return JSON."
JSON = ("check", "--format", "json")


@pytest.mark.parametrize(
    ("rules", "flags", "code", "hook_code", "headline"),
    [
        ([HOLDS], [], 0, 0, "✓ VALID"),
        ([BROKEN], [], 1, 1, "✗ INVALID"),
        ([BROKEN.replace("SHALL", "SHOULD"), HOLDS], [], 0, 0, "✓ VALID"),
        ([UNKNOWN], [], 2, 1, "✗ BLOCKED"),
        ([UNKNOWN, BROKEN], [], 2, 1, "✗ INVALID"),
        ([BEHAVIOUR], [], 2, 1, "✗ BLOCKED"),
        ([BEHAVIOUR], ["--moderate"], 0, 0, "nothing to model-check"),
        ([BEHAVIOUR], ["--lax", "--require-tests"], 1, 1, "TESTS REQUIRED"),
        ([HOLDS], ["--require-tests"], 0, 0, "✓ VALID"),
        ([HOLDS], ["--checker", "absent"], 2, 0, "UNDECIDED"),
        ([BROKEN], ["--checker", "absent"], 1, 1, "✗ INVALID"),
        ([BROKEN], ["--phase", "convertibility"], 0, 0, "stopped after convertibility"),
        ([UNKNOWN], ["--phase", "convertibility"], 0, 0, "stopped after convertibility"),
        ([UNKNOWN], ["--phase", "grounding"], 2, 1, "✗ BLOCKED"),
        ([HOLDS], ["--phase", "grounding"], 0, 0, "stopped after grounding"),
        ([BROKEN], ["--phase", "model-check"], 1, 1, "✗ INVALID"),
    ],
)
@pytest.mark.requirement("command-line::Exit codes")
def test_exit_codes(cli, project, monkeypatch, rules, flags, code, hook_code, headline):
    project(TASKS, *rules)
    ran = cli("check", *flags)
    assert ran.code == code
    assert ran.out.splitlines()[0].endswith(headline)
    hook = cli("check", "--pre-commit", *flags)
    assert hook.code == hook_code
    assert ("warning" in hook.err) == (code != 0 and hook_code == 0)
    monkeypatch.setenv("PRE_COMMIT", "1")
    assert cli("check", *flags).code == hook_code


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--bogus"], "--bogus"),
        (["--strict", "--lax"], "not allowed with"),
        (["--phase", "late"], "late"),
        (["--format", "xml"], "no format `xml`"),
        (["dmeo"], "no change `dmeo`"),
        (["--change", "other"], "no change `other`"),
        (["--stdin", "demo"], "takes no target"),
    ],
)
def test_bad_usage(cli, project, flags, message):
    project(TASKS, HOLDS)
    ran = cli("check", *flags)
    assert (ran.code, ran.out) == (2, "")
    assert message in ran.err
    assert cli("check", "--pre-commit", *flags).code == 1


def test_a_shortened_flag_is_refused(cli, project):
    project(TASKS, HOLDS)
    assert cli("check", "--la").code == 2


def test_no_project(cli):
    ran = cli("check")
    assert ran.code == 2
    assert "no OpenSpec project" in ran.err


@pytest.mark.parametrize(
    "target",
    [
        ["good"],
        ["--change", "good"],
        [".", "--change", "good"],
        ["openspec/changes/good"],
        ["openspec/changes/good/tasks.md", "openspec/changes/good/specs/core/spec.md"],
    ],
)
def test_a_target_picks_one_change(cli, project, target):
    project(TASKS, HOLDS, name="good")
    project(TASKS, BROKEN, name="bad")
    ran = cli(*JSON, *target)
    assert (ran.code, ran.json["plan_name"]) == (0, "good")


def test_several_changes_give_the_highest_code(cli, project, monkeypatch):
    project(TASKS, HOLDS, name="good")
    monkeypatch.chdir(project(TASKS, BROKEN, name="bad") / "openspec/changes/good")
    assert cli("check").code == 1
    project(b"\x00\xff\x00", HOLDS, name="binary")
    ran = cli("check")
    assert ran.code == 2
    assert "good — ✓ VALID" in ran.out


def test_stdin(cli, monkeypatch):
    for rule, code in ((HOLDS, 0), (BROKEN, 1)):
        text = f"{TASKS}\n{spec_of(rule)}".encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text)))
        assert cli("check", "--stdin").code == code


def test_verbose_lists_tasks_requirements_categories_and_grounding(cli, project):
    project(TASKS, HOLDS)
    for word in ("T1.1 Build", "sequential", "FullyGrounded", "Assumed"):
        assert word in cli("check", "-v").out
        assert word not in cli("check").out


def test_a_flag_beats_a_variable_which_beats_the_file(cli, project, monkeypatch):
    config = project(TASKS, HOLDS) / "openspec/veriplan.yaml"
    assert cli(*JSON).json["profile"] == "strict"
    config.write_text("profile: lax\nchecker: from-file")
    assert cli(*JSON).json["profile"] == "lax"
    assert cli(*JSON, "--moderate").json["profile"] == "moderate"
    assert "`from-file`" in cli("check").out
    monkeypatch.setenv("VERIPLAN_CHECKER", "from-variable")
    assert "`from-variable`" in cli("check").out
    ran = cli(*JSON, "--checker", "spin-rs")
    assert (ran.code, ran.json["backend"]) == (0, "bfs")


def test_the_budget_of_states(cli, project, monkeypatch):
    (project(TASKS, HOLDS) / "openspec/veriplan.yaml").write_text("max_states: 1\nchecker: bfs")
    ran = cli("check")
    assert ran.code == 2
    assert "~ core::Rule 1" in ran.out
    assert cli("check", "--pre-commit").code == 0
    monkeypatch.setenv("VERIPLAN_MAX_STATES", "1000")
    assert cli("check").code == 0
    monkeypatch.setenv("VERIPLAN_MAX_STATES", "lots")
    assert "VERIPLAN_MAX_STATES cannot be 'lots'" in cli("check").err


@pytest.mark.parametrize("config", ["profile: loose", "profil: lax", "timeout: -1", "[broken"])
def test_bad_settings_name_their_file(cli, project, config):
    (project(TASKS, HOLDS) / "openspec/veriplan.yaml").write_text(config)
    ran = cli("check")
    assert ran.code == 2
    assert "openspec/veriplan.yaml:" in ran.err


def test_skip_works_only_in_pre_commit_mode(cli, project, monkeypatch):
    project(TASKS, BROKEN)
    monkeypatch.setenv("VERIPLAN_SKIP", "1")
    assert cli("check").code == 1
    ran = cli("check", "--pre-commit")
    assert ran.code == 0
    assert "nothing was checked" in ran.err


def test_colour_needs_a_terminal_and_no_no_color(cli, project, monkeypatch):
    project(TASKS.replace("Build", "\x1b[2JBuild"), BROKEN)
    monkeypatch.setenv("TERM", "xterm")
    assert "\x1b" not in cli("check", "-v").out
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "\x1b[31m" in cli("check").out
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in cli("check").out


def test_results_are_saved_with_a_hash_of_the_input(cli, project, tmp_path):
    def saved(rule):
        project(TASKS, rule)
        cli("check")
        stored = json.loads((tmp_path / ".veriplan/results.json").read_text())
        assert stored["format_version"] == 1
        return stored["changes"]["openspec/changes/demo"]

    good, bad = saved(HOLDS), saved(BROKEN)
    assert (good["valid"], bad["valid"]) == (True, False)
    assert good["input_hash"] != bad["input_hash"]
    assert saved(HOLDS) == good
    assert (tmp_path / ".veriplan/.gitignore").read_text() == "*\n"


def test_a_project_that_cannot_be_written_to_still_checks(cli, project):
    (project(TASKS, HOLDS) / ".veriplan").write_text("in the way")
    assert cli("check").code == 0


def module(*arguments, seed="0", **options):
    env = {**os.environ, "PYTHONHASHSEED": seed}
    command = [sys.executable, "-m", "veriplan", *arguments]
    return subprocess.run(command, env=env, check=False, **options)


def test_version():
    done = module("--version", capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, f"veriplan {veriplan.__version__}\n")


def test_the_same_input_gives_the_same_bytes(project):
    root = project(TASKS, HOLDS, BROKEN, UNKNOWN, BEHAVIOUR, "T1.1, T1.2 SHALL run CONCURRENTLY.")
    first, second = (module(*JSON, seed=seed, cwd=root, capture_output=True) for seed in "12")
    assert first.stdout == second.stdout
    assert json.loads(first.stdout)["valid"] is False


@pytest.mark.requirement("command-line::Repeatable output")
def test_verdicts_warnings_and_the_chosen_fix_repeat_here_and_in_a_new_process(project, cli):
    rules = "T1.1 SHALL ALWAYS run.", "T1.1 SHALL run CONCURRENTLY WITH T1.2."
    loop = "".join(f"- [ ] 2.{n} Run the tests\n" for n in range(1, 5))
    root = project(f"{TASKS}## 2. Test\n{loop}", *rules, UNKNOWN, BEHAVIOUR)
    ran = cli(*JSON)
    verdicts = [each["verdict"] for each in ran.json["requirements"]]
    assert verdicts == ["holds", "violated", "unchecked", "needs-test"]
    assert "add [concurrent] to the heading of phase 1" in ran.out
    assert "repeated-step" in [each["code"] for each in ran.json["findings"]]
    assert cli(*JSON) == ran
    assert module(*JSON, seed="1", cwd=root, capture_output=True).stdout.decode() == ran.out


def test_a_closed_pipe_gets_one_message(project):
    reader, writer = os.pipe()
    os.close(reader)
    done = module("check", cwd=project(TASKS, HOLDS), stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)


def test_an_unknown_flag_points_to_the_commands_own_help(cli):
    ran = cli("coverage", "--lax")
    assert (ran.code, "See `veriplan coverage --help`." in ran.err) == (2, True)


def test_coverage_writes_the_format_of_its_files_suffix(project, cli):
    root = project("- [ ] 1.1 Build\n", "T1.1 SHALL ALWAYS run.")
    assert cli("coverage", "-o", "matrix.json").out == ""
    assert (root / "matrix.json").read_text() == cli("coverage", "--format", "json").out


def test_explaining_a_sentence_on_a_change_adds_no_warning(project, cli):
    project("- [ ] 1.1 Build\n", "T1.1 SHALL ALWAYS run.")
    ran = cli("explain", "T1.1 SHALL be reachable.", "--change", "demo")
    assert (ran.code, "hidden-requirement" in ran.out) == (0, False)


@pytest.mark.parametrize(("flag", "loads_plugins"), [("--version", False), ("--help", True)])
def test_the_version_is_given_before_any_plugin_loads(flag, loads_plugins):
    command = [sys.executable, "-X", "importtime", "-m", "veriplan", flag]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "veriplan" in ran.stdout
    assert ("pluggy" in ran.stderr) == loads_plugins


def test_the_top_level_lists_its_names_and_refuses_others():
    assert {"check", "Finding", "__version__"} <= set(veriplan.__all__) <= set(dir(veriplan))
    assert not hasattr(veriplan, "decode")
