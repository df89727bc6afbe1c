"""Bad input gets one clear message and exit 2, never a traceback."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

TASKS = "## 1. Work\n- [ ] 1.1 One\n- [ ] 1.2 Two\n"
RULE = "T1.1 SHALL complete BEFORE T1.2."


@pytest.fixture
def change(project):
    return project(TASKS, RULE) / "openspec/changes/demo"


def assert_refused(ran, *words):
    assert ran.code == 2
    for word in words:
        assert (ran.out + ran.err).count(word) == 1, ran


def nested(levels):
    return "".join(f"{'  ' * level}- [ ] 1.{level + 1} Go\n" for level in range(levels))


def test_no_project(cli):
    assert_refused(cli("check"), "no OpenSpec project")


def test_no_tasks_file(cli, change):
    (change / "tasks.md").unlink()
    assert_refused(cli("check"), "has no tasks.md")


@pytest.mark.parametrize("file", ["../../veriplan.yaml", ".openspec.yaml"])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: [", "not valid YAML"),
        ("a: !!bool perhaps", "not valid YAML"),
        ("a: !!timestamp soon", "not valid YAML"),
        ("- a", "not a set of keys"),
        ("profile: lax\nprofile: strict", "set twice"),
        ("a: " + "[" * 200, "100 levels"),
    ],
    ids=lambda text: text[:20],
)
def test_broken_yaml(cli, change, file, text, cause):
    (change / file).write_text(text)
    assert_refused(cli("check"), Path(file).name, cause)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"\x89PNG\r\n\x1a\n\0\0", "not UTF-8"),
        (lambda: TASKS.encode("utf-32"), "UTF-32"),
        (lambda: "- [ ] 1.1 Café".encode("cp1252"), "not UTF-8"),
        (lambda: TASKS.encode("utf-16-le"), "without a byte-order mark"),
        (lambda: b"a" * 21_000_000, "20 MB"),
        (lambda: "- [ ] 1.1 Go\n" * 100_001, "100,000 tasks"),
        (lambda: "- [ ] Go\n" * 100_001, "100,000 tasks"),
        (lambda: nested(101), "100 levels"),
        (lambda: "> " * 500 + "Go", "100 levels"),
    ],
)
def test_a_bad_file_is_refused_before_markdown_is_parsed(cli, project, monkeypatch, make, cause):
    monkeypatch.setattr("marko.Parser.parse", lambda *_: pytest.fail("parsed"))
    (project(make(), RULE) / "openspec/changes/demo/specs/core/spec.md").unlink()
    assert_refused(cli("check"), "tasks.md:", cause)


def test_nesting_at_the_limit_is_read(check):
    assert len(check(nested(100)).plan.tasks) == 100


def test_unreadable_file(cli, change, monkeypatch):
    file, real = change / "tasks.md", Path.open

    def deny(path, *arguments, **options):
        if path == file:
            raise PermissionError(errno.EACCES, "Permission denied")
        return real(path, *arguments, **options)

    file.chmod(0)
    if os.access(file, os.R_OK):  # Root reads anything.
        monkeypatch.setattr(Path, "open", deny)
    assert_refused(cli("check"), "tasks.md:", "Permission denied")


@pytest.mark.parametrize(
    ("link", "target", "cause"),
    [
        ("tasks.md", "tasks.md", "Point the symbolic link"),
        ("specs/core/up", "..", "makes a loop"),
    ],
)
def test_symlink_loop(cli, change, link, target, cause):
    (change / link).unlink(missing_ok=True)
    (change / link).symlink_to(target)
    assert_refused(cli("check"), link, cause)


def test_closed_pipe(change):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        command = [sys.executable, "-m", "veriplan", "check", change]
        ran = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, text=True, check=False)
    assert ran.returncode == 2
    assert ran.stderr == "veriplan: the output was closed before all of it was written\n"


@pytest.mark.usefixtures("change")
@pytest.mark.requirement("command-line::Bad input")
def test_one_bad_change_does_not_hide_the_others(cli, project):
    project(b"\0\0\1", RULE, name="bad")
    ran = cli("check", "--format", "json")
    bad, good = ran.json["changes"]
    assert (ran.code, good["valid"]) == (2, True)
    blockers = [each["code"] for each in bad["findings"] if each["severity"] == "blocker"]
    assert blockers == ["unreadable-input"]


@pytest.mark.parametrize("flags", [["-v"], ["--format", "json"], ["no\x1b[2Jchange"]])
@pytest.mark.requirement("command-line::Text stays text")
def test_control_characters_never_reach_the_terminal(cli, project, flags):
    noise = "\x1b[2J\x07\x9b\x7f\u202e"
    tasks = f"## 1. W{noise} [concurrent]\n- [ ] 1.1 A{noise}\n- [ ] 1.2 B"
    project(tasks, RULE, f"It{noise} SHALL work.", name="demo\x1b[2J")
    ran = cli("check", *flags)
    assert "[2J" in ran.out + ran.err
    assert (ran.out + ran.err).replace("\n", "").isprintable()


@pytest.mark.parametrize(("mode", "saved"), [(0o555, False), (0o755, True)])
def test_a_read_only_project_still_checks(cli, project, mode, saved):
    root = project(TASKS, RULE)
    root.chmod(mode)
    ran = cli("check")
    root.chmod(0o755)
    assert (ran.code, ran.err) == (0, "")
    assert (root / ".veriplan/results.json").exists() == saved


@pytest.mark.parametrize("heading", ["\x1b[1m### Requirement: A", "### \x1b[1;31mRequirement: A"])
def test_colour_codes_cannot_hide_a_requirement(check, heading):
    spec = f"{heading}\x1b[0m\nT1.1 SHALL ALWAYS run.\n"
    hidden, fenced = (check("- [ ] 1.1 Build", spec=each) for each in (spec, f"```\n{spec}```"))
    assert (hidden.exit_code, fenced.exit_code) == (2, 0)
    assert "colour code" in hidden.findings[0].message
