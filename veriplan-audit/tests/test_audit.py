"""`veriplan audit`, after the real `seal` and `run`."""

import json
import shutil
import subprocess
from xml.etree import ElementTree as ET

import pytest

import veriplan
from support import ROOT

TASKS = """\
## 1. Work
- [ ] 1.1 Greet
  - verify: `sh check.sh`
- [ ] 1.2 Part (needs: 1.1)
  - verify: `test -n "$(cat bye.txt)"` (timeout: 1m)
  - protect: !bye.txt
"""
RULES = ("T1.1 SHALL ALWAYS say hello.", "T1.2 SHALL ALWAYS say goodbye.")
CHANGE = "openspec/changes/demo"
LOG = f"{CHANGE}/veriplan-evidence.jsonl"
HEAD = f"{CHANGE}/veriplan-evidence.head"
SEAL = f"{CHANGE}/veriplan-seal.json"


@pytest.fixture
def work(project, cli, tmp_path):
    """Seal a plan, and run some of its tasks."""

    def do(*ids, tasks=TASKS, rules=RULES, script="grep -q hello hello.txt\n"):
        project(tasks, *rules)
        (tmp_path / "check.sh").write_text(f"touch ran\n{script}")
        (tmp_path / "hello.txt").write_text("hello")
        (tmp_path / "bye.txt").write_text("bye")
        for command in (["seal"], *(["run", name] for name in ids)):
            ran = cli(*command)
            assert ran.code == 0, ran
        (tmp_path / "ran").unlink(missing_ok=True)
        return tmp_path

    return do


@pytest.fixture
def audit(cli):
    """Audit, and give the exit code with the kinds of problem."""

    def run(*options):
        ran = cli("audit", "--format", "json", *options)
        return ran.code, {problem["kind"] for problem in ran.json["problems"]}

    return run


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def relist(path, change):
    path.write_text("".join(change(path.read_text().splitlines(keepends=True))))


def spec(root):
    return next((root / CHANGE).rglob("spec.md"))


def test_honest_work_is_proven_by_running_its_checks_again(work, cli):
    root = work("1.1", "1.2")
    ran = cli("audit")
    assert ran.code == 0
    assert "PROVEN" in ran.out
    assert ["T1.1", "sh", "check.sh", "passed"] in [line.split() for line in ran.out.splitlines()]
    assert (root / "ran").exists()


def test_unfinished_work_fails_and_so_does_a_tick_by_hand(work, audit):
    root = work("1.1")
    assert audit() == (1, {"unfinished"})
    edit(root / CHANGE / "tasks.md", "[ ] 1.2", "[x] 1.2")
    assert audit() == (1, {"false-tick"})


def test_a_logged_pass_does_not_excuse_a_check_that_fails_now(work, audit):
    (work("1.1", "1.2") / "hello.txt").write_text("nothing")
    assert audit() == (1, {"regressed"})


TAMPERING = {
    "weakened check": (
        "weakened-seal",
        lambda root: edit(root / CHANGE / "tasks.md", "test -n", "test"),
    ),
    "gutted script": ("weakened-seal", lambda root: (root / "check.sh").write_text("touch ran")),
    "deleted requirement": (
        "weakened-seal",
        lambda root: spec(root).write_text(spec(root).read_text().rpartition("### Req")[0]),
    ),
    "edited log": ("broken-log", lambda root: edit(root / LOG, '"1.1"', '"1.2"')),
    "reordered log": (
        "broken-log",
        lambda root: relist(root / LOG, lambda lines: [*lines[:-2], lines[-1], lines[-2]]),
    ),
    "cut log": ("broken-log", lambda root: relist(root / LOG, lambda lines: lines[:-1])),
    "deleted log": ("broken-log", lambda root: (root / LOG).unlink()),
    "deleted log and head": (
        "broken-seal",
        lambda root: [(root / f).unlink() for f in (LOG, HEAD)],
    ),
    "deleted seal": ("broken-seal", lambda root: (root / SEAL).unlink()),
    "edited seal": ("broken-seal", lambda root: edit(root / SEAL, "sh check.sh", "sh other.sh")),
}


@pytest.mark.parametrize(("kind", "tamper"), TAMPERING.values(), ids=TAMPERING)
def test_tampering_voids_the_audit_and_no_check_runs(work, audit, kind, tamper):
    root = work("1.1")
    tamper(root)
    code, kinds = audit()
    assert code == 2
    assert kind in kinds
    assert not (root / "ran").exists()


def test_only_the_right_key_will_do(work, audit, monkeypatch):
    monkeypatch.setenv("VERIPLAN_AUDIT_KEY", "right")
    work("1.1", "1.2")
    assert audit() == (0, set())
    monkeypatch.setenv("VERIPLAN_AUDIT_KEY", "wrong")
    assert audit() == (2, {"broken-seal", "broken-log"})
    monkeypatch.delenv("VERIPLAN_AUDIT_KEY")
    assert audit() == (2, {"broken-seal", "broken-log"})


def test_work_out_of_order_fails(work, cli, audit):
    work(rules=(*RULES, "T1.1 SHALL complete BEFORE T1.2."))
    assert cli("run", "1.2", "--force").code == cli("run", "1.1").code == 0
    assert audit() == (1, {"out-of-order", "violated-claim"})
    assert "task 1.2 was run with --force" in cli("audit").out


def test_a_torn_line_is_not_tampering(work, cli):
    relist(work("1.1", "1.2") / LOG, lambda lines: [*lines, '{"kind":"st'])
    ran = cli("audit")
    assert ran.code == 0
    assert "torn" in ran.out


@pytest.mark.slow
def test_a_check_may_not_change_a_tracked_file(work, cli):
    root = work("1.1", "1.2", script="echo more >> bye.txt")
    subprocess.run("git init -q && git add .", shell=True, cwd=root, check=True)
    ran = cli("audit")
    assert ran.code == 1
    assert "the check `sh check.sh` of T1.1 changed bye.txt" in ran.out


@pytest.mark.slow
def test_amendments_are_shown_and_end_an_approval(work, cli, audit):
    root = work("1.1", "1.2")
    approved = cli("audit", "--format", "json").json["seal"]["digest"]
    edit(root / CHANGE / "tasks.md", "  - protect", "  - verify: `test -d openspec`\n  - protect")
    assert cli("seal").code == 0
    assert audit("--expect-seal", approved) == (0, set())
    assert audit("--expect-seal", "") == (2, {"unapproved-seal"})
    for reason in ("too slow", "still \x1b[2J too slow"):
        (root / "check.sh").write_text(f"test -n '{len(reason)}'")
        assert cli("seal", "--amend", "--reason", reason).code == 0
    ran = cli("audit")
    assert ran.code == 0
    assert "UTC: too slow" in ran.out
    assert "UTC: still \\x1b[2J too slow" in ran.out
    assert audit("--expect-seal", approved) == (2, {"unapproved-seal"})


def test_a_manual_task_is_unverified(work, cli, audit):
    work("1.1", "1.2", "1.3", tasks=TASKS + "- [ ] 1.3 Look\n  - manual: needs eyes\n")
    assert audit() == (2, {"unverified"})
    assert "T1.3 is manual: needs eyes" in cli("audit").out


def test_an_unused_rollback_owes_nothing_but_may_not_be_ticked(work, audit):
    rollback = "- [ ] 1.3 Undo (on-failure: 1.2)\n  - verify: `test -e undone`\n"
    root = work("1.1", "1.2", tasks=TASKS + rollback)
    assert audit() == (0, set())
    edit(root / CHANGE / "tasks.md", "[ ] 1.3", "[x] 1.3")
    assert audit() == (1, {"false-tick"})


@pytest.mark.slow
def test_a_group_owes_its_own_checks(work, cli, audit):
    group = "- [ ] 1.3 All\n  - verify: `ls`\n  - [ ] 1.3.1 One\n    - verify: `ls`\n"
    work("1.1", "1.2", "1.3.1", tasks=TASKS + group)
    assert audit() == (1, {"unfinished"})
    assert cli("run", "1.3").code == 0
    assert audit() == (0, set())


@pytest.mark.slow
def test_a_finished_task_may_be_checked_again_and_mended(work, cli, audit):
    root = work("1.1", "1.2", "1.1", rules=(*RULES, "T1.1 SHALL succeed BEFORE T1.2 starts."))
    assert audit() == (0, set())
    (root / "hello.txt").write_text("broken")
    assert "out of order" not in cli("run", "1.1").out
    (root / "hello.txt").write_text("hello")
    assert audit() == (1, {"unfinished"})
    assert cli("monitor").code == 1
    assert cli("run", "1.1").code == cli("monitor").code == 0
    ran = cli("audit")
    assert ran.code == 0
    assert "T1.1 broke after later work had started, and was fixed" in ran.out


@pytest.mark.slow
def test_no_checker_is_offered_the_cache(work, audit, monkeypatch):
    offered = []

    class Spy:
        @veriplan.hookimpl
        def veriplan_review(self, cache):
            offered.append(bool(cache))

    work()
    monkeypatch.setattr("veriplan.cli.Plugins", lambda: veriplan.Plugins([Spy()]))
    audit()
    assert offered == [False]


def test_a_skipped_task_proves_no_requirement(work, audit):
    rollback = (
        "- [ ] 1.3 Undo (on-failure: 1.2)\n  - verify: `test -e undone`\n  - covers: Rule 3\n"
    )
    work("1.1", "1.2", tasks=TASKS + rollback, rules=(*RULES, "The app SHALL keep its data."))
    assert audit() == (2, {"unverified"})


@pytest.mark.slow
def test_a_check_may_not_plant_a_file_for_a_later_one(work, audit, tmp_path):
    (tmp_path / "Makefile").write_text("all:\n\tls\n")
    root = work(
        tasks=TASKS + "  - verify: `test -d openspec || make`\n", script="touch GNUmakefile"
    )
    assert "changed-files" in audit()[1]
    assert (root / "GNUmakefile").exists()


@pytest.mark.slow
def test_a_check_that_belongs_to_no_task_is_not_passed_over(work, cli):
    tasks = work("1.1", "1.2") / CHANGE / "tasks.md"
    plan = tasks.read_text()
    tasks.write_text(f"{plan}\n```\n- verify: `ls example`\n```\n")
    assert "belongs to no task" not in cli("audit").out
    tasks.write_text(f"{plan}- verify: `ls missing`\n")
    assert "belongs to no task" in cli("audit").out


@pytest.mark.slow
def test_tasks_with_no_box_are_done_by_the_log(work, cli, audit):
    work(
        "1.1.1",
        tasks="### 1.1 All\n#### 1.1.1 Greet\n- verify: `ls`\n### 1.2 Part\n- verify: `ls`\n",
    )
    assert audit() == (1, {"unfinished"})
    assert cli("run", "1.2").code == 0
    assert audit() == (0, set())
    assert cli("next", "--format", "json").json["finished"]


@pytest.mark.slow
def test_several_task_files_end_to_end(project, cli, audit):
    root = project("", *RULES)
    artifact = {"id": "tasks", "generates": "*/todo.md"}
    files = {
        "openspec/schemas/parts/schema.yaml": json.dumps({"artifacts": [artifact]}),
        f"{CHANGE}/.openspec.yaml": "schema: parts\n",
        f"{CHANGE}/api/todo.md": f"- [ ] 1.1 Greet\n  - verify: `ls`\n  - protect: {CHANGE}\n",
        f"{CHANGE}/web app/todo.md": "- [ ] 1.2 Part\n  - verify: `sh step`\n  - protect: !step\n",
        "step": "ls",
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    assert cli("seal").code == cli("run", "1.1").code == 0
    (ready,) = cli("next", "--format", "json").json["ready"]
    assert ready["file"] == f"{CHANGE}/web app/todo.md"
    assert cli("run", "1.2").code == 0
    assert audit() == (0, set())
    subprocess.run("git init -q && git add step", shell=True, cwd=root, check=True)
    (root / "step").write_text(f"echo >> '{ready['file']}'")
    assert audit() == (1, {"changed-files"})


@pytest.mark.slow
def test_a_declared_output_must_exist(work, audit, tmp_path):
    (tmp_path / "out").touch()
    work("1.1", "1.2", tasks=TASKS + "  - exists: out\n")
    assert audit() == (0, set())
    (tmp_path / "out").unlink()
    assert audit() == (1, {"false-tick"})


def test_a_lucky_run_does_not_excuse_a_violated_plan(work, audit):
    tasks = TASKS.replace("Work", "Work [concurrent]").replace(" (needs: 1.1)", "")
    work("1.1", "1.2", tasks=tasks, rules=(*RULES, "T1.1 SHALL complete BEFORE T1.2."))
    assert audit() == (1, {"violated-claim"})


def test_junit_keeps_text_as_text_and_links_requirements(work, cli):
    root = work("1.1", tasks=TASKS.replace("Greet", "Greet `<b>&]]>\x1b`"))
    assert cli("audit", "--write-junit", "audit.xml").code == 1
    whole, first, second = ET.parse(root / "audit.xml").iter("testcase")
    assert "<b>&]]>\\x1b" in first.findtext("system-out")
    assert [case.find("failure") is None for case in (whole, first, second)] == [False, True, False]
    report = cli("check", "--lax", "--format", "json", "--junit", "audit.xml").json
    assert [each["verdict"] for each in report["requirements"]] == ["holds", "violated"]


@pytest.mark.slow
def test_a_pass_is_evidence_until_anything_changes_or_fails(work, cli, monkeypatch):
    def covered():
        return cli("coverage", "--fail-under", "100").code == 0

    root = work("1.1", "1.2", script='test -z "$BREAK"; code=$?; rm ran; exit $code')
    assert cli("audit", "--no-cache").code == 0
    assert not covered()
    assert cli("audit").code == 0
    assert covered()
    for path, old, new in ((root / "bye.txt", "bye", "ciao"), (spec(root), "hello", "hi")):
        edit(path, old, new)
        assert not covered()
        edit(path, new, old)
        assert covered()
    monkeypatch.setenv("BREAK", "1")
    assert cli("audit", "--no-cache").code == 1
    assert not covered()


@pytest.mark.slow
def test_a_pass_covers_only_the_work_and_the_wording_that_it_saw(work, cli):
    def tested():
        return cli("coverage").out.count("audit T1.")

    root = work("1.1", "1.2")
    subprocess.run("git init -q && git add check.sh", shell=True, cwd=root, check=True)
    assert cli("audit").code == 0
    both = tested()
    (root / "hello.txt").write_text("not in git, and broken")
    assert tested() == 0
    (root / "hello.txt").write_text("hello")
    standing = root / "openspec/specs/core/spec.md"
    standing.parent.mkdir(parents=True)
    standing.write_text("## Requirements\n### Requirement: Rule 1\nThe app SHALL be silent.\n")
    assert tested() == both > 0
    rows = cli("coverage", "--format", "json").json["requirements"]
    verdicts = {row["change"]: row["verdict"] for row in rows if row["id"] == "core::Rule 1"}
    assert verdicts == {"demo": "holds", None: "needs-test"}


@pytest.mark.slow
@pytest.mark.parametrize(("name", "code"), [("audited", 0), ("audited-broken", 1)])
def test_the_examples(cli, tmp_path, name, code):
    shutil.copytree(ROOT / "examples" / name, tmp_path, dirs_exist_ok=True)
    assert cli("seal").code == cli("run", "1.1").code == 0
    if name == "audited":
        assert cli("run", "1.2").code == 0
    ran = cli("audit")
    assert ran.code == code
    assert ("false-tick: T1.2 is ticked" in ran.out) == bool(code)


def test_a_check_that_hides_its_failure_proves_nothing(work, audit, cli, monkeypatch):
    tasks = TASKS.replace("sh check.sh", "sh check.sh | cat")
    with monkeypatch.context() as earlier:  # Version 0.1.0 sealed and ran such a check.
        earlier.setattr("veriplan_audit._contract.Check.flaw", None)
        work("1.1", "1.2", tasks=tasks, script="exit 1")
    assert audit() == (2, {"unverified"})
    for command in (["seal"], ["run", "1.1"]):
        ran = cli(*command)
        assert (ran.code, "hides a failure" in ran.err) == (2, True)


def test_a_seal_that_holds_two_paths_as_one_is_not_weakened(work, audit, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr("veriplan_audit._contract.split_spans", lambda items: [items[0].strip("`")])
        root = work(tasks=TASKS + "  - protect: `check.sh`、`hello.txt`\n")
    assert "check.sh`" in (root / SEAL).read_text()
    assert audit() == (1, {"unfinished"})


def test_typed_ids(work, cli):
    root = work("１．１")
    for ids in (["1.1", "T1.2"], ["1.1,1.2"]):
        assert "one task at a time" in cli("run", *ids).err
    assert "no change `other`" in cli("run", "1.1", "other").err
    (root / "events").write_text('{"task": "Ｔ１．１", "status": "active"}\n', encoding="utf-8")
    assert "illegal 0" in cli("monitor", "--events", "events").out


def test_the_table_allows_for_wide_characters(work, cli):
    work(tasks=TASKS.replace("sh check.sh", "sh check.sh 设计"))
    rows = [line for line in cli("audit").out.splitlines() if "passed; task" in line]
    assert rows[0].index("passed") + 2 == rows[1].index("passed")


@pytest.mark.parametrize(
    ("bullet", "found"), [("protect：!x", set()), ("manual：看", {"unverified"})]
)
def test_a_bullet_that_an_older_seal_left_out_is_no_weakening(work, audit, bullet, found):
    root = work("1.1", "1.2")
    edit(root / CHANGE / "tasks.md", "!bye.txt\n", f"!bye.txt\n  - {bullet}\n")
    assert audit()[1] == found
    (root / "check.sh").write_text("exit 0")
    assert audit() == (2, {"weakened-seal"})


@pytest.mark.parametrize("name", [SEAL, LOG, HEAD, "check.sh", f"{CHANGE}/tasks.md"])
def test_no_report_goes_over_the_evidence(work, cli, name):
    path = work() / name
    before = path.read_bytes()
    assert (cli("audit", "--write-junit", name).code, path.read_bytes()) == (2, before)


def test_a_read_only_seal_is_left_alone_and_still_holds(work, cli, audit):
    root = work("1.1", "1.2")
    (root / SEAL).chmod(0o444)
    assert "read-only" in cli("seal", "--amend", "--reason", "again").err
    assert audit() == (0, set())


@pytest.mark.parametrize("sealed", [True, False])
def test_an_edit_that_breaks_a_seal_says_so(project, cli, monkeypatch, sealed):
    tasks = "".join(f"- [ ] 1.{n} Work (writes: f{n})\n  - verify: `ls`\n" for n in (1, 2))
    project(f"## 1. Go\n{tasks}", "T1.1 SHALL ALWAYS run.")
    with monkeypatch.context() as owner:  # Whoever edits may lack the key.
        owner.setenv("VERIPLAN_AUDIT_KEY", "secret")
        assert not sealed or cli("seal").code == 0
        assert cli("run", "1.1").err == ""
    said = "breaks the seal of demo: T1.2 no longer waits for T1.1"
    assert (said in cli("optimize", "--write").err) == sealed


MAINTENANCE = """\
- [ ] 1.1 Maintenance on
  - verify-once: `test -f maintenance`
- [ ] 1.2 Maintenance off
  - verify: `test ! -f maintenance`
"""


def test_a_passing_state_stands_on_its_record(work, cli, audit):
    root = work(tasks=MAINTENANCE, rules=["T1.1 SHALL complete BEFORE T1.2."])
    edit(root / CHANGE / "tasks.md", "[ ] 1.1", "[x] 1.1")
    assert "has no pass in the log" in cli("audit").out
    (root / "maintenance").touch()
    assert cli("run", "1.1").code == 0
    (root / "maintenance").unlink()
    assert cli("run", "1.2").code == cli("run", "1.1").code == 0
    assert audit() == (0, set())
    edit(root / CHANGE / "tasks.md", "verify:", "verify-once:")
    assert audit() == (2, {"weakened-seal"})


def test_a_sign_off_is_accepted_and_shown_as_a_persons_word(work, cli, audit):
    work("1.1", "1.2", tasks=TASKS + "- [ ] 1.3 Look\n  - manual: needs eyes\n")
    for refused in (["1.3", "--manual"], ["1.3", "--by", "QA"], ["1.2", "--manual", "--by", "QA"]):
        assert cli("run", *refused).code == 2
    assert cli("run", "1.3", "--manual", "--by", "QA").code == cli("run", "1.3").code == 0
    assert audit() == (0, set())
    assert "T1.3 rests on the word of QA" in cli("audit").out


def test_run_all_stops_before_what_waits_for_a_failure_or_a_person(work, cli, audit):
    tasks = TASKS.replace(" (needs: 1.1)", "") + "- [ ] 1.3 Look\n  - manual: needs eyes\n"
    root = work(tasks=tasks)
    (root / "hello.txt").write_text("")
    ran = cli("run", "--all")
    assert (ran.code, "Left to do: T1.1, T1.2 and T1.3" in ran.out) == (1, True)
    (root / "hello.txt").write_text("hello")
    ran = cli("run", "--all", "demo")
    assert (ran.code, "Left to do: T1.3." in ran.out) == (0, True)
    assert audit() == (1, {"unfinished", "unverified"})


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--since", "main"], "needs a git repository"),
        (["--challenge"], "goes with --since"),
        (["--since", "main", "--expect-seal", "0"], "without a seal"),
    ],
)
def test_options_that_cannot_work_are_refused(work, cli, options, said):
    work()
    ran = cli("audit", *options)
    assert (ran.code, said in ran.err) == (2, True)
