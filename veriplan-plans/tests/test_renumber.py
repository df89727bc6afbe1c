"""`renumber` changes ids, and nothing that they mean."""

import random
import re

import pytest

import veriplan
from support import verdicts

TASKS = """# Cutover
## 1. Prepare [stop-on-failure]
- [x] **1.«2|1»** Snapshot version 1.2 (takes: 1.2h)
- [ ] «|1.2 »Freeze
- [ ] 1.«1|3» Migrate (needs: 1.«2|1»; retries: 2)
  - [ ] 1.«1.4|3.1» Schema
  - [ ] 1.«1.2|3.2» Rows (depends on T1.«1.4|3.1»)
## 2. Switch [needs: 1.«2|1», 1.«1|3»]
- [ ] «1.5|2.1» Flip (continue-on-failure)
- [ ] 2.«1|2» Flip by hand (on-failure: «1.5|2.1»)
- [ ] 2.«1a|3» Tell (needs: «1.5|2.1» or 2.«1|2»; after: phase 1)
## 3. Undo [on-failure: 1, 2.«1|2»; unless: 2.«1a|3»]
- [ ] 3.«7|1» Restore (unless: 2.«1a|3»)
"""
RULES = (
    "T1.«2|1» (snapshot) SHALL succeed BEFORE task 1.«1|3» starts.",
    "`T1.«1.4|3.1»` SHALL complete BEFORE **T3.«7|1»**.",
    "It SHALL hold:\n\n```ltl\n[](active(t2_«1|2») -> failed(T«1.5|2.1»))\n```",
    "It SHALL work.\n\n#### Scenario: Late\n- **WHEN** T2.«1a|3» fails\n- **THEN** it logs",
)
FOLDER = "openspec/changes/demo"


def side(text, which):
    return re.sub("«(.*?)\\|(.*?)»", rf"\{which}", text)


def contents(root):
    files = (path for path in (root / FOLDER).rglob("*") if path.is_file())
    return {path.name: path.read_bytes() for path in files}


@pytest.fixture
def version(project):
    def write(which, tasks=TASKS, rules=RULES):
        root = project(side(tasks, which), *(side(rule, which) for rule in rules))
        others = {
            "design.md": "Task 1.«1|3» is the risk.\n",
            "veriplan.yaml": "state:\n  version: 1  # T1.«1|3» changes it\n",
        }
        for name, text in others.items() if tasks is TASKS else ():
            (root / FOLDER / name).write_text(side(text, which))
        return root

    return write


@pytest.mark.parametrize(
    ("encoding", "ending"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_every_mention_moves_and_no_other_byte(version, cli, encoding, ending):
    def saved(which):
        root = version(which)
        for path in (root / FOLDER).rglob("*.md"):
            path.write_bytes(path.read_text("utf-8").replace("\n", ending).encode(encoding))
        return root

    wanted, root = contents(saved(2)), saved(1)
    before = verdicts(veriplan.check(root, profile="lax").changes[0])
    ran = cli("renumber")
    assert ran.code == 0, ran.err
    assert contents(root) == wanted
    assert verdicts(veriplan.check(root, profile="lax").changes[0]) == before
    assert "T1.1 → T1.3 Migrate" in ran.err
    assert "tasks.md:3: 1.2, if it means what becomes T1.1" in ran.err
    assert "already numbered in order" in cli("renumber").err


def test_diff_shows_the_edits_and_writes_nothing(version, cli):
    before = contents(root := version(1))
    assert "+- [ ] 3.1 Restore (unless: 2.3)\n" in cli("renumber", "--diff").out
    assert contents(root) == before


@pytest.mark.parametrize(
    "tasks",
    [
        "- [ ] T«009|001» A\n- [ ] «|T002 »B\n- [ ] T«001|003» C (after: T«009|001»)\n",
        "«2|1». [ ] A\n«5|2». [ ] B (needs: task «2|1»)\n",
        "- [ ] «3|1». A\n  - [ ] «3.2|1.1» B\n- [ ] «1|2». C (after: «3.2|1.1»)\n",
        "- [ ] «2|1». A\n- [ ] «2.2|1.1» B\n- [ ] «4|2». C\n- [ ] «4|2».1 D\n",
        "## 1. A\n- [ ] 1.1 B\n- [ ] T«99|1.2» New\n- [ ] 1.«2|3» C\n",
        "## 1. A\n### 1.1 B\n- [ ] 1.1.«2|1» C\n### 1.2 D\n- [ ] 1.«1.1|2.1» E\n",
        "## 1. A\n### Front\n- [ ] 1.«4|1» C\n### Back\n- [ ] 1.«1|2» E\n",
        "## 1. A\n### Task 1.«2|1»: B\n### Task 1.«1|2»: C (after: 1.«2|1»)\n",
        "## 1. A\n- [ ] 1.1 B\n- [ ] 1.«1|2» A copied line\n- [ ] 1.«2|3» C\n",
        "## 1. A\n- [ ] 1.«2|1» B\n- [ ] 1.«4|2» C\n- [ ] 1.«5|3» D (needs: 1.«2|1»-1.«4|2»)\n",
    ],
)
def test_the_plans_own_style_is_kept(version, cli, tasks):
    wanted, root = contents(version(2, tasks, ["It SHALL."])), version(1, tasks, ["It SHALL."])
    assert (ran := cli("renumber")).code == 0, ran.err
    assert contents(root) == wanted


def test_phases_are_numbered_on_request(version, cli):
    tasks = (
        "## Phase «3|1»: A\n- [ ] «3|1».1 B\n## «1|2». C [after: «3|1»] [needs: «3|1»]\n"
        "- [ ] «1|2».1 D (after: phase «3|1»)\n"
    )
    rules = ["Phase «3|1» SHALL complete BEFORE T«1|2».1."]
    wanted, root = contents(version(2, tasks, rules)), version(1, tasks, rules)
    assert "already" in cli("renumber").err
    assert (ran := cli("renumber", "--phases")).code == 0, ran.err
    assert contents(root) == wanted


@pytest.mark.parametrize(
    ("ids", "rule", "reason"),
    [
        ("1.1 1.3 1.2", "T1.1-T1.2 SHALL ALWAYS run.", "what the range T1.1-T1.2 covers"),
        ("1.2 1.1 1.3", "T1.1-T1.2 SHALL ALWAYS run.", "what the range T1.1-T1.2 covers"),
        ("1.1 1.3 1.4", "T1.2 SHALL ALWAYS run.", "T1.2 is not a task"),
        ("1.1 1.3 1.4", "It SHALL work. See T1.2.", "T1.2 names nothing"),
        ("1.1 1.1 1.2", "T1.1 SHALL ALWAYS run.", "T1.1 is used twice"),
        ("1.2 1.1 1.3", "T1.1 (Snapshot) SHALL ALWAYS run.", "describes T1.2"),
    ],
)
def test_it_refuses_to_change_a_meaning(project, cli, ids, rule, reason):
    lines = zip(ids.split(), ("Snapshot", "Migrate", "Announce"), strict=True)
    root = project("## 1. A\n" + "".join(f"- [ ] {id_} {text}\n" for id_, text in lines), rule)
    before, ran = contents(root), cli("renumber")
    assert (ran.code, contents(root)) == (2, before)
    assert reason in ran.err
    assert "spec.md:" in ran.err


def test_it_warns_of_a_seal(project, cli):
    project("## 1. A\n- [ ] 1.2 Build\n  - verify: `make test`\n", "T1.2 SHALL ALWAYS run.")
    assert cli("seal").code == 0
    assert "breaks the seal" in cli("renumber").err


def test_it_warns_when_a_title_changes(project, cli):
    spec = "## ADDED Requirements\n### Requirement: Output of T1.2\nIt SHALL work.\n"
    project("## 1. A\n- [ ] 1.2 Build\n", spec=spec)
    assert "core::Output of T1.2 → core::Output of T1.1" in cli("renumber").err


@pytest.mark.parametrize("seed", range(10))
def test_a_shuffled_numbering_is_undone(project, cli, seed):
    draw, size = random.Random(seed), 12
    tasks = "## 1. A [concurrent]\n- [ ] {0} Job\n- [ ] {1} Job\n"
    for at in range(2, size):
        first, second = (f"{{{each}}}" for each in draw.sample(range(at), 2))
        key, joint = draw.choice([("after", ","), ("needs", " or"), ("unless", " and")])
        tasks += f"- [ ] {{{at}}} Job ({key}: {first}{joint} T{second})\n"
    rule = "T{3} SHALL complete BEFORE T{10}."
    ordered = [f"1.{number}" for number in range(1, size + 1)]
    shuffled = draw.sample(ordered, size)
    wanted = contents(project(tasks.format(*ordered), rule.format(*ordered)))
    root = project(tasks.format(*shuffled), rule.format(*shuffled))
    assert cli("renumber").code == 0
    assert contents(root) == wanted
