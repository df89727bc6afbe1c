"""`--fix` changes only what is certain, and only those bytes."""

import codecs
import random
import shutil
import subprocess

import pytest

import veriplan
from random_plans import random_plan, random_sentence
from support import verdicts

TASKS = "## 1. Go [concurrent]\n- [ ] 1.1 Save\n- [ ] 1.2 Change\n- [ ] 1.3 Undo\n"
ORDER = "T1.1 SHALL complete BEFORE T1.2."
FOLDER = "openspec/changes/demo"


@pytest.fixture
def fixed(project, cli):
    """Fix a plan, see that a second run changes nothing, and give the two files' bytes."""

    def run(tasks, *rules):
        folder = project(tasks, *rules) / FOLDER
        results = []
        for _ in range(2):
            cli("check", "--lax", "--fix")
            results.append(
                [(folder / each).read_bytes() for each in ("tasks.md", "specs/core/spec.md")]
            )
        assert results[0] == results[1]
        return results[0]

    return run


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Change", "Change (after: 1.1)"),
        ("Change (takes: 1h) now", "Change (takes: 1h; after: 1.1) now"),
        ("Change (after: 1.3; takes: 1h)", "Change (after: 1.3, 1.1; takes: 1h)"),
        ("Change\n      over two lines", "Change\n      over two lines (after: 1.1)"),
        ("Change <!-- why -->", "Change (after: 1.1) <!-- why -->"),
    ],
)
def test_a_note_is_added(fixed, line, expected):
    tasks, _ = fixed(TASKS.replace("Change", line), ORDER)
    assert tasks.decode() == TASKS.replace("Change", expected)


@pytest.mark.parametrize(
    ("mark", "encoding", "end"),
    [
        (b"", "utf-8", "\r\n"),
        (codecs.BOM_UTF8, "utf-8", "\r"),
        (codecs.BOM_UTF16_BE, "utf-16-be", "\n"),
    ],
)
def test_the_file_keeps_its_form(project, cli, mark, encoding, end):
    def saved(text):
        return mark + text.replace("Change", "🚀\u00a0改").replace("\n", end).encode(encoding)

    path = project(saved(TASKS), ORDER) / FOLDER / "tasks.md"
    path.chmod(0o640)
    assert cli("check", "--lax", "--fix").code == 0
    assert path.read_bytes() == saved(TASKS.replace("Change", "Change (after: 1.1)"))
    assert path.stat().st_mode & 0o777 == 0o640


def test_a_slip_is_corrected_and_then_its_claim_is_expected(fixed):
    tasks, spec = fixed(TASKS, "T1.1 SHAL complete BEFORE T1.2.")
    assert (ORDER.encode() in spec, b"Change (after: 1.1)" in tasks) == (True, True)


@pytest.mark.parametrize(
    "rules",
    [
        ["T1.1 SHALL now run BEFORE T1.2."],
        ["T1.1 SHALL complete BEFORE T1.22."],
        ["Save SHALL complete BEFORE Change."],
        [ORDER, "T1.1 SHALL run CONCURRENTLY WITH T1.2."],
        ["T1.1 SHOULD complete BEFORE T1.2."],
    ],
)
def test_what_is_uncertain_is_left(fixed, rules):
    tasks, spec = fixed(TASKS, *rules)
    assert tasks.decode() == TASKS
    assert all(rule.encode() in spec for rule in rules)


@pytest.mark.parametrize(
    ("tasks", "rule", "numbered"),
    [
        ("## 2. Go\n- [ ] One\n- [x] 2.2 Two\n- [ ] Three\n", "", "2.1 One|2.2 Two|2.3 Three"),
        ("- [ ] T001 One\n- [ ] Two\n", "", "T001 One|T002 Two"),
        ("- [ ] 1.1 One\n- [ ] Two\n", ORDER, "1.1 One|1.3 Two"),
        (
            "- [ ] 1.1 One\n- [ ] Two\n- [ ] 1.3 Three\n",
            "T1.1-T1.3 SHALL ALWAYS run.",
            "1.1 One|Two|1.3 Three",
        ),
    ],
)
def test_a_new_number_gives_no_sentence_a_new_meaning(fixed, tasks, rule, numbered):
    lines = fixed(tasks, rule)[0].decode().splitlines()
    assert "|".join(line[6:] for line in lines if line.startswith("-")) == numbered


def test_diff_writes_nothing_and_applies_as_a_patch(project, cli):
    root = project(TASKS.rstrip(), "T1.1 SHALL complete BEFORE T1.3.")
    ran = cli("check", "--lax", "--diff")
    assert (ran.code, (root / FOLDER / "tasks.md").read_text()) == (1, TASKS.rstrip())
    subprocess.run(["git", "apply"], input=ran.out, text=True, cwd=root, check=True)
    assert cli("check", "--lax").code == 0


def test_a_read_only_file_is_left_and_named(project, cli):
    (project(TASKS, ORDER) / FOLDER / "tasks.md").chmod(0o444)
    ran = cli("check", "--lax", "--fix")
    assert (ran.code, "read-only" in ran.err) == (1, True)


def test_no_fix_breaks_a_claim_of_a_random_plan(project, cli):
    count = 0
    for chance in map(random.Random, range(12)):
        sample = random_plan(chance)
        root = project(sample.text, *(random_sentence(chance, sample)[0] for _ in range(4)))
        before = verdicts(veriplan.check(root))
        cli("check", "--fix")
        changes = {
            (old, new)
            for old, new in zip(before, verdicts(veriplan.check(root)), strict=True)
            if old != new
        }
        assert changes <= {("violated", "holds")}
        count += len(changes)
    assert count


@pytest.mark.slow
def test_real_projects_keep_their_tasks(shared, tmp_path, cli):
    def tasks():
        report = veriplan.check(tmp_path / "openspec/changes/archive", tmp_path)
        return [
            (task.text, task.checked, bool(task.id))
            for each in report.changes
            for task in each.plan.tasks
        ]

    shutil.copytree(shared / "corpus/openspec-cli", tmp_path, dirs_exist_ok=True)
    for path in tmp_path.rglob("*"):
        path.chmod(0o755)
    before = tasks()
    cli("check", "--fix", tmp_path / "openspec/changes/archive", tmp_path)
    assert not all(numbered for _, _, numbered in before)
    assert tasks() == [(text, checked, True) for text, checked, _ in before]
