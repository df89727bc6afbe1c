import json
import subprocess
import sys

import pytest

import veriplan
from support import verifier
from veriplan_audit import Monitor
from veriplan_audit._log import Log

TASKS = "## 1. Go\n- [ ] 1.1 Migrate\n- [ ] 1.2 Restore (on-failure: 1.1)\n- [ ] 1.3 Deploy\n"
ORDER = "T1.1 SHALL complete BEFORE T1.3."


def line(task, status, time=None):
    return json.dumps({"task": task, "status": status, "time": time}) + "\n"


def kinds(monitor, *events):
    return [[notice.kind for notice in monitor.feed(*event)] for event in events]


@pytest.fixture
def watch(project, cli):
    def run(rule, text, *options):
        (project(TASKS, rule) / "events").write_text(text, encoding="utf-8")
        return cli("monitor", "--events", "events", *options)

    return run


def test_an_order_is_settled_by_the_first_event_that_can():
    checked = verifier(TASKS, ORDER)
    assert kinds(Monitor(checked), ("1.1", "active"), ("T1.1", "failed")) == [[], ["holds"]]
    assert kinds(Monitor(checked), ("1.3", "active")) == [["illegal", "violated"]]


@pytest.mark.parametrize("event", [("1.1", "succeeded"), ("9.9", "active"), (7, "active")])
def test_an_impossible_event_is_flagged_and_not_applied(event):
    assert kinds(Monitor(verifier(TASKS, ORDER)), event) == [["illegal"]]


def test_an_inferred_skip_is_taken_back_if_the_task_starts():
    checked = verifier(TASKS, "IF T1.1 succeeds THEN T1.2 SHALL NOT run.")
    events = ("1.1", "active"), ("1.1", "succeeded"), ("1.3", "active"), ("1.2", "active")
    found = kinds(Monitor(checked, infer_skips=True), *events)
    assert found == [[], ["holds"], [], ["illegal", "violated"]]


def test_wide_phases_are_settled_on_time():
    tasks = "".join(
        f"## {phase}. Go [concurrent]\n" + "".join(f"- [ ] {phase}.{n} Work\n" for n in range(30))
        for phase in (1, 2)
    )
    monitor = Monitor(verifier(tasks, "Phase 1 SHALL complete BEFORE phase 2."))
    events = [(f"1.{n}", status) for n in range(30) for status in ("active", "succeeded")]
    assert kinds(monitor, *events) == [[]] * 59 + [["holds"]]


@pytest.mark.parametrize(
    ("rule", "times", "verdict", "event"),
    [
        ("WITHIN 1 hour", (0, 10, 20, 30, 3600), "holds", 5),
        ("WITHIN 1 hour", (0, 10, 20, 30, 3601), "violated", 5),
        ("WITHIN 1 hour", (0, 3601, 3602, 3603, 3604), "violated", 2),
        ("WITHIN 1 hour OF T1.1", (0, 5000, 5000, 5000, 8600), "holds", 5),
        ("WITHIN 1 hour OF T1.1", (0, 5000, 5000, 8601, 8602), "violated", 4),
        ("WITHIN 1 hour", (0, 1, 2, 3, "1970-01-01T02:00:00+0100"), "holds", 5),
        ("WITHIN 1 hour", (0, 1, 2, 3, "1970-01-01T01:00:00.5Z"), "violated", 5),
        ("WITHIN 1 hour", (0, 1, 2, 3, None), "open", None),
    ],
)
def test_deadlines(rule, times, verdict, event):
    monitor = Monitor(verifier(TASKS, f"T1.3 SHALL complete {rule}."))
    steps = "1.1 active", "1.1 succeeded", "1.2 skipped", "1.3 active", "1.3 succeeded"
    for step, time in zip(steps, times, strict=True):
        monitor.feed(*step.split(), time)
    assert (monitor.verdicts[0].verdict, monitor.verdicts[0].event) == (verdict, event)


@pytest.mark.parametrize(
    ("kept", "broken"),
    [
        ("T1.1 SHALL take at most 1 minute", "T1.1 SHALL take less than 1 minute"),
        ("T1.4 SHALL take at least 2 minutes", "T1.4 SHALL take at least 3 minutes"),
        ("T1.4 SHALL start WITHIN 4 minutes OF T1.1", "T1.4 SHALL start WITHIN 3 minutes OF T1.1"),
        (
            "T1.4 SHALL start WITHIN 5 minutes OF T1.1 starting",
            "T1.4 SHALL start WITHIN 4 minutes OF T1.1 starting",
        ),
        (
            "T1.4 SHALL start at least 4 minutes AFTER T1.1",
            "T1.4 SHALL start at least 5 minutes AFTER T1.1",
        ),
        ("T1.1 SHALL complete WITHIN 6 minutes OF T1.4", "T1.1 SHALL complete WITHIN 5m OF T1.4"),
        ("T1.2 SHALL complete WITHIN 1 day, if it runs", "T1.2 SHALL complete WITHIN 1 day"),
        ("T1.3 SHALL complete WITHIN 1 second", "T1.3 SHALL complete WITHIN 1h OF T1.1 failing"),
        ("The plan SHALL complete WITHIN 7 minutes", "The plan SHALL complete WITHIN 6 minutes"),
    ],
)
def test_times_mean_what_they_do_in_a_check(kept, broken):
    tasks = "- [ ] 1.1 A\n- [ ] 1.2 B (needs: 1.1)\n- [ ] 1.3 C (on-failure: 1.2)\n- [ ] 1.4 D\n"
    steps = "1.1 active", "1.1 failed", "1.2 skipped", "1.3 skipped", "1.4 active", "1.4 succeeded"
    for rule, verdict in ((kept, "holds"), (broken, "violated")):
        monitor = Monitor(verifier(tasks, f"{rule}."))
        for step, time in zip(steps, (0, 60, 60, 60, 300, 420), strict=True):
            monitor.feed(*step.split(), time)
        assert monitor.verdicts[-1].verdict == verdict, rule


@pytest.mark.parametrize(
    ("rule", "task", "code", "words"),
    [
        (ORDER, "1.1", 0, "open: "),
        (ORDER, "1.3", 1, "violated at event 1: "),
        (ORDER, "1.2", 1, "illegal at event 1: T1.2 starts before T1.1 is settled"),
        ("[]!active(T1.1)", "1.1", 1, "violated at event 1: "),
        ("IF T1.1 fails THEN T1.2 SHOULD NOT run.", "1.1", 0, "open: "),
        ("T1.1 SHALL be reachable.", "1.1", 0, "not-monitored: "),
        ("IF T1.1 succeeds THEN T1.3 SHALL run.", "1.1", 0, "open: "),
    ],
)
def test_exit_codes(watch, rule, task, code, words):
    rule = f"It SHALL be so:\n\n```ltl\n{rule}\n```" if rule[0] == "[" else rule
    ran = watch(rule, line(task, "active"))
    assert (ran.code, words in ran.out, "untriggerable" in ran.out) == (code, True, False)


@pytest.mark.parametrize(
    "rule", ["IF T1.4 fails THEN T1.3 SHALL NOT run.", "T1.4 SHALL complete WITHIN 1 hour."]
)
def test_a_monitor_that_cannot_be_triggered_is_reported(project, cli, rule):
    root = project(TASKS + "- [ ] 1.4 Never (needs: 1.1; on-failure: 1.1)\n", rule)
    (root / "events").touch()
    assert "untriggerable: " in cli("monitor", "--events", "events").out


@pytest.mark.parametrize(
    "bad",
    [
        "{",
        "[]",
        line(1.1, "active"),
        line("1.1", "done"),
        line("1.1", "failed", "noon"),
        line("1.1", "failed", True),
        line("1.1", "failed", float("nan")),
    ],
)
def test_a_bad_line_is_named(watch, bad):
    ran = watch(ORDER, line("1.1", "active") + "\n" + bad)
    assert (ran.code, "events:3: " in ran.err) == (2, True)


@pytest.mark.parametrize("options", [(), ("--run-actions",)])
def test_an_action_runs_only_when_asked(watch, tmp_path, options):
    rule = f"{ORDER}\n\n- on-violation: `echo paged > page`"
    assert watch(rule, line("1.1", "active") + line("1.1", "failed"), *options).code == 0
    assert not (tmp_path / "page").exists()
    assert watch(rule, line("1.3", "active"), *options).code == 1
    assert (tmp_path / "page").exists() == bool(options)


def test_the_log_is_the_default(project, cli):
    root = project(TASKS, ORDER)
    assert cli("monitor").code == 2
    log = Log(veriplan.Target(root, root / "openspec/changes/demo"), None)
    for task in ("1.1", "1.3"):
        log.append("try", task=task, passed=True)
    ran = cli("monitor")
    assert (ran.code, "holds at event 2: " in ran.out) == (0, True)
    log.path.write_text("", encoding="utf-8")
    assert cli("monitor").code == 2


def test_a_verdict_is_printed_while_the_stream_is_open(project):
    command = [sys.executable, "-m", "veriplan", "monitor", "--events", "-", "--format", "json"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=project(TASKS, ORDER), text=True, **pipes) as process:
        print(line("1.3", "active"), file=process.stdin, flush=True)
        found = [json.loads(process.stdout.readline())["kind"] for _ in range(2)]
        process.communicate()
    assert (found, process.returncode) == (["illegal", "violated"], 1)


NOW = 1_767_348_000


@pytest.mark.parametrize(
    ("times", "said"),
    [
        ((NOW * 10**3,), "milliseconds"),
        ((NOW * 10**6,), "microseconds"),
        ((NOW * 10**9,), "nanoseconds"),
        ((-1,), "not a time"),
        (("0001-01-01T00:00:00Z",), "not a time"),
        (("9999-12-31T00:00:00Z",), "not a time"),
        ((NOW, NOW - 1), "T1.1 ends 1 s before it starts"),
        ((0, NOW), "56 years from the first"),
        ((NOW, NOW + 60, NOW + 60, NOW + 5), "T1.3 follows the end of T1.1"),
    ],
)
def test_a_time_that_cannot_be_right_is_refused(watch, times, said):
    rule = "T1.3 SHALL complete WITHIN 1 hour."
    steps = ("1.1", "active"), ("1.1", "succeeded"), ("1.2", "skipped"), ("1.3", "active")
    events = [(*step, time) for step, time in zip(steps, times, strict=False)]
    ran = watch(rule, "".join(line(*event) for event in events))
    assert (ran.code, f"events:{len(events)}: " in ran.err, said in ran.err) == (2, True, True)
    monitor = Monitor(verifier(TASKS, rule))
    kinds(monitor, *events[:-1])
    with pytest.raises(veriplan.InputError, match=said):
        monitor.feed(*events[-1])
    assert monitor.feed(*events[-1][:2], times[-2] if times[1:] else NOW) == []


def test_parallel_work_may_report_out_of_order():
    tasks = "## 1. Go [concurrent]\n- [ ] 1.1 A\n- [ ] 1.2 B\n"
    monitor = Monitor(verifier(tasks, "T1.1 SHALL complete WITHIN 1 hour."))
    events = ("1.1", "active", 100), ("1.2", "active", 0), ("1.1", "succeeded", 3650)
    assert kinds(monitor, *events) == [[], [], ["violated"]]


def test_a_log_is_read_though_its_clock_went_back(project, cli):
    root = project(TASKS, ORDER)
    log = Log(veriplan.Target(root, root / "openspec/changes/demo"), None)
    log.append("start", task="1.1", time=NOW)
    log.append("try", task="1.1", passed=True, time=NOW - 60)
    assert cli("monitor").code == 0


def test_a_claim_that_was_not_read_is_refused_before_any_event(watch):
    ran = watch("T1.1 SHALL complete BEFORE T7.7.", line("1.1", "active"))
    assert (ran.code, ran.out, "T7.7" in ran.err) == (2, "", True)
