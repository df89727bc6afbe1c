"""The notation for failures means one thing to every command."""

import json
import random
import re
from itertools import compress

import pytest

import reference
import veriplan
from random_plans import random_plan
from support import codes, verdicts, verifier
from veriplan.model import Model

RELEASE = """\
# Release [stop-on-failure]
## 1. Deploy
- [ ] 1.1 Pull from the mirror (retries: 2; continue-on-failure; takes: 1m)
- [ ] 1.2 Pull from the registry (on-failure: 1.1; takes: 5m)
- [ ] 1.3 Start the new version (needs: 1.1 or 1.2; takes: 2m; sets: live=new)
- [ ] 1.4 Check its health (takes: 10m)
## 2. Roll back [on-failure: 1.3, 1.4]
- [ ] 2.1 Stop the new version (takes: 1m)
- [ ] 2.2 Start the old version (needs: 2.1; takes: 2m; sets: live=old)
## 3. Close
- [ ] 3.1 Announce the release (unless: 2.1; takes: 1m)
- [ ] 3.2 Release the lock (always; takes: 1m)
"""


def ran(tasks, *failing):
    model = verifier(tasks).model
    assert [*model.plan.unread, *model.broken] == []
    ends = model.outcomes(model.leaves, frozenset(model.members(each)[0] for each in failing))
    return " ".join(model.plan.tasks[at].id for at in model.leaves if ends[at] != "skipped")


def outcomes(model, fails):
    ends = model.outcomes(model.leaves, frozenset(compress(model.leaves, fails)))
    return [ends[at] for at in model.leaves]


def samples(count, most):
    return (random_plan(random.Random(seed), most, failures=True) for seed in range(count))


@pytest.mark.parametrize(
    ("failing", "tasks"),
    [
        ("", "1.1 1.3 1.4 3.1 3.2"),
        ("1.1", "1.1 1.2 1.3 1.4 3.1 3.2"),
        ("1.1 1.2", "1.1 1.2 3.2"),
        ("1.3", "1.1 1.3 2.1 2.2 3.2"),
        ("1.4 2.1", "1.1 1.3 1.4 2.1 3.2"),
    ],
)
def test_what_runs_after_a_failure(failing, tasks):
    assert ran(RELEASE, *failing.split()) == tasks


def test_a_stop_passes_through_a_handler_and_spares_what_runs_beside_it():
    tasks = (
        "- [ ] 1.1 [P] A (stop-on-failure)\n- [ ] 1.2 [P] B\n- [ ] 1.3 C (on-failure: 1.1)\n"
        "- [ ] 1.4 D (needs: 1.3)\n- [ ] 1.5 E (always; needs: 1.1)\n- [ ] 1.6 F (needs: 1.2)"
    )
    assert ran(tasks, "1.1") == "1.1 1.2 1.3 1.4"


def test_a_half_skipped_phase_meets_a_note_but_not_a_marker():
    first = "## 1. A\n- [ ] 1.1 A\n## 2. B\n- [ ] 2.1 B\n- [ ] 2.2 C (needs: 1.1)\n"
    first += "- [ ] 2.3 Mend (on-failure: 2.1)\n"
    assert ran(first + "## 3. C\n- [ ] 3.1 D (needs: phase 2)", "1.1") == "1.1 2.1 3.1"
    assert ran(first + "## 3. C [needs: 2]\n- [ ] 3.1 D", "1.1") == "1.1 2.1"
    assert ran(first + "## 3. C [needs: 2]\n- [ ] 3.1 D") == "1.1 2.1 2.2 3.1"


@pytest.mark.parametrize(
    "title",
    [
        "# Plan [stop-on-failure]\n## 1. A",
        "# Plan `[Stop-On-Failure]`\n# 1. A",
        "## 1. A\n### Part [stop-on-failure]",
    ],
)
def test_a_marker_reaches_the_tasks_under_any_level_of_heading(title):
    assert ran(f"{title}\n- [ ] 1.1 A\n# 2. B\n- [ ] 2.1 B", "1.1") == "1.1"


def test_a_marker_on_the_title_leaves_the_phases_apart():
    tasks = "# Plan [stop-on-failure]\n## 1. A [concurrent]\n- [ ] 1.1 A\n- [ ] 1.2 B\n"
    assert ran(tasks + "## 2. B\n- [ ] 2.1 C", "1.1") == "1.1 1.2"


def test_every_choice_of_failures_ends_as_in_the_reference():
    for sample in samples(150, 7):
        model = verifier(sample.text).model
        for fails, state in reference.all_ends(sample.plan):
            assert outcomes(model, fails) == state, (sample.text, fails)


@pytest.mark.parametrize("marker", ["", "[needs: 1]", "[concurrent]"])
def test_the_guards_of_stops_grow_in_step_with_the_plan(marker):
    tasks = "## 1. A\n- [ ] 1.1 A\n" + "".join(
        f"## {p}. B [stop-on-failure] {marker}\n"
        + "".join(f"- [ ] {p}.{t} B\n" for t in range(1, 201))
        for p in (2, 3)
    )
    guards = {guard for each in verifier(tasks).model.guards for guard in each}
    assert sum(len(guard.tasks) for guard in guards) < 3 * 400


@pytest.mark.parametrize(
    "note",
    [
        *("(stop on failure)", "(stop_on_failure)", "(stop-on-failur)", "(stop-on-fail)"),
        *("(abort on error)", "(continue-on-error: true)", "(stop-on-failure: false)"),
        *("[stop-on-failure]", "stop-on-failure", "(stop-on-failure", "{always}", "(alway)"),
        *("(if: always)", "(optional; always)", "(writes: db, stop on failure)"),
        *("(stop-on-failure; continue-on-failure)", "(retry: 2)", "(retries 2)", "(2 retries)"),
        *("(retries: 100)", "(retries: -1)", "(retries: two)", "(unles: 1.1)", "(unless 1.1)"),
        *("(needs: 1.1, 1.1 or 1.1)", "(needs: 1.1 or a review)", "(needs: 1.1 and/or 1.1)"),
        *("(needs: either 1.1 or 1.1)", "(needs: not 1.1)", "(on-success: 1.1)", "(attempts: 3)"),
        *("(on-failure: stop)", "(on-failure: any)", "(on-error: continue)", "(fail-fast)"),
    ],
)
def test_a_slip_in_a_note_is_unread(note):
    tasks = f"- [ ] 1.1 Build\n- [ ] 1.2 Test {note}\n- [ ] 1.3 Ship"
    report = verifier(tasks, "T1.3 SHALL ALWAYS run.", "T1.1 SHALL ALWAYS run.").report()
    assert verdicts(report) == ["unchecked", "holds"]


@pytest.mark.parametrize(
    "marker",
    [
        *("[stop on failure]", "(stop-on-failure)", "[stop-on-falure]", "stop-on-failure"),
        *("[stop-on-failure", "[alwys]", "(always)", "[need: 1]", "[needs 1]", "[on failure: 1]"),
        *("[onfailure: 1]", "[on-failure]", "[stop-on-failure, quick]", "[retry: 2]"),
        *("[stop-on-failure] [continue-on-failure]", "[unless: the weekend, 1]", "[concurrent: 3]"),
        *("[on-failure: any]", "[needs: Build]", "[fail-fast]", "[finally]", "[if: always()]"),
    ],
)
@pytest.mark.parametrize(
    "heading", ["# Plan {}\n## 1. A\n- [ ] 1.1 A\n## 2. B", "## 1. A\n- [ ] 1.1 A\n## 2. B {}"]
)
def test_a_slip_in_a_marker_is_unread(heading, marker):
    report = verifier(f"{heading.format(marker)}\n- [ ] 2.1 B", "T2.1 SHALL ALWAYS run.").report()
    assert verdicts(report) == ["unchecked"]


@pytest.mark.parametrize(
    "text",
    [
        *("(always use TLS)", "(never, sometimes, always)", "(unless it is Friday)"),
        *("(retry logic)", "(with retries)", "(unless: it rains)", "`(stop on failure)`"),
        *("and stop on failure of the disk", "(2 entries)", "(always on)", "[always](a.md)"),
        *("(finally)", "(attempts 3)"),
    ],
)
def test_prose_stays_text(text):
    plan = verifier(f"## 1. Work {text}\n- [ ] 1.1 Build {text}").plan
    assert (plan.findings, plan.tasks[0].text) == ((), f"Build {text}")


@pytest.mark.parametrize(
    ("step", "advice"),
    [
        ("Page the team if 1.1 fails", "add (on-failure: 1.1)"),
        ("Page the team (skip if 1.1 passes)", "add (on-failure: 1.1)"),
        ("Ship if 1.1 passes (on-failure: 1.1)", "add (needs: 1.1)"),
        ("Stop the service if 1.1 fails (on-failure: 1.1)", None),
        ("Ship, and skip this if 1.1 fails", None),
        ("Ship if 1.1 passes", None),
    ],
)
def test_words_that_the_guards_contradict_are_unread(step, advice):
    plan = verifier(f"- [ ] 1.1 Build (stop-on-failure)\n- [ ] 1.2 {step}").plan
    assert [advice in each.fix for each in plan.unread] == ([True] if advice else [])


def test_a_version_in_a_note_is_no_task():
    assert verifier("- [ ] 1.1 Build\n- [ ] 1.2 Ship (needs: Python 3.11)").plan.findings == ()


def test_a_limit_on_concurrency_is_refused_with_advice():
    (finding,) = verifier("## 1. Work [concurrent: 3]\n- [ ] 1.1 Build").plan.unread
    assert "`after`" in finding.fix


def test_a_group_is_no_choice_but_a_phase_on_a_heading_is():
    ways = "## 1. A\n- [ ] 1.1 A\n- [ ] 1.2 B\n## 2. B [on-failure: 1]\n- [ ] 2.1 C\n- [ ] 2.2 D\n"
    noted = ways + "## 3. C\n- [ ] 3.1 E (needs: phase 1 or phase 2)"
    report = verifier(noted, "T3.1 SHALL be reachable.").report()
    assert ("group-as-choice" in codes(report, "blocker"), verdicts(report)) == (
        True,
        ["unchecked"],
    )
    marked = ways + "## 3. C [needs: 1 or 2]\n- [ ] 3.1 E"
    assert ran(marked, "1.2").endswith("3.1")
    assert ran(marked, "1.2", "2.1").endswith("2.2")


@pytest.mark.parametrize(
    ("step", "warned"),
    [
        ("- [ ] 1.3 Roll back the release", True),
        ("- [ ] 1.3 Restore the database from the snapshot", True),
        ("- [ ] 1.3 Point the DNS back to the old cluster", True),
        ("## 2. Rollback\n- [ ] 2.1 Stop the writers", True),
        ("- [ ] 1.3 Roll back the release (on-failure: 1.2)", False),
        ("- [ ] 1.3 Revert the debug flag (always)", False),
        ("- [ ] 1.3 Write the rollback script", False),
        ("- [ ] 1.3 Restore the snapshot to a scratch host", False),
        ("## 2. Rollback support\n- [ ] 2.1 Add the command", False),
    ],
)
def test_a_rollback_on_the_happy_path_is_warned_of(step, warned):
    tasks = "## 1. Go\n- [ ] 1.1 Build\n- [ ] 1.2 Ship{}\n" + step
    assert (
        "unguarded-rollback" in codes(verifier(tasks.format(" (needs: 1.1)")).report())
    ) == warned
    claimed = verifier(tasks.format(""), "T1.1 SHALL complete BEFORE T1.2.").report()
    assert ("unguarded-rollback" in codes(claimed)) == warned
    assert "unguarded-rollback" not in codes(verifier(tasks.format("")).report())


def test_only_a_stop_that_is_written_for_handlers_is_warned_of():
    assert "stop-on-handler" not in codes(verifier(RELEASE).report())
    written = RELEASE.replace("Stop the new version (", "Stop the new version (stop-on-failure; ")
    assert codes(verifier(written).report()).count("stop-on-handler") == 1


def test_a_deadline_takes_the_worst_run_with_all_its_tries():
    for seed, sample in enumerate(samples(60, 6)):
        chance, text = random.Random(seed), sample.text.replace("retries: 2", "retries: 0")
        hours = [chance.randint(1, 9) for _ in sample.plan]
        model, lines = verifier(text).model, text.splitlines()
        for at, length in zip(model.leaves, hours, strict=True):
            note = f"takes: {length * 30}m; retries: 1"
            lines[model.plan.tasks[at].location.line - 1] += f" ({note})"
        phases = ", ".join(phase.id for phase in model.plan.phases)
        lines.append(f"## 9. End [after: {phases}]\n- [ ] 9.1 End (always; takes: 1h)")
        worst = 0
        for _, state in reference.all_ends(sample.plan):
            over = []
            for task, end, length in zip(sample.plan, state, hours, strict=True):
                start = max((over[each] for each in task.waits), default=0)
                over.append(start + length * (end != "skipped"))
            worst = max(worst, *over)
        rules = (f"T9.1 SHALL complete WITHIN {worst + more} hours." for more in (1, 0))
        assert verdicts(verifier("\n".join(lines), *rules).report()) == ["holds", "violated"], text


def test_many_fallbacks_under_a_stop_do_not_multiply():
    phase = "## {0}. Go\n- [ ] {0}.1 A (continue-on-failure; takes: 1h)\n"
    phase += "- [ ] {0}.2 B (on-failure: {0}.1; takes: 2h)\n"
    tasks = "# Plan [stop-on-failure]\n" + "".join(map(phase.format, range(1, 41)))
    rules = (f"T40.3 SHALL complete WITHIN {hours} hours." for hours in (121, 120))
    report = verifier(tasks + "- [ ] 40.3 End (always; takes: 1h)", *rules).report()
    assert verdicts(report) == ["holds", "violated"]


def test_each_failure_and_blast_radius_match_the_reference(project, cli):
    for sample in samples(25, 7):
        project(sample.text)
        rows = cli("simulate", "--each-failure", "--format", "json").json["failures"]
        tasks = cli("simulate", "--runs", 1, "--format", "json").json["tasks"]
        ends, ids = dict(reference.all_ends(sample.plan)), [row["id"] for row in rows]
        usual = ends[(False,) * len(ids)]
        for at, row in enumerate(rows):
            state = ends[tuple(each == at for each in range(len(ids)))]
            earlier = {at, *reference.awaited(sample.plan, at)}
            runs = [n for i, n in enumerate(ids) if state[i] != "skipped" and i not in earlier]
            lost = [n for i, n in enumerate(ids) if state[i] == "skipped" != usual[i]]
            assert (row["still_runs"], row["skipped"]) == (runs, lost), sample.text
            assert (row["fails"], tasks[at]["blast_radius"]) == (state[at] == "failed", len(lost))


def test_each_failure_gives_what_is_left_changed_and_the_time(project, cli):
    folder = project(RELEASE) / "openspec/changes/demo"
    (folder / "veriplan.yaml").write_text("state: {live: old}")

    def rows(*more):
        found = cli("simulate", "--each-failure", "--format", "json", *more).json["failures"]
        return {row["id"]: (row["changed"], row["duration_s"] / 60) for row in found}

    assert (rows()["1.1"], rows()["1.4"]) == (({"live": "new"}, 22), ({}, 17))
    assert rows("--fail", "1.4")["2.2"] == ({"live": "new"}, 17)
    text = cli("simulate", "--each-failure").out
    assert re.search(r"T1.3 Start the new version +T2.1, T2.2, T3.2 +T1.4, T3.1 +- +7m", text)
    assert cli("simulate", "--each-failure", "--runs", 5).code == 2


def test_retries_raise_the_odds_and_the_time(project, cli):
    project(
        "- [ ] 1.1 Pull (retries: 2; success: 50%; takes: 1m)\n"
        "- [ ] 1.2 Undo (on-failure: 1.1)\n- [ ] 1.3 Tell (needs: 1.2)"
    )
    found = cli("simulate", "--runs", 20000, "--format", "json").json
    assert found["p_goal"] == pytest.approx(0.875, abs=0.01)
    assert found["duration_s"]["p95"] == 180


@pytest.mark.parametrize(
    ("tasks", "failing", "met"),
    [
        (RELEASE, "1.1", True),
        (RELEASE, "1.1,1.2", False),
        (RELEASE, "1.4", False),
        (
            "- [ ] 1.1 A\n- [ ] 1.2 B (continue-on-failure)\n- [ ] 1.3 C (on-failure: 1.2)",
            "1.2",
            True,
        ),
        (
            "- [ ] 1.1 A\n- [ ] 1.2 B (continue-on-failure)\n- [ ] 1.3 C (on-failure: 1.2)",
            "1.2,1.3",
            False,
        ),
        ("- [ ] 1.1 A (continue-on-failure)\n- [ ] 1.2 B (needs: 1.1)", "1.1", False),
        ("## 1. All [continue-on-failure]\n- [ ] 1.1 A\n- [ ] 1.2 B", "1.1", False),
    ],
)
def test_the_default_goal_lets_an_optional_task_fail(project, cli, tasks, failing, met):
    project(tasks)
    assert cli("simulate", "--format", "json", "--fail", failing).json["goal_met"] == met


@pytest.mark.parametrize(
    ("tasks", "rule", "words"),
    [
        (RELEASE, "T1.4 SHALL ALWAYS run.", "which has `stop-on-failure`    tasks.md:1"),
        (
            "## 1. A\n- [ ] 1.1 A\n- [ ] 1.2 B\n## 2. B [on-failure: 1]\n"
            "- [ ] 2.1 C (on-failure: 1.2)\n- [ ] 2.2 D\n## 3. C [needs: 1 or 2]\n- [ ] 3.1 E",
            "IF T1.2 and T2.2 succeed THEN T3.1 SHALL run.",
            "without T2.1, phase 2 does not count",
        ),
        (
            "# Go [stop-on-failure]\n## 1. A\n"
            + "".join(f"- [ ] 1.{at} A\n" for at in range(1, 10))
            + "## 2. B\n- [ ] 2.1 Undo (on-failure: 1.1)\n- [ ] 2.2 Mend (always)",
            "IF T1.9 succeeds THEN T2.2 SHALL NOT run.",
            "add (on-failure: phase 1) to T2.2",
        ),
    ],
)
def test_a_violation_is_explained_in_the_notation(project, cli, tasks, rule, words):
    project(tasks, rule)
    assert words in cli("check", "--lax").out


def test_an_export_reads_back_with_the_same_guards(project, cli, tmp_path):
    for sample in samples(25, 7):
        project(sample.text)
        assert cli("export", "-o", "out").code == 0
        plan = veriplan.check(tmp_path / "out/ir.yaml").changes[0].plan
        assert not plan.change.errors, sample.text
        old, new = verifier(sample.text).model, Model(plan)
        for at in old.leaves:
            assert old.plan.directory.tries(at) == plan.directory.tries(at)
        for fails, state in reference.all_ends(sample.plan):
            assert outcomes(new, fails) == state, (sample.text, fails)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version: 2", "version: 1", "came with version 2"),
        ("value: '2'", "value: many", "`retries` cannot be `many`"),
        ("key: always\n    value: 'true'", "key: always\n    value: 'false'", "cannot be `false`"),
        ("  - heading 2\n", "  - heading 7\n", "cannot have these headings"),
        ("kind: needs\n  choice: 1", "kind: unless\n  choice: 1", "can be a choice"),
    ],
)
def test_a_damaged_export_is_refused(project, cli, tmp_path, old, new, message):
    project(RELEASE)
    cli("export", "-o", "out")
    path = tmp_path / "out/ir.yaml"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    (error,) = veriplan.check(path).changes[0].plan.change.errors
    assert message in error.message


def test_a_brief_tells_of_every_guard(project, cli):
    project(RELEASE)
    text = cli("prompt").out
    for words in (
        "Tries before it counts as failed: 3",
        "Skip it unless one of these failed: `T1.3`, `T1.4`",
        "but its handlers: `T1.1`, `T1.2`",
        "Skip it if one of these ran: `T2.1`",
        "If it fails, skip every task that waits for it",
        "No stop skips it",
    ):
        assert words in text


@pytest.mark.parametrize(("note", "freed"), [("", True), ("; stop-on-failure", False)])
def test_optimize_keeps_the_wait_for_a_stop(project, cli, note, freed):
    project(f"## 1. Go\n- [ ] 1.1 A (writes: a{note})\n- [ ] 1.2 B (writes: b)")
    assert ("[concurrent]" in cli("optimize").out) == freed


def test_optimize_frees_tasks_behind_a_stop(project, cli):
    project(
        "## 1. Ask\n- [ ] 1.1 Ask (stop-on-failure)\n"
        "## 2. Go\n- [ ] 2.1 A (writes: a)\n- [ ] 2.2 B (writes: b)"
    )
    assert "add [concurrent] to phase 2" in cli("optimize").out


WORK = """\
# Work [stop-on-failure]
- [ ] 1.1 Migrate (retries: 1)
  - verify: `test -e migrated`
- [ ] 1.2 Switch
  - verify: `test -d openspec`
- [ ] 1.3 Drop
  - verify: `test -d openspec`
- [ ] 1.4 Restore (on-failure: 1.1)
  - verify: `test -d openspec`
"""


def test_run_and_next_wait_for_the_last_try_and_then_stop(project, cli):
    def turn():
        found = cli("next", "--format", "json").json
        return [each["id"] for each in found["ready"]], found["skipped"]

    project(WORK)
    assert (cli("run", "1.1").code, turn()) == (1, ([], []))
    assert "1 try left" in cli("next").out
    assert (cli("run", "1.1").code, turn()) == (1, (["1.4"], ["1.2", "1.3"]))
    assert "has failed 2 times" in cli("run", "1.1").err
    assert "T1.1 failed, with `stop-on-failure`" in cli("run", "1.2").err
    assert (cli("run", "1.2", "--force").code, turn()) == (0, (["1.4"], ["1.3"]))


@pytest.mark.parametrize(
    "edit", [(" [stop-on-failure]", ""), ("Switch", "Switch (always)"), (" (retries: 1)", "")]
)
def test_a_seal_pins_the_notation(project, cli, edit):
    project(WORK)
    assert cli("seal").code == 0
    project(WORK.replace(*edit))
    assert "weakened" in cli("run", "1.1").err


@pytest.mark.parametrize(
    ("events", "illegal", "verdict"),
    [
        ("1.1:active 1.1:failed 1.1:active 1.1:succeeded 1.2:active", 0, "holds"),
        ("1.1:active 1.1:failed 1.1:active 1.1:failed 1.1:active", 1, "violated"),
        ("1.1:active 1.1:failed 1.2:skipped", 0, "violated"),
        ("1.1:active 1.1:failed 1.2:active", 1, "violated"),
        ("1.1:active 1.1:failed", 0, "violated"),
    ],
)
def test_the_monitor_takes_tries_as_one_task(project, cli, tmp_path, events, illegal, verdict):
    project(WORK, "It SHALL be so:\n\n```ltl\n[]!failed(T1.1)\n```")
    pairs = (dict(zip(("task", "status"), it.split(":"), strict=True)) for it in events.split())
    (tmp_path / "events").write_text("\n".join(map(json.dumps, pairs)))
    lines = cli("monitor", "--events", "events", "--format", "json").out.splitlines()
    counts = json.loads(lines[-1])["counts"]
    assert (counts["illegal"], counts[verdict]) == (illegal, 1)


def test_a_diagram_draws_the_failure_paths_apart(project, cli):
    project(RELEASE)
    text = cli("visualize").out
    assert re.findall(r"(\w+)\{\{.*:::handler", text) == ["t1_2", "t2_1", "t2_2"]
    assert re.findall(r"subgraph (failure\d)", text) == ["failure1", "failure2"]
    entries = re.findall(r'(\w+) ==>\|"on failure"\| (\w+)', text)
    assert entries == [("t1_1", "t1_2"), ("t1_3", "t2_1"), ("t1_4", "t2_1")]
    for part in ("t1_1 --> t1_3", "t1_4 --> t3_1", "stop-on-failure", "(always)", "(unless: 2.1)"):
        assert part in text


def test_a_diagram_draws_a_handlers_own_trigger_and_not_its_headings(project, cli):
    project(RELEASE.replace("## 3.", "- [ ] 2.3 Page (on-failure: 2.2)\n## 3."))
    assert re.findall(r'(\w+) ==>\|"on failure"\| t2_3', cli("visualize").out) == ["t2_2"]
