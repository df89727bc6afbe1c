"""`veriplan optimize` loosens only what is safe, and says what it gains."""

import os
import random
from itertools import permutations

import pytest

from support import verdicts, verifier

TASKS = "openspec/changes/demo/tasks.md"
FREE = "## 1. Build\n- [ ] 1.1 A (writes: a; takes: 1h)\n- [ ] 1.2 B (writes: b; takes: 1h-2h)\n"
LOOSE = FREE.replace("Build", "Build [concurrent]")


@pytest.fixture
def optimize(project, cli):
    def run(tasks, *rules):
        path = project(tasks, *rules) / TASKS
        report = cli("optimize", "--write", "--format", "json").json
        assert cli("optimize", "--format", "json").json["proposals"] == []
        return path.read_text("utf-8"), report

    return run


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (FREE, LOOSE),
        ("- [ ] 1.1 A\n- [ ] 1.2 B (after: 1.1)\n", "- [ ] 1.1 A\n- [ ] 1.2 B\n"),
        ("- [ ] 1.1 A\n- [ ] 1.2 B\n  - *(depends on 1.1)*\n", "- [ ] 1.1 A\n- [ ] 1.2 B\n"),
        (
            "## 1. X [concurrent]\n- [ ] 1.1 A\n- [ ] 1.2 B (needs: 1.1)\n"
            "- [ ] 1.3 C (after: 1.1, 1.2)\n",
            "## 1. X [concurrent]\n- [ ] 1.1 A\n- [ ] 1.2 B (needs: 1.1)\n"
            "- [ ] 1.3 C (after: 1.2)\n",
        ),
        (
            "- [ ] 1.1 甲\n- [ ] 1.2 乙（after：1.1；reads：表）\n",
            "- [ ] 1.1 甲\n- [ ] 1.2 乙（reads：表）\n",
        ),
        (LOOSE.replace("writes: b", "after: 1.1; writes: b"), LOOSE),
        (
            FREE + "- [ ] 1.3 C\n",
            FREE.replace(" A", " [P] A").replace("2 B", "2 [P] B") + "- [ ] 1.3 C\n",
        ),
        (FREE + "- [ ] 1.3 C (reads: a)\n", LOOSE + "- [ ] 1.3 C (reads: a; after: 1.1)\n"),
        (
            "## 1. X\n- [ ] 1.1 A (writes: a)\n## 2. Y\n- [ ] 2.1 B (writes: b)\n"
            "## 3. Z\n- [ ] 3.1 C\n",
            "## 1. X\n- [ ] 1.1 A (writes: a)\n## 2. Y [after: none]\n- [ ] 2.1 B (writes: b)\n"
            "## 3. Z [after: 1, 2]\n- [ ] 3.1 C\n",
        ),
    ],
)
def test_edits(optimize, before, after):
    assert optimize(before)[0] == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("after: 1.1, owner: sre", "owner: sre"),
        ("owner: sre; after: 1.1", "owner: sre"),
        ("owner: a, b, after: 1.1,takes: 2h", "owner: a, b,takes: 2h"),
        ("reads: s3://a, db:users, depends on 1.1", "reads: s3://a, db:users"),
    ],
)
def test_what_shares_parentheses_with_a_needless_note_stays(optimize, before, after):
    tasks = "- [ ] 1.1 A\n- [ ] 1.2 B ({})\n"
    assert optimize(tasks.format(before))[0] == tasks.format(after)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("writes: a", "reads: a"),
        ("writes: a", "takes: 1h"),
        ("sets: v=1", "requires: v>=1"),
        ("writes: src/", "reads: ./SRC/a.py"),
        ("writes: *.py", "reads: a.py"),
        ("writes: a", "writes: b; needs: 1.1"),
    ],
)
def test_a_needed_wait_stays(optimize, first, second):
    tasks = f"## 1. X\n- [ ] 1.1 A ({first})\n- [ ] 1.2 B ({second})\n"
    assert optimize(tasks)[0] == tasks


def test_a_claim_keeps_its_order(optimize):
    assert optimize(FREE, "T1.1 SHALL complete BEFORE T1.2.")[0] == FREE


def test_a_claim_that_cannot_be_checked_stops_all_loosening(optimize):
    untimed = FREE.replace("; takes: 1h)", ")")
    text, report = optimize(untimed, "T1.1 SHALL complete WITHIN 1 hour.")
    assert text == untimed
    assert "no duration" in report["not_loosened"][0]


def test_the_second_check_catches_an_order_that_no_claim_names(optimize):
    tasks = FREE + "- [ ] 1.3 C (writes: c)\n"
    rule = "It SHALL hold.\n\n```ltl\nX active(T1.1)\n```"
    text, report = optimize(tasks, rule)
    assert verdicts(verifier(text, rule).report()) == ["holds"]
    assert "would be violated" in report["refused"][0]["reason"]


def test_past_the_ration_of_tries_a_batch_is_refused_whole(optimize, monkeypatch):
    phase = "## {0}. Go\n- [ ] Make (writes: a{0})\n- [ ] Use (reads: a{0})\n- [ ] C (writes: c)\n"
    phase += "- [ ] Rest\n"
    tasks = phase.format(1) + phase.format(2)
    assert "add [concurrent] to phase 2" in [each["step"] for each in optimize(tasks)[1]["refused"]]
    monkeypatch.setattr("veriplan_sim._optimize.search._WORK", 1)
    assert {
        "step": "add [concurrent] to phase 1, and 1 more",
        "reason": "too many to try one by one; taken together, "
        "a task that must be waited for has no id",
    } in optimize(tasks)[1]["refused"]


def test_the_report_shows_the_gain_and_writes_nothing(project, cli):
    path = project(FREE) / TASKS
    out = cli("optimize").out
    assert "Critical path before: 3h (1.1 → 1.2)" in out
    assert "Waves after:\n    1: 1.1, 1.2\n  Critical path after: 2h (1.2)" in out
    assert "+## 1. Build [concurrent]" in out
    assert path.read_text() == FREE
    project(FREE + "- [ ] 1.3 C\n")
    assert "by count of tasks. No `takes`: 1.3" in cli("optimize").out


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_write_keeps_encoding_line_ends_and_mode(project, cli, encoding):
    path = project(FREE) / TASKS
    path.write_bytes(FREE.replace("\n", "\r\n").encode(encoding))
    path.chmod(0o640)
    assert cli("optimize", "--write").code == 0
    assert path.read_bytes() == LOOSE.replace("\n", "\r\n").encode(encoding)
    assert path.stat().st_mode & 0o777 == 0o640


def test_json_for_two_changes_keeps_its_shape_when_one_is_unreadable(project, cli):
    project(FREE)
    project("\0", name="broken")
    ran = cli("optimize", "--format", "json")
    assert (ran.code, [each["plan_name"] for each in ran.json["changes"]]) == (2, ["demo"])


def random_plan(rng):
    lines, data = [], {}
    for phase in range(1, rng.randint(2, 4)):
        lines.append(f"## {phase}. P" + rng.choice(["", "", " [concurrent]", " [after: none]"]))
        for number in range(1, rng.randint(3, 5)):
            name, ids = f"{phase}.{number}", list(data)
            if rng.random() < 0.15:
                lines.append(f"- [ ] {name} G" + (f" (after: {rng.choice(ids)})" if ids else ""))
                name += ".1"
            data[name] = rng.choice([None, *"abcdef"])
            notes = [f"{rng.choice(['reads', 'writes'])}: {data[name]}"] if data[name] else []
            for key in rng.sample(["after", "after", "needs", "on-failure"], rng.randint(0, 2)):
                notes += [f"{key}: {rng.choice(ids)}"] if ids else []
            box = "  " * (name.count(".") - 1) + f"- [ ] {name}" + rng.choice(["", "", " [P]"])
            lines.append(f"{box} Do" + (f" ({'; '.join(notes)})" if notes else ""))
    rule = "T{} SHALL complete BEFORE T{}.".format(*rng.sample(list(data), 2))
    return "\n".join(lines) + "\n", data, rule


def pairs(model):
    tasks = model.plan.tasks
    every = permutations(model.leaves, 2)
    return {(tasks[a].id, tasks[b].id) for a, b in every if model.precedes(a, b)}


def test_random_plans_lose_only_permitted_orders(optimize):
    lost = 0
    for seed in range(int(os.environ.get("VERIPLAN_TEST_PLANS", "12"))):
        tasks, data, rule = random_plan(random.Random(seed))
        old, new = verifier(tasks, rule), verifier(optimize(tasks, rule)[0], rule)
        assert pairs(new.model) <= pairs(old.model)
        assert new.model.guards == old.model.guards
        assert verdicts(new.report()) == verdicts(old.report())
        for first, second in pairs(old.model) - pairs(new.model):
            assert None not in (data[first], data[second])
            assert data[first] != data[second]
            lost += 1
    assert lost


@pytest.mark.slow
def test_real_plans_are_not_reordered(shared, cli):
    roots = [each.parent for each in (shared / "corpus").glob("*/openspec")]
    changes = cli("optimize", *roots, "--format", "json").json["changes"]
    assert changes
    assert all(each["kind"] == "implied" for change in changes for each in change["proposals"])


@pytest.mark.parametrize(("hashes", "loosened"), [("###", True), ("####", False)])
def test_a_requirement_that_went_unread_stops_loosening(project, cli, hashes, loosened):
    tasks = "## 1. Go\n- [ ] 1.1 One (writes: a)\n- [ ] 1.2 Two (writes: b)\n"
    spec = f"## ADDED Requirements\n\n{hashes} Requirement: Fast\n\nThe API SHALL be fast.\n"
    path = project(tasks, spec=spec) / "openspec/changes/demo/tasks.md"
    cli("optimize", "--write")
    assert (path.read_text() != tasks) == loosened


@pytest.mark.parametrize(
    ("file", "loosened"), [("specs/core/spec.md", True), ("changes/demo/specs/core/more.md", False)]
)
def test_only_the_changes_own_hidden_requirements_stop_loosening(project, cli, file, loosened):
    root = project(FREE, "The API SHALL be fast.")
    hidden = root / "openspec" / file
    hidden.parent.mkdir(parents=True, exist_ok=True)
    hidden.write_text("## ADDED Requirements\n\n### Requirement: Old\n\nIt SHALL work.\n")
    assert "hidden-requirement" in cli("check", "--lax", "--format", "json").out
    ran = cli("optimize", "--format", "json")
    assert (ran.code, bool(ran.json.get("proposals"))) == (0 if loosened else 2, loosened)


@pytest.mark.parametrize(("name", "loosened"), [("Docker", True), ("a", False)])
def test_a_requires_that_is_text_still_ties_its_task_to_a_writer(optimize, name, loosened):
    text, _ = optimize(FREE.replace("writes: b", f"writes: b; requires: {name}"))
    assert ("[concurrent]" in text) == loosened
