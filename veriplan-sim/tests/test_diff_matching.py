"""`diff` follows a task's text when its id moves, and says so where it is in doubt."""

import pytest

from support import spec_of, write_project

OLD = ("1.1 Back up the database", "1.2 Drop the old table")


@pytest.fixture
def diff(cli, tmp_path):
    def run(old, new, *flags, rules=("It SHALL work.",) * 2):
        for name, lines, rule in zip(("old", "new"), (old, new), rules, strict=True):
            tasks = "".join(f"{it}\n" if it[0] in "# " else f"- [ ] {it}\n" for it in lines)
            write_project(tmp_path, tasks, spec_of(rule), name)
        return cli("diff", "old", "new", *flags)

    return run


@pytest.mark.parametrize(
    ("new", "code"),
    [
        (("1.1 Drop the old table", "1.2 Back up the database"), 1),
        (("1.1 Drop the old tables now", "1.2 Backup the whole database"), 1),
        (("1.2 Back up the database", "1.1 Drop the old table"), 0),
        (("1.5 back up the  database", "Drop the old table"), 0),
        (("1.1 Back up the main database to S3", "1.2 Delete the old table"), 0),
        (("1.1 Back up the databse", "1.2 Drop the legacy table"), 0),
        (("1.1 Back up the database", "1.2 Keep the old table"), 2),
        (("1.1 Tabelle löschen", "1.2 Datenbank sichern"), 2),
        (("1.2 Back up the main database", "1.3 Drop the old table"), 2),
    ],
)
def test_tasks_are_followed_by_text(diff, new, code):
    ran = diff(OLD, new)
    assert ran.code == code, ran.out


def test_a_doubt_is_named_and_can_be_settled(diff):
    new = ("1.1 Datenbank sichern", "1.2 Drop the old table")
    data = diff(OLD, new, "--format", "json").json
    assert (data["equivalent"], data["same_final_states"]) == (None, None)
    assert [each["doubt"] for each in data["tasks_changed"]] == ["only its id is the same"]
    assert "--by-id" in data["problems"][0]["fix"]
    assert diff(OLD, new, "--by-id").code == 0


def test_an_inserted_task_is_the_only_difference(diff):
    new = ("1.1 Freeze", "1.2 Back up the database", "1.3 Drop the old table")
    data = diff(OLD, new, "--format", "json").json
    assert [each["text"] for each in data["tasks_added"]] == ["Freeze"]
    assert data["tasks_lost"] == data["orders_added"] == data["orders_lost"] == []


def test_a_lost_task_is_not_taken_for_the_one_that_got_its_id(diff):
    assert "the old T1.1 Back up the database" in diff(OLD, ["1.1 Drop the old table"]).out


def test_repeats_are_told_apart_by_their_place_and_bullets(diff):
    old = ("## 1. Staging", "1.1 Deploy", "## 2. Production", "2.1 Deploy")
    assert diff(old, ("## 1. Production", "1.1 Deploy", "## 2. Staging", "2.1 Deploy")).code == 1
    assert diff(old, ("## 2. Staging", "2.1 Deploy", "## 3. Production", "3.1 Deploy")).code == 0
    old = ("1.1 Run", "  - backup.sh", "1.2 Run", "  - drop.sh")
    assert diff(old, ("1.1 Run", "  - drop.sh", "1.2 Run", "  - backup.sh")).code == 1


@pytest.mark.parametrize(
    "rule", ["T1.{} SHALL ALWAYS run.", "It SHALL hold:\n\n```ltl\n<>done(t1_{})\n```"]
)
def test_a_claim_that_follows_its_task_is_the_same_and_one_that_stays_has_slid(diff, rule):
    new = ("1.2 Back up the database", "1.1 Drop the old table")
    followed = diff(OLD, new, "--format", "json", rules=(rule.format(1), rule.format(2))).json
    assert followed["claims_added"] == followed["claims_lost"] == followed["claims_slid"] == []
    assert "now name other tasks" in diff(OLD, new, rules=(rule.format(1),) * 2).out
