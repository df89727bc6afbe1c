"""`veriplan run` and `veriplan next`, by the command line."""

import json
import subprocess
import sys
from hashlib import sha256

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the checks are POSIX commands")


def task(name, notes="", box=" ", indent=""):
    """A task that passes once a file of its name exists."""
    return f"{indent}- [{box}] {name} Work {notes}\n{indent}  - verify: `test -f made-{name}`\n"


class Work:
    def __init__(self, root):
        self.root = root
        self.tasks = root / "openspec/changes/demo/tasks.md"
        self.log = self.tasks.with_name("veriplan-evidence.jsonl")

    def make(self, *names):
        for name in names:
            (self.root / f"made-{name}").touch()

    @property
    def records(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()]


@pytest.fixture
def work(project):
    def write(*tasks, heading="## 1. Build"):
        return Work(project(f"{heading}\n{''.join(tasks)}", "T1.1 SHALL do its work."))

    return write


@pytest.fixture
def listed(cli):
    def ask(name="ready"):
        return [entry["id"] for entry in cli("next", "--format", "json").json[name]]

    return ask


def test_only_success_ticks_and_a_later_failure_unticks(work, cli):
    plan = work(task("1.1"))
    before = plan.tasks.read_text()
    assert (cli("run", "1.1").code, plan.tasks.read_text()) == (1, before)
    plan.make("1.1")
    ran = cli("run", "T1.1")
    assert (ran.code, plan.tasks.read_text()) == (0, before.replace("[ ]", "[x]"))
    assert "no seal" in ran.out
    (plan.root / "made-1.1").unlink()
    assert (cli("run", "1.1").code, plan.tasks.read_text()) == (1, before)


def test_the_evidence(work, cli):
    plan = work("- [ ] 1.1 Work\n  - verify: `cat note` (output: hello)\n")
    (plan.root / "note").write_text("hello")
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=0"]
    for command in ("init", "add note", "commit -m note", "rev-parse HEAD"):
        commit = subprocess.check_output([*git, *command.split()], text=True).strip()
    cli("run", "1.1")
    (plan.root / "note").write_text("bye")
    cli("run", "1.1")
    start, first, _, second = plan.records
    (check,) = first["checks"]
    assert (check["command"], check["exit_code"]) == ("cat note", 0)
    kept = (plan.root / f".veriplan/output/{check['output_hash']}.txt").read_bytes()
    assert (sha256(kept).hexdigest(), kept.split()[1:]) == (check["output_hash"], [b"hello"])
    assert (first["commit"], first["started"]) == (commit, start["time"])
    assert (first["passed"], second["passed"]) == (True, False)
    assert first["workspace"] != second["workspace"]


@pytest.mark.parametrize(
    ("line", "ticked", "encoding", "end"),
    [
        ("- [ ] 1.1 Café [ ]", "- [x] 1.1 Café [ ]", "utf-8-sig", "\r\n"),
        ("*\t[~] **1.1** Café", "*\t[x] **1.1** Café", "utf-16", "\r"),
        ("1. [] 1.1\u00a0Café", "1. [x] 1.1\u00a0Café", "utf-8", "\n"),
        ("- 【 】 1.1 写", "- 【x】 1.1 写", "utf-8", "\n"),
        ("- [ ][P] 1.1 Café", "- [x] [P] 1.1 Café", "utf-8", "\n"),
        ("### [ ] 1.1 Café", "### [x] 1.1 Café", "utf-8", "\n"),
        ("[a]\n### 1.1 Café", "[a]\n### 1.1 Café", "utf-8", "\n"),
    ],
)
def test_ticking_changes_only_the_box(work, cli, line, ticked, encoding, end):
    def written(line):
        bullet = "- manual: by eye" if "###" in line else "    - manual: by eye"
        return f"## 1. É 🚀\n{line}\n{bullet}".replace("\n", end).encode(encoding)

    plan = work()
    plan.tasks.write_bytes(written(line))
    assert cli("run", "1.1").code == 0
    assert plan.tasks.read_bytes() == written(ticked)


def test_a_task_waits_for_evidence_unless_forced(work, cli):
    plan = work(task("1.1", box="x"), task("1.2"))
    plan.make("1.2")
    refused = cli("run", "1.2")
    assert (refused.code, plan.log.exists()) == (2, False)
    assert "A tick is not evidence: run T1.1" in refused.err
    assert cli("run", "1.2", "--force").code == 0
    assert [record["forced"] for record in plan.records] == [True, True]


def test_a_fourth_try_needs_force(work, cli):
    plan = work(task("1.1"))
    assert [cli("run", "1.1").code for _ in range(4)] == [1, 1, 1, 2]
    assert "failed 3 times; needs --force" in cli("next").out
    plan.make("1.1")
    assert [cli("run", "1.1", *flag).code for flag in ([], ["--force"], [])] == [2, 0, 0]


def test_the_last_try_settles_and_skips_are_inferred(work, cli, listed):
    plan = work(
        task("1.1"), task("1.2", "(needs: 1.1)"), task("1.3", "(on-failure: 1.1)"), task("1.4")
    )
    cli("run", "1.1")
    assert (listed(), listed("retry")) == (["1.3"], ["1.1"])
    assert "skipped" in cli("run", "1.2").err
    plan.make("1.1", "1.2", "1.4")
    assert [cli("run", name).code for name in ("1.1", "1.2", "1.3", "1.4")] == [0, 0, 2, 0]
    answer = cli("next", "--format", "json").json
    assert (answer["skipped"], answer["finished"]) == (["1.3"], True)


def test_a_late_retry_is_pointed_out(work, cli):
    work(task("1.1"), task("1.2")).make("1.2")
    cli("run", "1.1")
    assert "T1.1 failed" in cli("run", "1.2").out
    assert "out of order" in cli("next").out
    assert "out of order" in cli("run", "1.1").out


def test_next_goes_by_the_ticks_until_there_is_a_log(work, cli, listed):
    plan = work(task("1.1", box="x"), task("1.2", "[P]"), task("1.3", "[P]"), task("1.4"))
    assert listed() == ["1.2", "1.3"]
    assert not plan.log.exists()
    plan.make("1.1")
    cli("run", "1.1")
    plan.tasks.write_text(plan.tasks.read_text().replace("[ ]", "[x]"))
    assert listed() == ["1.2", "1.3"]


@pytest.mark.slow
def test_a_killed_run_leaves_its_task_active(work, cli, listed):
    work("- [ ] 1.1 Work\n  - verify: `kill -9 $PPID`\n", task("1.2"))
    assert subprocess.call([sys.executable, "-m", "veriplan", "run", "1.1"]) == -9
    assert (listed("active"), listed()) == (["1.1"], [])


def test_manual_tasks_and_outputs(work, cli):
    plan = work("- [ ] 1.1 Work\n  - manual: by eye\n  - exists: made-1.1\n")
    assert cli("run", "1.1").code == 1
    plan.make("1.1")
    assert "unverified; ticked" in cli("run", "1.1").out
    assert plan.records[-1]["manual"] == ["by eye"]


@pytest.mark.parametrize("bullet", ["a remark", "verify: `true`", "exists: .", "verify: ls"])
def test_no_check_is_no_pass(work, cli, bullet):
    plan = work(f"- [ ] 1.1 Work\n  - {bullet}\n")
    assert (cli("run", "1.1", "--force").code, plan.log.exists()) == (2, False)


@pytest.mark.parametrize("name", ["1.9", "demo", "phase 1", ""])
def test_an_unknown_id_is_refused(work, cli, name):
    work(task("1.1"))
    assert cli("run", name).code == 2


@pytest.mark.parametrize("group", [task("1.1"), "- [ ] 1.1 Work\n"])
def test_a_group_follows_its_members(work, cli, listed, group):
    plan = work(group, task("1.1.1", indent="  "))
    plan.make("1.1")
    assert [cli("run", name).code for name in ("1.1", "1.1.1", "1.1")] == [2, 1, 2]
    plan.make("1.1.1")
    cli("run", "1.1.1")
    assert listed() == ["1.1"]
    assert (cli("run", "1.1").code, listed()) == (0, [])
    assert "[ ]" not in plan.tasks.read_text()


@pytest.mark.parametrize("harm", ["check", "script", "seal", "log", "key"])
def test_a_broken_or_weakened_seal_is_refused(work, cli, monkeypatch, harm):
    plan = work("- [ ] 1.1 Work\n  - verify: `sh check.sh`\n")
    (plan.root / "check.sh").write_text("test -d openspec\n")
    assert cli("seal").code == 0
    ran = cli("run", "1.1")
    assert (ran.code, "no seal" in ran.out) == (0, False)
    match harm:
        case "check":
            plan.tasks.write_text(plan.tasks.read_text().replace("sh check.sh", "ls"))
        case "script":
            (plan.root / "check.sh").write_text("")
        case "seal":
            plan.tasks.with_name("veriplan-seal.json").unlink()
        case "log":
            plan.log.unlink()
            plan.log.with_suffix(".head").unlink()
        case "key":
            monkeypatch.setenv("VERIPLAN_AUDIT_KEY", "another")
    assert cli("run", "1.1", "--force").code == 2


def test_next_does_not_fall_back_on_ticks_from_a_broken_log(work, cli):
    plan = work(task("1.1"))
    cli("run", "1.1")
    plan.log.write_text(plan.log.read_text().replace('"passed":false', '"passed":true'))
    assert cli("next").code == 2


@pytest.mark.slow
def test_parallel_runs_lose_no_tick(work, cli):
    names = [f"1.{number}" for number in range(1, 9)]
    plan = work(*map(task, names), heading="## 1. Build [concurrent]")
    plan.make(*names)
    runs = [subprocess.Popen([sys.executable, "-m", "veriplan", "run", name]) for name in names]
    assert [run.wait() for run in runs] == [0] * 8
    assert plan.tasks.read_text().count("[x]") == 8
    assert cli("next", "--format", "json").json["finished"]


def test_what_a_check_prints_reaches_no_shared_file(work, cli, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "dummy-4f9a")
    plan = work("- [ ] 1.1 Work\n  - verify: `pwd; printenv API_TOKEN; test -f missing`\n")
    subprocess.run(["git", "init", "-q"], check=True)
    assert cli("seal").code == 0
    assert "dummy-4f9a" in cli("run", "1.1").out
    report = cli("audit", "--write-junit", "audit.xml", "--format", "json").out
    names = subprocess.check_output(["git", "ls-files", "-o", "--exclude-standard"], text=True)
    assert {"audit.xml", plan.log.name} <= {name.rpartition("/")[2] for name in names.split()}
    shared = report + "".join((plan.root / name).read_text() for name in names.split())
    assert "dummy-4f9a" not in shared
    assert str(plan.root) not in shared


def slow(name, text="Build", command="sh edit.sh"):
    return f"- [ ] {name} {text}\n  - verify: `{command}`\n"


@pytest.mark.parametrize(
    ("edited", "ticked", "ready"),
    [
        (slow("1.1", "Back up", "ls a") + slow("1.2"), ["1.2"], ["1.1"]),
        (slow("1.1", "Back up") + slow("1.2"), ["1.2"], ["1.1"]),
        (slow("1.1", "Build it"), ["1.1"], []),
        (slow("1.1") + slow("1.2", "Ship"), ["1.1"], ["1.2"]),
        (slow("1.1", command="ls a"), [], []),
        (slow("1.1") + "  - verify: `ls a`\n", [], []),
        (slow("1.1", "Back up", "ls a"), [], []),
        (slow("1.1") + slow("1.2"), [], []),
        (slow("1.1", "Back up") + slow("1.2", "Build it"), [], []),
    ],
)
def test_the_tick_goes_to_the_task_that_was_checked(work, cli, listed, edited, ticked, ready):
    plan = work(slow("1.1"))
    (plan.root / "edited").write_text(edited)
    (plan.root / "edit.sh").write_text(f"cp edited '{plan.tasks}'")
    assert cli("run", "1.1").code == (0 if ticked else 2)
    lines = plan.tasks.read_text().splitlines()
    assert [line.split()[2] for line in lines if "[x]" in line] == ticked
    assert [each["task"] for each in plan.records if each.get("passed")] == ticked
    assert listed() == ready


def test_evidence_follows_a_task_to_its_new_id(work, cli, listed):
    plan = work(slow("1.1", "Build", "ls"), slow("1.2", "Ship", "ls"))
    assert cli("run", "1.1").code == 0
    plan.tasks.write_text(slow("1.1", "Back up", "ls") + slow("1.2", "Build", "ls"))
    assert listed() == ["1.1"]
