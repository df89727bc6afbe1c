"""What `veriplan visualize` draws."""

import random
import re

import networkx as nx
import pytest

from support import verifier

TASKS = """\
## 1. Prepare
- [x] 1.1 Back up
- [ ] 1.2 Migrate (needs: 1.1)
- [ ] 1.3 Restore (on-failure: 1.2)
## 2. Roll out [concurrent]
- [ ] 2.1 API (after: 1.1)
- [ ] 2.2 Worker
"""
RULES = (
    "T1.1 SHALL complete BEFORE T1.2.",
    "AT MOST ONE of T2.1, T2.2 SHALL be active.",
    "T1.1 SHALL complete BEFORE T2.1 unless T2.2 fails.",
)


def arrows(text):
    return set(re.findall(r"(\w+) --> (\w+)", text))


def grid(phases, width, marker="[concurrent]"):
    return "".join(
        f"## {p}. Part {marker}\n" + "".join(f"- [ ] {p}.{t} Do\n" for t in range(1, width + 1))
        for p in range(1, phases + 1)
    )


def test_tasks_stand_in_phases_with_no_implied_edge(project, cli):
    project(TASKS)
    text = cli("visualize").out
    assert text.startswith("flowchart TB\n")
    assert 'subgraph phase1["Phase 1: Prepare"]' in text
    assert '"✅ T1.1 Back up"' in text
    assert '"T2.2 Worker"' in text
    assert 't1_2 ==>|"on failure"| t1_3' in text
    happy = {("t1_1", "t1_2"), ("t1_2", "t2_1"), ("t1_2", "t2_2")}
    assert arrows(text) == happy | {("t1_3", "t2_1"), ("t1_3", "t2_2")}


@pytest.mark.parametrize("seed", range(15))
def test_arrows_are_the_transitive_reduction_of_the_order(project, cli, seed):
    rng, tasks, ids = random.Random(seed), "", []
    for p in range(1, 5):
        tasks += f"## {p}. Part {rng.choice(['', '[concurrent]', '[after: none]'])}\n"
        for t in range(1, rng.randint(2, 6)):
            note = f"(after: {rng.choice(ids)})" if ids and rng.random() < 0.3 else ""
            tasks += f"- [ ] {p}.{t} {rng.choice(['', '[P] '])}Do {note}\n"
            ids.append(f"{p}.{t}")
    project(tasks)
    graph = nx.DiGraph(arrows(cli("visualize").out))
    names, model = ["t" + each.replace(".", "_") for each in ids], verifier(tasks).model
    pairs = {(a, b) for a, b in nx.transitive_closure(graph).edges if {a, b} <= set(names)}
    numbered = list(enumerate(names))
    assert pairs == {(a, b) for i, a in numbered for j, b in numbered if model.precedes(i, j)}
    assert set(nx.transitive_reduction(graph).edges) == set(graph.edges)


def test_wide_phases_meet_in_one_node(project, cli):
    project(grid(2, 30))
    assert len(arrows(cli("visualize").out)) == 60


@pytest.mark.parametrize("language", ["mermaid", "dot", "markdown"])
def test_only_current_verdicts_are_shown(project, cli, language):
    def marks():
        text = cli("visualize", "--format", language).out
        return set(re.findall(r"[✓✗~?] (holds|violated|unchecked|stale|no result)", text))

    root = project(TASKS, *RULES)
    assert marks() == {"no result"}
    cli("check")
    assert marks() >= {"holds", "violated"}
    project(TASKS.replace("[concurrent]", ""), *RULES)
    assert marks() == {"stale"}
    cli("check")
    saved = root / ".veriplan" / "results.json"
    saved.write_text(saved.read_text().replace('"holds"', '["holds"]'))
    assert marks() == {"no result"}


def test_claims_have_their_verdicts_colours(project, cli):
    project(TASKS, *RULES)
    cli("check")
    text = cli("visualize", "--format", "dot").out
    found = re.findall(r'label=" . (\w+)[^"]*", color="(#\w+)".*dashed', text)
    assert dict(found) == {"holds": "#1a7f37", "violated": "#cf222e", "unchecked": "#d97706"}


@pytest.mark.parametrize(
    ("file", "start"), [("a.dot", "digraph"), ("a.md", "```mermaid\n"), ("a.mmd", "flowchart")]
)
def test_the_suffix_picks_the_format(project, cli, file, start):
    root = project(TASKS)
    assert cli("visualize", "-o", file).out == ""
    assert (root / file).read_text(encoding="utf-8").startswith(start)


def test_html_is_the_page_of_a_fresh_check(project, cli):
    root = project(TASKS, *RULES)
    assert cli("visualize", "-o", "a.html").code == 0
    page = (root / "a.html").read_text(encoding="utf-8")
    assert page.lower().startswith("<!doctype html")
    assert "violated" in page


def test_markdown_links_work_from_the_page(project, cli):
    root = project(TASKS.replace("Worker", "a | <b>"))
    row = r"| T2.2 | a &#124; &#60;b&#62; | 2 | phase 1 |  | [tasks.md:7](tasks.md#L7) |"
    assert row in cli("visualize", "--format", "markdown").out
    cli("visualize", "--format", "markdown", "-o", "docs/a.md")
    page = (root / "docs/a.md").read_text(encoding="utf-8")
    assert "(../openspec/changes/demo/tasks.md#L7)" in page


@pytest.mark.parametrize(("phases", "first"), [(4, "Phase 1: Part"), (120, "Phases 1 to 2")])
def test_a_large_plan_is_folded_and_says_so(project, cli, phases, first):
    project(grid(phases, 160 // phases + 1))
    text = cli("visualize").out
    assert "Folded by phase" in text
    assert f'phase1["{first}' in text
    assert arrows(text) == {(f"phase{n}", f"phase{n + 1}") for n in range(1, min(phases, 60))}


def test_focus_shows_a_task_with_its_neighbours(project, cli):
    project(grid(4, 50, ""), "T1.7 SHALL complete BEFORE T2.1.", "T3.1 SHALL ALWAYS run.")
    text = cli("visualize", "--focus", "T2.1").out
    assert re.findall(r'\["(T[\d.]+)', text) == ["T1.7", "T1.50", "T2.1", "T2.2"]
    assert "4 of 200 tasks" in text


def test_a_cycle_is_drawn(project, cli):
    project("## 1. A\n- [ ] 1.1 a (after: 2.1, 7.7)\n## 2. B\n- [ ] 2.1 b\n")
    ran = cli("visualize")
    assert ran.code == 0
    edges = re.findall(r"(t\w+) (?:-->|==>\|.*cycle.*\|) (t\w+)", ran.out)
    assert set(edges) == {("t1_1", "t2_1"), ("t2_1", "t1_1")}
    assert "T7.7 is not a task" in ran.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["demo", "--focus", "T2.9"], "The nearest is T2.2"),
        (["demo", "--focus", ""], "not a task's id"),
        (["demo", "--focus", "T2.1", "--format", "html"], "whole plan"),
        (["demo", "-o", "openspec/changes/demo/tasks.md"], "part of the plan"),
        (["demo", "other", "--focus", "T2.1"], "needs one change"),
        (["unreadable"], "tasks.md"),
    ],
)
def test_bad_input_is_refused(project, cli, arguments, message):
    for name in ("demo", "other", "unreadable"):
        root = project(TASKS, name=name)
    (root / "openspec/changes/unreadable/tasks.md").write_bytes(b"- [ ] 1.1 caf\xe9")
    ran = cli("visualize", *arguments)
    assert (ran.code, ran.out) == (2, "")
    assert message in ran.err


def test_the_page_opens_on_the_picture_and_markdown_notifies_nobody(project, cli):
    project("- [ ] 1.1 Ask @octocat\n- [ ] 1.2 B", "T1.2 SHALL precede T1.1.")
    page = cli("visualize", "--format", "html").out
    assert page.index('id="plans"') < page.index('id="wrong"')
    assert "| Ask `@octocat` |" in cli("visualize", "--format", "markdown").out
