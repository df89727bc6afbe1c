"""Commit hooks, with the real git and the real pre-commit."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT, spec_of, write_project
from veriplan import Outcome, Report, hookimpl
from veriplan.model import GaveUpError, Meter
from veriplan_plans.commit.hook import hook_code

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")

TASKS = "## 1. Work\n- [ ] 1.1 Back up\n- [ ] 1.2 Migrate\n"
SOUND = spec_of("T1.1 SHALL complete BEFORE T1.2.")
BROKEN = spec_of("T1.2 SHALL complete BEFORE T1.1.")
SECTION = (ROOT / "docs/ci.md").read_text("utf-8").partition("\n## Commit hooks\n")[2]
BLOCKS = re.findall(r"```\w+\n(.*?)```", SECTION, re.DOTALL)
REMOTE, PIN, LOCAL, PLAIN = BLOCKS
REV = re.search(r"rev: (\S+)", REMOTE)[1]
PRE_COMMIT = (sys.executable, "-m", "pre_commit")
CHANGES = "openspec/changes"


def run(*command, code=0, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + done.stderr


def commit(code=0, cwd=None):
    run("git", "add", "-A", cwd=cwd)
    return run("git", "commit", "-qm", "Plan", code=code, cwd=cwd)


def write(name, text="# A note\n"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, "utf-8")


def checked(text):
    return sorted(re.findall(r"^Plan: (.*) — ", text, re.MULTILINE))


@pytest.fixture(autouse=True)
def repo(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("PYTHONUTF8", "1")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    run("git", "init", "-q")
    return tmp_path


@pytest.fixture
def history(repo):
    write_project(repo, TASKS, SOUND, "good")
    write_project(repo, TASKS, BROKEN, "bad")
    write_project(repo / "my app", TASKS, SOUND, "café 計画")
    commit()


@pytest.mark.parametrize(
    ("path", "names", "code"),
    [
        (f"{CHANGES}/good/notes.md", ["good"], 0),
        (f"{CHANGES}/bad/notes.md", ["bad"], 1),
        (f"{CHANGES}/good/specs/openspec/notes.md", ["good"], 0),
        (f"my app/{CHANGES}/café 計画/notes.md", ["café 計画"], 0),
        ("my app/openspec/config.yaml", ["café 計画"], 0),
        ("openspec/veriplan.yaml", ["bad", "good"], 1),
        (f"{CHANGES}/README.md", ["bad", "good"], 1),
        (f"{CHANGES}/archive/old/tasks.md", ["bad", "good"], 1),
    ],
)
def test_what_is_staged_is_checked(cli, history, path, names, code):
    write(path)
    run("git", "add", "-A")
    for files in ([], [path]):
        ran = cli("check", "--pre-commit", *files)
        assert (checked(ran.out), ran.code) == (names, code)


def test_plain_standing_specs_pass_in_one_line(cli, history):
    write("openspec/specs/core/spec.md", spec_of("It SHALL log in.").replace("ADDED ", ""))
    run("git", "add", "-A")
    ran = cli("check", "--pre-commit")
    assert (checked(ran.out), ran.code, ran.out.count("\n")) == (["specs"], 0, 1)


def test_other_files_are_skipped_unless_a_change_is_named_or_pushed(cli, history, monkeypatch):
    write("src/openspec/lib/main.py")
    run("git", "add", "-A")
    ran = cli("check", "--pre-commit")
    assert (ran.code, ran.out) == (0, "")
    assert "skipped" in ran.err
    assert cli("check", "--pre-commit", "bad").code == 1
    monkeypatch.setenv("PRE_COMMIT_REMOTE_NAME", "origin")
    assert checked(cli("check", "--pre-commit").out) == ["bad", "café 計画", "good"]


def test_with_nothing_staged_every_project_is_checked(cli, history, monkeypatch):
    assert checked(cli("check", "--pre-commit").out) == ["bad", "café 計画", "good"]
    monkeypatch.chdir("my app/openspec")
    assert checked(cli("check", "--pre-commit").out) == ["café 計画"]


def test_with_nothing_staged_a_list_of_files_narrows_the_check(cli, history):
    assert checked(cli("check", "--pre-commit", f"{CHANGES}/good/tasks.md").out) == ["good"]


def test_a_named_change_must_be_in_the_commit(cli, history, repo):
    write_project(repo, TASKS, SOUND, "new")
    ran = cli("check", "--pre-commit", "new")
    assert (ran.code, "not in the commit" in ran.err) == (1, True)
    run("git", "add", "-A")
    assert cli("check", "--pre-commit", "new").code == 0


def test_no_project_is_no_pass(cli):
    assert cli("check", "--pre-commit").code == 1


@pytest.mark.parametrize(
    ("step", "code"),
    [
        (("rm", f"{CHANGES}/good/tasks.md"), 1),
        (("mv", f"{CHANGES}/good/tasks.md", "tasks.txt"), 1),
        (("rm", "-r", f"{CHANGES}/bad"), 0),
        (("rm", "-r", "--cached", f"{CHANGES}/bad"), 0),
        (("mv", f"{CHANGES}/bad", f"{CHANGES}/archive"), 0),
    ],
)
def test_removals(cli, history, step, code):
    Path(CHANGES, "archive").mkdir()
    run("git", *step)
    ran = cli("check", "--pre-commit")
    assert (checked(ran.out), ran.code) == (["good"], code)


def test_the_documented_rev_exists():
    if not (ROOT / ".git").exists() or not run("git", "branch", "-al", f"*{REV}", cwd=ROOT):
        pytest.skip(f"this checkout was made without the branch {REV}")
    assert ".pre-commit-hooks.yaml" in run("git", "ls-tree", _ref(), cwd=ROOT)


def _ref():
    refs = (f"refs/heads/{REV}", f"refs/remotes/*/{REV}")
    return run("git", "for-each-ref", "--format=%(refname)", *refs, cwd=ROOT).split()[0]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("pre-commit")


@pytest.fixture
def url(home, monkeypatch):
    """A repository of the working tree. All tests share it, and so its one environment."""
    monkeypatch.setenv("PRE_COMMIT_HOME", str(home / "cache"))
    copy = home / "veriplan"
    if not copy.exists():
        for source in ROOT.glob("*veriplan*/src"):
            ignore = shutil.ignore_patterns("__pycache__")
            shutil.copytree(source, copy / source.relative_to(ROOT), ignore=ignore)
        for name in (".pre-commit-hooks.yaml", "pyproject.toml", "README.md"):
            shutil.copy(ROOT / name, copy)
        run("git", "init", "-qb", REV, cwd=copy)
        commit(cwd=copy)
    return copy.as_uri()


@pytest.mark.slow
@pytest.mark.parametrize("hook", ["veriplan", "veriplan-system", "local", "plain"])
def test_a_broken_plan_stops_a_commit(repo, url, hook):
    if hook == "plain":
        write(".git/hooks/pre-commit", PLAIN)
        Path(".git/hooks/pre-commit").chmod(0o755)
    else:
        remote = REMOTE.replace("VERIPLAN_URL", url).replace("id: veriplan", f"id: {hook}")
        write(".pre-commit-config.yaml", LOCAL if hook == "local" else remote)
        run(*PRE_COMMIT, "install")
    change = write_project(repo / "my app", TASKS, BROKEN, "café")
    assert "café — ✗ INVALID" in commit(code=1)
    write_project(repo / "my app", TASKS, SOUND, "café")
    half_staged = run("git", "commit", "-m", "Plan", code=1)
    assert "INVALID" in half_staged
    assert "café — ✓ VALID" in commit()
    (change / "tasks.md").unlink()
    assert "no tasks.md" in commit(code=1)


@pytest.mark.slow
def test_runs_that_are_not_commits(history, url):
    config = REMOTE.replace("VERIPLAN_URL", url).replace("id: veriplan", "id: veriplan-system")
    write(".pre-commit-config.yaml", config)
    run(*PRE_COMMIT, *PIN.partition("#")[0].split()[1:])
    assert re.search(r"rev: [0-9a-f]{40}", Path(".pre-commit-config.yaml").read_text())
    commit()
    push = ("--hook-stage", "pre-push", "--from-ref", "HEAD~", "--to-ref", "HEAD")
    for flags in (("--all-files",), ("--hook-stage", "manual"), push):
        assert checked(run(*PRE_COMMIT, "run", *flags, code=1)) == ["bad", "café 計画", "good"]


GOOD = f"{CHANGES}/good"
GOOD_SPEC = f"{GOOD}/specs/core/spec.md"
FAILED = '<testsuite><testcase name="a [req: Rule 1]"><failure/></testcase></testsuite>'
OTHERS = (
    "openspec/schemas/team/templates/spec.md",
    "openspec/explorations/idea.md",
    "openspec/explorations/data.xml",
    "docs/openspec/guide/intro.md",
    "src/openspec/__init__.py",
    "src/openspec/changes/models/base.py",
    "src/openspec/specs/reader.py",
)


@pytest.fixture
def sound(repo):
    write_project(repo, TASKS, SOUND, "good")
    run("git", "add", "-A")


@pytest.mark.parametrize("flags", [[], ["good"], ["--all"], ["--change", "good"]])
@pytest.mark.parametrize(("staged", "on_disk", "code"), [(SOUND, BROKEN, 0), (BROKEN, SOUND, 1)])
def test_the_staged_text_is_judged(cli, repo, flags, staged, on_disk, code):
    write_project(repo, TASKS, staged, "good")
    run("git", "add", "-A")
    write(GOOD_SPEC, on_disk)
    write_project(repo, TASKS, BROKEN, "untracked")
    ran = cli("check", "--pre-commit", *flags)
    assert (checked(ran.out), ran.code) == (["good"], code)
    assert Path(GOOD_SPEC).read_text("utf-8") == on_disk


@pytest.mark.parametrize("how", ["untracked", "ignored", "intent-to-add"])
def test_tasks_that_are_not_in_the_commit_do_not_help(cli, sound, how):
    run("git", "rm", "--cached", f"{GOOD}/tasks.md")
    if how == "ignored":
        write(".gitignore", "tasks.md\n")
    if how == "intent-to-add":
        run("git", "add", "-N", f"{GOOD}/tasks.md")
    ran = cli("check", "--pre-commit")
    assert (ran.code, "no tasks.md" in ran.out) == (1, True)
    run("git", "add", "-f", GOOD)
    assert cli("check", "--pre-commit").code == 0


def test_an_edit_that_git_was_told_to_overlook_does_not_help(cli, sound):
    write(GOOD_SPEC, BROKEN)
    run("git", "add", "-A")
    run("git", "update-index", "--assume-unchanged", GOOD_SPEC)
    write(GOOD_SPEC, SOUND)
    assert cli("check", "--pre-commit").code == 1


@pytest.mark.parametrize("file", ["openspec/veriplan.yaml", "known.json"])
def test_untracked_settings_and_baselines_do_not_help(cli, repo, file):
    write_project(repo, TASKS, spec_of("It SHALL log in."), "good")
    run("git", "add", "-A")
    flags = ["--baseline", file] if file.endswith(".json") else []
    if flags:
        cli("check", "--write-baseline", file)
    else:
        write(file, "profile: lax\n")
    assert cli("check", "--pre-commit", *flags).code == 1
    run("git", "add", file)
    assert cli("check", "--pre-commit", *flags).code == 0


@pytest.mark.parametrize("linked", [GOOD_SPEC, GOOD, "openspec"])
def test_a_link_is_followed_within_the_commit(cli, sound, repo, linked):
    Path(linked).rename("elsewhere")
    Path(linked).symlink_to(os.path.relpath("elsewhere", Path(linked).parent))
    commit()
    for staged, on_disk, code in ((BROKEN, SOUND, 1), (SOUND + "\n", BROKEN, 0)):
        write(GOOD_SPEC, staged)
        run("git", "add", "-A")
        write(GOOD_SPEC, on_disk)
        ran = cli("check", "--pre-commit")
        assert (checked(ran.out), ran.code) == (["good"], code)


def test_a_push_is_judged_by_what_is_pushed(cli, sound, monkeypatch):
    for spec in (BROKEN, SOUND):
        write(GOOD_SPEC, spec)
        commit()
    for ref, code in (("HEAD~", 1), ("HEAD", 0)):
        monkeypatch.setenv("PRE_COMMIT_TO_REF", ref)
        assert cli("check", "--pre-commit").code == code


def test_the_variable_alone_narrows_nothing(cli, history, monkeypatch):
    write("app.py")
    run("git", "add", "-A")
    monkeypatch.setenv("PRE_COMMIT", "1")
    assert checked(cli("check").out) == ["bad", "good"]
    assert checked(cli("check", "--pre-commit").out) == []


def test_a_failed_test_stops_a_commit_of_code(cli, sound):
    commit()
    write("app.py")
    run("git", "add", "-A")
    for text, code in ((FAILED, 1), (FAILED.replace("<failure/>", ""), 0)):
        write("junit.xml", text)
        assert cli("check", "--pre-commit", "--junit", "junit.xml").code == code


@pytest.mark.parametrize(
    ("tasks", "rule", "settings", "code"),
    [
        (TASKS, "T1.2 SHALL complete WITHIN 1 hour.", "", 1),
        (TASKS, "T1.2 SHALL complete WITHIN 1 hour.", "disable: [sim]", 0),
        (TASKS, "T1.1 SHALL complete BEFORE T1.2.", "max_states: 1\nchecker: bfs", 0),
        (TASKS.replace("Migrate", "Migrate (requires: ready == true)"), "T1.1 SHALL run.", "", 1),
    ],
)
def test_only_a_missing_checker_or_a_spent_budget_passes(cli, project, tasks, rule, settings, code):
    project(tasks, rule)
    write("openspec/veriplan.yaml", f"profile: lax\n{settings}")
    assert "UNDECIDED" in cli("check").out
    assert cli("check", "--pre-commit").code == code


@pytest.mark.parametrize(("states", "code"), [(10**9, 0), (0, 1)])
def test_a_checker_that_only_quotes_its_meter_has_spent_its_budget(check, states, code):
    class Stranger:
        @hookimpl
        def veriplan_model_check(self, budget):
            try:
                Meter(budget).check(states)
            except GaveUpError as error:
                return Outcome("unchecked", str(error))
            return Outcome("unchecked", "the search passed its limit")

    change = check(TASKS, spec=SOUND, plugins=[Stranger()])
    assert (change.exit_code, hook_code(Report((change,)))) == (2, code)


@pytest.mark.slow
@pytest.mark.parametrize(
    "args",
    [
        "",
        "--lax",
        "--junit, x.xml",
        "--baseline, known.json",
        "good, --lax",
        "--all",
        "--change, good",
    ],
)
def test_whatever_pre_commit_appends_is_accepted(cli, sound, home, monkeypatch, args):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(home / "cache"))
    write(".pre-commit-config.yaml", f"{LOCAL}        args: [{args}]\n")
    write("x.xml", "<testsuite/>")
    cli("check", "--write-baseline", "known.json")
    run(*PRE_COMMIT, "install")
    for name in OTHERS:
        write(name)
    assert checked(commit()) == ["good"]
    for name in OTHERS[1:]:
        write(name, "# Edited\n")
    commit()
    write(GOOD_SPEC, BROKEN)
    write(OTHERS[1], "# Edited again\n")
    assert "INVALID" in commit(code=1)
