"""A claim never slides to another task because that task now has its id."""

import shutil
import subprocess

import pytest

import veriplan
from support import codes, spec_of, verdicts, verifier


def glossed(gloss, own, *others, sentence="T1.1 ({}) SHALL be reachable."):
    lines = (f"- [ ] 1.{number} {text}" for number, text in enumerate((own, *others), 1))
    return verifier("## 1. Plan\n" + "\n".join(lines), sentence.format(gloss)).report()


@pytest.mark.parametrize(
    ("gloss", "own", "other"),
    [
        ("Snapshot", "Migrate", "Snapshot"),
        ("the snapshot", "Migrate the schema", "Take a snapshot of the database"),
        ("migration", "Back up the database", "Migrate the database"),
        ("backup", "Migrate the database", "Back up the database"),
        ("parser", "Write the linker", "Write the parser"),
        ("deploy worker", "Deploy the API", "Deploy the worker"),
        ("staging", "Deploy to production", "Deploy to staging"),
        ("shard 2", "Copy shard 1", "Copy shard 2"),
        ("drain zone A", "Drain zone B", "Drain zone A"),
        ("API tests", "Test the worker", "Test the API"),
        ("worker", "Test the API", "Test the worker"),
        ("release", "Deploy", "Release"),
        ("drop old table", "Back up the old table", "Drop the old table"),
        ("`load_config`", "Add `save_state`", "Add `load_config`"),
        ("Sicherung anlegen", "Schema migrieren", "Sicherung anlegen"),
        ("备份", "迁移数据库", "备份数据库"),
        ("снимок", "Миграция", "Снимок базы"),
    ],
)
def test_a_gloss_of_another_task_is_refused_with_the_id_meant(gloss, own, other):
    report = glossed(gloss, own, other)
    [finding] = (each for each in report.findings if each.code == "wrong-gloss")
    assert "describes T1.2" in finding.message
    assert (verdicts(report), report.exit_code) == (["unchecked"], 2)
    assert verdicts(glossed(gloss, other, own)) == ["holds"]


@pytest.mark.parametrize(
    ("gloss", "own", "others"),
    [
        ("backup", "Snapshot the database", ["Restore the backup"]),
        ("backup", "Run pg_dump", ["Verify the backup", "Delete old backups"]),
        ("the migration", "Apply the new columns", ["Review the migration"]),
        ("rollback", "Restore the snapshot", ["Write the rollback notes"]),
        ("release", "Ship to users", ["Write release notes"]),
        ("DB", "Upgrade the database", ["Tune the DB"]),
        ("cfg", "Load the configuration", ["Print cfg"]),
        ("auth", "Add authentication", ["Add auth metrics"]),
        ("CDN", "Purge the content delivery network", ["Warm the CDN"]),
        ("parser", "Turn tokens into a tree", ["Wire the CLI to the parser"]),
        ("parser", "Turn tokens into a tree", ["Add parser tests"]),
        ("smoke tests", "Run smoke tests", ["Run smoke tests"]),
        ("deploy", "Deploy the API", ["Deploy the worker", "Deploy"]),
        ("Sicherung", "Take a snapshot", ["Migrate"]),
        ("备份", "Take a snapshot", ["Migrate"]),
        ("数据库迁移", "迁移数据库", ["备份数据库"]),
        ("the slow step", "Reindex", ["Log slow queries"]),
        ("billing", "Add a column", [f"Add billing {it}" for it in ("API", "UI", "jobs", "mail")]),
    ],
)
def test_an_honest_gloss_is_not_refused(gloss, own, others):
    report = glossed(gloss, own, *others)
    assert "wrong-gloss" not in codes(report)


@pytest.mark.parametrize(
    "sentence",
    [
        "**T1.1** ({}) SHALL ALWAYS run.",
        "`T1.1` (*{}*) SHALL ALWAYS run.",
        "T1.1（{}）SHALL ALWAYS run.",
        'Task 1.1 "{}" SHALL ALWAYS run.',
        "The {} (T1.1) SHALL complete BEFORE T1.2.",
        "IF T1.2 fails THEN the {} (T1.1) SHALL NOT run.",
        "T1.1 ({}) SHALL print a summary.",
        "For T1.1 ({}), this SHALL hold:\n\n```ltl\n<>done(T1.1)\n```",
    ],
)
def test_every_way_to_gloss_is_checked(sentence):
    assert "wrong-gloss" in codes(glossed("snapshot", "Migrate", "Snapshot", sentence=sentence))
    honest = glossed("snapshot", "Snapshot", "Migrate", sentence=sentence)
    assert not codes(honest, "blocker")


def test_a_phase_is_glossed_by_its_title():
    tasks = "## 1. Deploy\n- [ ] 1.1 Push\n## 2. Build\n- [ ] 2.1 Compile"
    rule = "Phase 1 ({}) SHALL complete BEFORE phase 2."
    assert "wrong-gloss" in codes(verifier(tasks, rule.format("build")).report())
    assert verdicts(verifier(tasks, rule.format("deploy")).report()) == ["holds"]


TASKS = "## 1. Work\n- [ ] 1.1 Update the docs\n- [ ] 1.2 Use underscores\n"
ORDER = "T1.1 SHALL complete BEFORE T1.2."
GLOSSED = "T1.1 (docs) SHALL complete BEFORE T1.2 (underscores)."
OLD_GLOSSES = "T1.1 (slugs) SHALL complete BEFORE T1.2 (redirects)."
FORMULA = "SHALL hold:\n\n```ltl\n<>done(T1.1)\n```"
PLAIN = "It SHALL use hyphens."


def write(root, path, rule, heading):
    file = root / "openspec" / path / "core" / "spec.md"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(spec_of(rule).replace("## ADDED ", f"## {heading}"), encoding="utf-8")


@pytest.fixture
def modified(project):
    def make(standing, rule):
        root = project(TASKS, spec=spec_of(rule).replace("ADDED", "MODIFIED"))
        write(root, "specs", standing, "")
        return root

    return make


def refused(root, change="demo"):
    report = veriplan.check(root / "openspec/changes" / change, profile="lax").changes[0]
    copied = "inherited-claim" in codes(report)
    assert report.exit_code == (2 if copied else 0), report.findings
    assert ("unchecked" in verdicts(report)) == copied
    return copied


@pytest.mark.parametrize(
    ("standing", "rule", "copied"),
    [
        (ORDER, ORDER, True),
        (ORDER, f"{PLAIN} **T1.1** MUST finish\nbefore T1.2.", True),
        (ORDER, "T1.1 (docs) SHALL complete BEFORE T1.2.", True),
        (OLD_GLOSSES, OLD_GLOSSES, True),
        (f"This {FORMULA}", f"This {FORMULA}", True),
        ("T3.1 SHALL ALWAYS run.", "T3.1 SHALL ALWAYS run.", True),
        (ORDER, GLOSSED, False),
        (GLOSSED, GLOSSED, False),
        (OLD_GLOSSES, "T1.1 (Doku) SHALL complete BEFORE T1.2 (Unterstriche).", False),
        (f"This {FORMULA}", f"For T1.1 (docs), this {FORMULA}", False),
        (ORDER, PLAIN, False),
        (ORDER, "T1.2 SHALL ALWAYS run.", False),
    ],
)
def test_a_copied_claim_is_refused_until_it_is_dropped_or_glossed(modified, standing, rule, copied):
    assert refused(modified(standing, rule)) == copied


def test_a_copied_claim_is_followed_through_a_rename(project):
    rename = (
        "## RENAMED Requirements\n- FROM: `### Requirement: {}`\n- TO: `### Requirement: New`\n"
    )
    title = verifier(TASKS, ORDER).plan.requirements[0].title
    delta = spec_of(ORDER).replace("ADDED", "MODIFIED").replace(f": {title}", ": New")
    root = project(TASKS, spec=rename.format(title) + delta)
    write(root, "specs", ORDER, "")
    assert refused(root)


def test_a_claim_of_another_active_change_is_of_another_plan(modified):
    root = modified(PLAIN, ORDER)
    assert not refused(root)
    write(root, "changes/other/specs", ORDER, "ADDED ")
    assert refused(root)


@pytest.mark.parametrize(("earlier", "copied"), [(PLAIN, False), (ORDER, True)])
def test_the_archive_shows_how_the_spec_stood_before_a_sync(modified, earlier, copied):
    root = modified(ORDER, ORDER)
    write(root, "changes/archive/2026-01-01-first/specs", earlier, "ADDED ")
    assert refused(root) == copied
    changes = root / "openspec/changes"
    shutil.move(changes / "demo", changes / "archive/2026-02-01-demo")
    assert refused(root, "archive/2026-02-01-demo") == copied


@pytest.mark.parametrize(("earlier", "copied"), [(PLAIN, False), (ORDER, True)])
def test_git_shows_how_the_spec_stood_before_a_sync(modified, earlier, copied):
    root = modified(earlier, ORDER)

    def commit(path):
        git = ["git", "-C", root, "-c", "user.name=t", "-c", "user.email=t@example.com"]
        for arguments in (["init", "-q"], ["add", path], ["commit", "-qm", "Save"]):
            subprocess.run([*git, *arguments], check=True)

    commit("openspec/specs")
    write(root, "specs", ORDER, "")
    assert refused(root) == copied
    commit("openspec")
    assert refused(root) == copied
