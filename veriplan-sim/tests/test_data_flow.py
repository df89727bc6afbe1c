"""Data-flow findings, by example and against brute force."""

from itertools import combinations
from random import Random

import pytest

import reference
import veriplan
from random_plans import random_plan
from support import codes, verifier

DECIDED = {"write-conflict", "read-before-write", "precondition"}


def plan(*tasks, marker=""):
    return f"## 1. Work {marker}\n" + "".join(f"- [ ] 1.{n} {t}\n" for n, t in enumerate(tasks, 1))


def found(tasks, *rules, **settings):
    report = verifier(tasks, *rules, **settings).report()
    ours = {*DECIDED, "shared-file", "repeated-step", "data-flow-unchecked"}
    return [each for each in report.findings if each.code in ours or each.severity == "blocker"]


@pytest.mark.parametrize(
    ("tasks", "marker", "code", "fix"),
    [
        (["A (writes: x)", "B (writes: x)"], "[parallel]", "write-conflict", "add (after: 1.1)"),
        (["A (reads: x)", "B (writes: x)"], "", "read-before-write", "move T1.2 to just above"),
        (["A (sets: v=2)", "B (requires: v>=2)"], "", "precondition", "add (needs: 1.1) to T1.2"),
        (["Edit `a.py`", "Fix `./a.py`"], "[parallel]", "shared-file", "If either"),
        (["Edit `a/b.py`", "Fix `a\\b.py`"], "[parallel]", "shared-file", "If either"),
        (["Run tests", "Fix", "run tests.", "Run tests"], "", "repeated-step", "Make it one"),
    ],
)
def test_finding_and_fix(tasks, marker, code, fix):
    [finding] = found(plan(*tasks, marker=marker))
    assert (finding.code, finding.fix[: len(fix)]) == (code, fix)
    assert finding.evidence == ("decided" if code in DECIDED else "heuristic")


@pytest.mark.parametrize(
    ("tasks", "marker"),
    [
        (["A (writes: x)", "B (reads: x)"], ""),
        (["A (reads: x; writes: x)"], ""),
        (["A (sets: v=2)", "B (requires: v>=2; needs: 1.1)"], ""),
        (["A", "B (needs: 1.1; writes: x)", "C (on-failure: 1.1; writes: x)"], "[parallel]"),
        (["See `a.py` (reads: a.py)", "Copy `a.py` (reads: a.py)"], "[parallel]"),
        (["Edit `a.py`", "Fix `a.py`"], ""),
    ],
)
def test_sound_plans_are_quiet(tasks, marker):
    assert found(plan(*tasks, marker=marker)) == []


def test_a_fix_breaks_no_claim():
    tasks = plan("A (writes: x)", "B (writes: x)", marker="[parallel]")
    [finding] = found(tasks, "T1.1 SHALL run CONCURRENTLY WITH T1.2.")
    assert finding.fix.startswith("No simple edit")


@pytest.mark.parametrize(("condition", "code"), [("v=2", 1), ("w=2", 2), ("v=blue", 2)])
def test_exit_code_of_a_precondition(project, cli, condition, code):
    project(plan("A (sets: v=2)", f"B (requires: {condition})"), "T1.1 SHALL ALWAYS run.")
    assert cli("check", "--lax").code == code


def test_a_wide_phase_has_one_finding_for_each_task():
    assert len(found(plan(*["A (writes: x)"] * 600, marker="[parallel]"))) == 599


def test_real_plans_get_no_noise(shared):
    for root in (shared / "corpus").iterdir():
        for path in sorted(root.glob("openspec/changes/*/tasks.md"))[:4]:
            assert not [f for f in found(path.read_text("utf-8")) if f.severity != "blocker"]


def annotate(random, sample):
    """Give the tasks random notes. Return the line of each, and what each does."""
    rows = [at for at, line in enumerate(sample.lines) if "- [ ]" in line]
    deeper = [*(sample.lines[at].index("-") for at in rows[1:]), 0]
    rows = [at for at, n in zip(rows, deeper, strict=True) if n <= sample.lines[at].index("-")]
    uses = []
    for at in rows:
        options = {"reads": "x", "writes": "x", "sets": f"v={random.randrange(3)}"}
        options["requires"] = f"v>={random.randrange(2)}"
        uses.append({key: value for key, value in options.items() if random.random() < 0.5})
        sample.lines[at] += "".join(f" ({key}: {value})" for key, value in uses[-1].items())
    return [at + 1 for at in rows], uses


def faults(uses, before, after, value):
    """Yield what goes wrong in one step."""
    [at] = [at for at in range(len(uses)) if before[at] != after[at]]
    if after[at] != "active":
        return
    writers = [each for each, use in enumerate(uses) if "writes" in use]
    written = any(before[each] in ("succeeded", "failed") for each in writers)
    if "reads" in uses[at] and set(writers) - {at} and not written:
        yield "read-before-write", at
    if "requires" in uses[at] and (value is None or value < int(uses[at]["requires"][-1])):
        yield "precondition", at
    for pair in combinations([each for each, now in enumerate(after) if now == "active"], 2):
        a, b = (uses[each].keys() for each in pair)
        if "sets" in a & b or (
            "writes" in a | b and a & {"reads", "writes"} and b & {"reads", "writes"}
        ):
            yield "write-conflict", max(pair)


def value_after(uses, before, after, value):
    [at] = [at for at in range(len(uses)) if before[at] != after[at]]
    return int(uses[at]["sets"][-1]) if after[at] == "succeeded" and "sets" in uses[at] else value


def compare(seed, check, root):
    random = Random(seed)
    sample = random_plan(random, 7, failures=seed % 2 == 1)
    lines, uses = annotate(random, sample)
    first = random.choice([None, 0, 1]) if any("sets" in use for use in uses) else 0
    folder = root / "openspec/changes/demo"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "veriplan.yaml").write_text("" if first is None else f"state: {{v: {first}}}")
    start = ("pending",) * len(uses), first
    expected, seen, stack = set(), {start}, [start]
    while stack:
        state, value = stack.pop()
        for after in reference.successors(sample.plan, state):
            expected.update(faults(uses, state, after, value))
            if (node := (after, value_after(uses, state, after, value))) not in seen:
                seen.add(node)
                stack.append(node)
    report = check(sample.text)
    findings = [each for each in report.findings if each.code in DECIDED]
    assert {(each.code, lines.index(each.location.line)) for each in findings} == expected
    for finding in findings:
        (state, value), last = start, set()
        for position, status in finding.trace:
            at = report.model.leaves.index(position)
            after = (*state[:at], status, *state[at + 1 :])
            assert after in set(reference.successors(sample.plan, state))
            last = set(faults(uses, state, after, value))
            state, value = after, value_after(uses, state, after, value)
        assert (finding.code, lines.index(finding.location.line)) in last


@pytest.mark.parametrize("seed", range(20))
def test_findings_and_traces_match_brute_force(seed, check, tmp_path):
    compare(seed, check, tmp_path)


@pytest.mark.parametrize("note", ["takes: soon", "takes: 3d-1d", "success: 140%", "success: 90"])
def test_a_bad_note_names_its_line(note):
    [finding] = [each for each in found(plan("A", f"B ({note})")) if each.severity == "blocker"]
    assert (finding.code, finding.location.line) == ("bad-note", 3)
    assert note in finding.message


@pytest.mark.parametrize(
    ("value", "refused"),
    [
        ("v≥2", True),
        ("ready or done", True),
        ("ready || done", True),
        ("ready, a review", True),
        ("v is 2", True),
        ("a review", False),
        ("Docker, a ready cluster", False),
    ],
)
def test_a_requires_that_speaks_of_a_variable_is_never_taken_for_words(value, refused):
    findings = found(plan("A (sets: v=1, ready=false)", f"B (requires: {value})"))
    assert [each.code for each in findings] == (["bad-note"] if refused else [])


TEXT, WARNED, UNDECIDED, REFUSED = [], ["requires-as-text"], ["precondition"], ["bad-note"]


@pytest.mark.parametrize(
    ("value", "without_state", "with_state"),
    [
        ("a review", TEXT, TEXT),
        ("Docker", TEXT, WARNED),
        ("审批", TEXT, WARNED),
        ("Python ≥ 3.10", WARNED, WARNED),
        ("Python >= 3.10", WARNED, WARNED),
        ("green lint && code review", WARNED, WARNED),
        ("raedy", UNDECIDED, UNDECIDED),
        ("Raedy", TEXT, UNDECIDED),
        ("approved", UNDECIDED, UNDECIDED),
        ("mode=live", UNDECIDED, UNDECIDED),
        ("raedy || done", WARNED, REFUSED),
        ("`ready`", TEXT, REFUSED),
        ("v>>2", WARNED, REFUSED),
        ("2 <= v", WARNED, REFUSED),
        ("Node ≥ 18", WARNED, REFUSED),
        ("version>=2", UNDECIDED, UNDECIDED),
        ("Live=true", UNDECIDED, UNDECIDED),
        ("version>=2, a review", REFUSED, REFUSED),
    ],
)
def test_a_requires_blocks_only_if_it_may_speak_of_state(value, without_state, with_state):
    for first, expected in ("A", without_state), ("A (sets: v=1, ready=true)", with_state):
        report = verifier(plan(first, f"B (requires: {value})"), profile="lax").report()
        ours = [code for code in codes(report) if code in (*WARNED, *UNDECIDED, *REFUSED)]
        assert ours == expected
        assert report.exit_code == (0 if expected in (TEXT, WARNED) else 2)


def test_past_the_ration_of_traces_a_precondition_is_told_in_brief(monkeypatch):
    monkeypatch.setattr("veriplan_sim._flow.findings._TRACE_STEPS", 1)
    tasks = plan("A (sets: v=0)", "B (sets: v=1)", "C (requires: v=1)", "D (requires: v=1)")
    assert [each.message.partition(": ")[2] for each in found(tasks)] == [
        "T1.1 sets v=0, then T1.2 fails, then T1.3 starts while `v` is 0",
        "T1.1 sets v=0, then no other task that sets `v` succeeds, then T1.4 starts while `v` is 0",
    ]


@pytest.mark.parametrize(("needs", "failing"), [("", [42]), ("; needs: 1.30", [])])
def test_only_a_needed_setter_shields_from_a_distant_wrong_value(needs, failing):
    good = ["Set (sets: v=1)"] * 19
    tasks = plan("Set (sets: v=1)", *good, "Spoil (sets: v=0)", *good[1:], "Wait")
    tasks += f"- [ ] 1.41 Use (requires: v>=1{needs})\n"
    assert [each.location.line for each in found(tasks) if each.code in DECIDED] == failing


@pytest.mark.parametrize(
    ("tools", "code"),
    [
        ("[docker]", None),
        ("{docker: 90%}", None),
        ("[{name: docker, success: 0.9}]", None),
        ("[dokcer]", "unknown-tool"),
        ("{docker: 140%}", "unreadable-input"),
    ],
)
def test_tools(project, tools, code):
    root = project(plan("A (uses: docker)"))
    (root / "openspec/changes/demo/veriplan.yaml").write_text(f"tools: {tools}")
    report = veriplan.check(root, profile="lax").changes[0]
    assert {*codes(report)} & {"unknown-tool", "unreadable-input"} == {code} - {None}
