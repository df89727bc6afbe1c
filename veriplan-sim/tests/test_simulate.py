import itertools
import math
import random
import shutil
import tracemalloc

import pytest

from support import verifier

PLAN = """## 1. Prepare
- [ ] 1.1 Back up (takes: 10m-30m; sets: version=1)
- [ ] 1.2 Migrate (needs: 1.1; takes: 1h; success: 80%; sets: version=2)
- [ ] 1.3 Restore (on-failure: 1.2; takes: 20m)
## 2. Roll out [concurrent]
- [ ] 2.1 API (needs: 1.2; takes: 2h; success: 95%; sets: last=api)
- [ ] 2.2 Worker (needs: 1.2; takes: 1h; sets: last=worker)
- [ ] 2.3 Announce (after: 2.1, 2.2)
"""


@pytest.fixture
def simulate(project, cli):
    def run(tasks, *arguments):
        project(tasks)
        ran = cli("simulate", "--format", "json", *arguments)
        assert ran.code == 0, ran.err
        return ran.json

    return run


def test_the_plain_run_takes_upper_ends_and_sets_state_by_finishing_time(simulate):
    run = simulate(PLAN)
    assert (run["duration_s"], run["critical_path"]) == (12600, ["1.1", "1.2", "2.1", "2.3"])
    assert run["state"] == {"last": "api", "version": 2}
    assert (run["evidence"], run["goal_met"]) == ("decided", True)
    assert "take no time: T2.3." in "".join(run["assumptions"])


def test_a_failure_skips_what_needs_it(simulate):
    run = simulate(PLAN, "--fail", "T1.2")
    assert list(run["outcomes"].values())[1:4] == ["failed", "succeeded", "skipped"]
    assert (run["duration_s"], run["goal_met"]) == (6600, False)
    assert run["state"] == {"last": None, "version": 1}


@pytest.mark.parametrize("ids", ["T2.1-T2.2", "2.1,2.2", "task 2.1, T2.2", "２.１，２.２"])
def test_failures_are_named_as_in_a_note(simulate, ids):
    outcomes = simulate(PLAN, "--fail", ids)["outcomes"]
    assert [name for name, end in outcomes.items() if end == "failed"] == ["2.1", "2.2"]


def random_plan(rng):
    lines = ["## 1. Work [concurrent]"]
    odds = [rng.choice((0.3, 0.7, 0.9, 1)) for _ in range(5)]
    for at, chance in enumerate(odds):
        notes = [f"success: {chance}", f"takes: {rng.randint(1, 9)}m"]
        for key in ("needs", "on-failure", "after"):
            if at and rng.random() < 0.35:
                named = rng.sample(range(at), rng.randint(1, min(at, 2)))
                notes.append(f"{key}: {', '.join(f'1.{each + 1}' for each in named)}")
        lines.append(f"- [ ] 1.{at + 1} Step ({'; '.join(notes)})")
    return "\n".join(lines), odds


def test_sampled_odds_match_enumeration(simulate):
    covered = 0
    for seed in range(20):
        tasks, odds = random_plan(random.Random(seed))
        model, found = verifier(tasks).model, simulate(tasks, "--runs", 20000, "--seed", seed)
        ends = []
        for luck in itertools.product((True, False), repeat=5):
            weight = math.prod(p if ok else 1 - p for p, ok in zip(odds, luck, strict=True))
            failures = frozenset(at for at in range(5) if not luck[at])
            ends.append((weight, failures, model.outcomes(range(5), failures)))
        wanted = [at for at, end in ends[0][2].items() if end == "succeeded"]
        exact = sum(w for w, _, end in ends if all(end[at] == "succeeded" for at in wanted))
        low, high = found["p_goal_interval"]
        covered += low <= round(exact, 9) <= high
        assert found["p_goal"] == pytest.approx(exact, abs=0.015)
        for at, task in enumerate(found["tasks"]):
            for status in ("succeeded", "failed", "skipped"):
                exact = sum(weight for weight, _, end in ends if end[at] == status)
                assert task[f"p_{status}"] == pytest.approx(exact, abs=0.015)
            alone = next(end for _, failures, end in ends if failures == {at})
            lost = sum(alone[each] == "skipped" != ends[0][2][each] for each in range(5))
            assert task["blast_radius"] == lost
    assert covered >= 17


def test_a_rollback_that_runs_keeps_a_needed_group_alive(simulate):
    tasks = """## 1. Try
- [ ] 1.1 Build
## 2. Deploy
- [ ] 2.1 New way (needs: 1.1)
{}
## 3. Tell
- [ ] 3.1 Announce (needs: phase 2)
"""
    radii = [
        simulate(tasks.format(other), "--runs", 1)["tasks"][0]["blast_radius"]
        for other in ("- [ ] 2.2 Old way (on-failure: 1.1)", "- [ ] 2.2 Docs (needs: 1.1)")
    ]
    assert radii == [1, 3]


def test_a_sample_with_no_chance_in_it_is_the_plain_run(simulate):
    tasks = PLAN.replace("10m-", "").replace("80%", "100%").replace("95%", "100%")
    plain, found = simulate(tasks), simulate(tasks, "--runs", 50)
    assert found["duration_s"] == dict.fromkeys(("p50", "p95"), plain["duration_s"])
    assert (found["p_goal"], found["tasks_run"]) == (1, {"p50": 5, "p95": 5})
    assert found["p_goal_interval"] == pytest.approx([0.92865, 1], abs=1e-5)
    assert all(task[f"p_{plain['outcomes'][task['id']]}"] == 1 for task in found["tasks"])


def test_durations_are_uniform_and_odds_have_a_default(simulate):
    found = simulate("- [ ] 1.1 A (takes: 100s-200s)", "--runs", 20000, "--success", "25%")
    assert found["duration_s"] == pytest.approx({"p50": 150, "p95": 195}, abs=1.5)
    assert found["p_goal"] == pytest.approx(0.25, abs=0.015)


@pytest.mark.parametrize(
    ("goal", "odds"),
    [
        ("succeeded(T2.1) || done(T1.3)", 0.96),
        ("failed(T1.2) <-> !skipped(T1.3)", 1),
        ("version >= 2", 0.8),
        ("last == worker", 0.04),
        ("version at T1.2 == 1 && version at T1.3 == 1", 0.2),
        ("succeeded(phase 1) -> failed(T2.1)", 0.24),
    ],
)
def test_goals(simulate, goal, odds):
    assert simulate(PLAN, "--runs", 20000, "--goal", goal)["p_goal"] == pytest.approx(
        odds, abs=0.01
    )


def test_a_seed_fixes_the_bytes_and_the_worst_threat_is_first(project, cli):
    project(PLAN)
    first, again, other = (cli("simulate", "--runs", 999, "--seed", s).out for s in (1, 1, 2))
    assert first == again
    assert first.splitlines()[1:] != other.splitlines()[1:]
    assert first.index("T1.2 Migrate") < first.index("T2.1 API")


def test_memory_does_not_grow_with_runs_times_tasks(simulate):
    tasks = "\n".join(f"- [ ] 1.{n} A (takes: 1m-2m; success: 99%)" for n in range(1, 51))
    peaks = []
    for runs in (20_000, 200_000):
        tracemalloc.start()
        simulate(tasks, "--runs", runs)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 180_000 * 30


@pytest.mark.parametrize(
    ("tasks", "arguments", "message"),
    [
        ("- [ ] 1.1 A (takes: soon)", (), "tasks.md:1"),
        ("- [ ] 1.1 A (success: 140%)", (), "not a probability"),
        ("- [ ] 1.1 A (after: 1.2)\n- [ ] 1.2 B", (), "cycle"),
        ("- [ ] 1.1 A (needs: 1.9)", (), "T1.9 is not a task"),
        ("- [ ] 1.1 A\n```\n- [ ] 1.2 B", (), "tasks.md:2"),
        ("", (), "no tasks"),
        (PLAN, ("--fail", "9.9"), "--fail: T9.9"),
        (PLAN, ("--fail", "2.2-2.1"), "--fail:"),
        (PLAN, ("--goal", "done(T9.9)"), "--goal: T9.9"),
        (PLAN, ("--goal", "<>done(T1.1)"), "no temporal operator"),
        (PLAN, ("--goal", "verson > 1"), "not a variable"),
        (PLAN, ("--runs", 0), "from 1 to"),
        (PLAN, ("--seed", 1), "Add --runs"),
        (PLAN, ("--runs", 1, "--success", "2"), "not a probability"),
        (PLAN, ("--runs", 1, "--format", "mermaid"), "one run"),
    ],
)
def test_bad_input_exits_2(project, cli, tasks, arguments, message):
    project(tasks)
    ran = cli("simulate", *arguments)
    assert (ran.code, ran.out) == (2, "")
    assert message in ran.err


@pytest.mark.slow
def test_mermaid_draws_awkward_titles_as_text(project, cli, node_modules):
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    titles = [
        "a: b; #c, 5% %% d",
        "x < y & \"z\" 'q'",
        "click 2020-01-01 section",
        "日本語 🚀 #35;",
    ]
    lines = (f"- [ ] 1.{n} {title} (takes: {n - 1}h)" for n, title in enumerate(titles, 1))
    project("## 1. Go: now; #1\n" + "\n".join(lines))
    chart = cli("simulate", "--format", "mermaid", "--fail", "1.2").out
    with api.sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.add_script_tag(path=node_modules / "mermaid/dist/mermaid.min.js")
        shown, widths = page.evaluate(
            """async chart => {
                document.body.innerHTML = (await mermaid.render('g', chart)).svg;
                const bars = [...document.querySelectorAll('rect.task')];
                return [document.body.textContent, bars.map(bar => bar.width.baseVal.value)];
            }""",
            chart,
        )
    assert all(title in shown for title in (*titles, "Go: now; #1", "(failed)"))
    assert widths[3] == pytest.approx(3 * widths[1], rel=0.02)
