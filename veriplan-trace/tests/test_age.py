"""Evidence is for this code and this wording."""

import os
import shutil
import subprocess
import time
from dataclasses import replace
from datetime import datetime, timezone

import pytest

import veriplan
from support import spec_of
from veriplan import Link, Location
from veriplan_trace.fingerprint import wording_of
from veriplan_trace.properties import code_property

TASKS = "## 1. Build\n- [ ] 1.1 API\n"
OLD = "The site SHALL join words with hyphens."
NEW = "The site SHALL join words with underscores."
DELTA = "openspec/changes/demo/specs/core/spec.md"
STANDING = "openspec/specs/core/spec.md"
TEST = "tests/test_a.py"
BODY = 'def test_a():\n    assert join("a", "b") == "a-b"\n'
OTHER = "\n\ndef test_other():\n    assert other()\n"
LINK = Link(f"{TEST}::test_a", "Rule 1", outcome="passed", checked=True)
RARE = "\n#### Scenario: Rare\n- WHEN a\n- THEN it SHALL b\n"
HOUR = 3600


class Folder:
    def __init__(self, root, cli):
        self.root, self.cli = root, cli

    def put(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def git(self, *arguments, ago=0):
        date = f"{int(time.time() - ago)} +0000"
        env = {**os.environ, "GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
        author = ("-c", "user.name=a", "-c", "user.email=a@example.com")
        subprocess.run(["git", *author, *arguments], cwd=self.root, env=env, check=True)

    def commit(self, ago=0):
        for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "work"]):
            self.git(*command, ago=ago)

    def age(self, seconds):
        for path in (self.root, *self.root.rglob("*")):
            os.utime(path, (time.time() - seconds,) * 2)

    def save(self, *links):
        found = [replace(it, source=it.source or Location(TEST)) for it in links or [LINK]]
        veriplan.save_links(veriplan.Project(self.root), found)

    def junit(self, ago=None, inner="", seconds="0"):
        date = datetime.fromtimestamp(time.time() - (ago or 0), timezone.utc).isoformat()
        dated = f'timestamp="{date}"' if ago else ""
        case = f'<testcase name="[req: Rule 1]" time="{seconds}">{inner}</testcase>'
        self.put("junit.xml", f"<testsuite {dated}>{case}</testsuite>")

    def row(self, *flags):
        row = self.cli("coverage", "--format", "json", *flags).json["requirements"][0]
        return f"{row['verdict']}: {row['reason']}"

    def holds(self, *flags):
        return self.row(*flags).startswith("holds")

    def proves(self, *links):
        self.save(*links)
        return self.holds()

    def modify(self, rule=NEW, more=""):
        self.put("openspec/changes/demo/tasks.md", TASKS)
        self.put(DELTA, spec_of(rule).replace("ADDED", "MODIFIED") + more)


@pytest.fixture
def folder(tmp_path, cli):
    made = Folder(tmp_path, cli)
    made.put(STANDING, spec_of(OLD).replace("ADDED ", ""))
    made.put("src/app.py", "SEPARATOR = '-'\n")
    made.put("src/rates.json", "[1]")
    made.put(TEST, BODY + OTHER)
    return made


@pytest.fixture(params=["git", "no git"])
def anywhere(request, folder):
    if request.param == "git":
        folder.commit(ago=2 * HOUR)
    return folder


@pytest.mark.parametrize(
    "file",
    [
        "src/app.py",
        "src/rates.json",
        "src/new.py",
        "src/assets/style.css",
        TEST,
        "pyproject.toml",
        "Dockerfile",
    ],
)
def test_a_stored_pass_goes_stale_with_the_code(anywhere, file):
    assert anywhere.proves()
    anywhere.put(file, "x = 2\n")
    assert f"is stale ({file} changed" in anywhere.row()


def test_a_stored_pass_goes_stale_when_the_code_is_deleted(anywhere):
    assert anywhere.proves()
    shutil.rmtree(anywhere.root / "src")
    assert not anywhere.holds()


def test_ticks_reports_stubs_and_commits_make_nothing_stale(anywhere):
    anywhere.put("openspec/changes/demo/tasks.md", TASKS)
    anywhere.put("openspec/changes/demo/specs/new/spec.md", spec_of(NEW).replace("Rule", "New"))
    anywhere.put("tests/test_core.py", '"""Ours."""\nimport os\n\n\n' + BODY)
    anywhere.save()
    anywhere.put("openspec/changes/demo/tasks.md", TASKS.replace("[ ]", "[x]"))
    for name in ("json", "sarif", "html", "markdown", "text"):
        report = anywhere.cli("check", "--lax", "--format", name).out
        anywhere.put({"markdown": "a.md", "text": "out"}.get(name, f"saved/a.{name}"), report)
    anywhere.cli("coverage", "-o", "matrix.json")
    anywhere.junit()
    anywhere.put("README.md", "Words")
    anywhere.put("saved/6aa1052b-463a-4643-9af9-d7db1c5d658c-result.json", '{"name": "Allure"}')
    style = "/* do not increase min-width as some may use split screens */"  # pytest-html's
    anywhere.put("saved/assets/style.css", style)
    assert anywhere.cli("scaffold").out.count("added") == 2
    anywhere.commit()
    assert "50% (1 of 2" in anywhere.cli("coverage").out


def test_an_edit_while_the_tests_run_is_noticed(folder):
    project = veriplan.Project(folder.root)
    project.tests.give([LINK])
    time.sleep(0.02)  # A file's time lags behind the clock.
    folder.put("src/app.py", "x = 2\n")
    veriplan.save_links(project, [LINK])
    assert "stale" in folder.row()


JUNIT = ("--junit", "junit.xml")


@pytest.mark.parametrize("file", ["src/app.py", STANDING])
def test_a_copied_junit_file_is_as_old_as_its_timestamp(anywhere, file):
    anywhere.age(2 * HOUR)
    anywhere.junit(ago=HOUR)
    assert anywhere.holds(*JUNIT)
    os.utime(anywhere.root / file, (time.time() - HOUR / 2,) * 2)
    assert f"{file} changed" in anywhere.row(*JUNIT)


def test_a_junit_file_with_no_date_is_known_by_its_bytes(anywhere):
    anywhere.junit(seconds="0.001234")
    assert anywhere.holds(*JUNIT)
    (anywhere.root / "src/app.py").unlink()
    anywhere.junit(seconds="0.001234")
    assert not anywhere.holds(*JUNIT)
    anywhere.junit(seconds="0.001235")
    assert anywhere.holds(*JUNIT)


def test_git_shows_code_that_was_deleted_after_a_junit_file_was_written(folder):
    folder.commit(ago=2 * HOUR)
    folder.age(2 * HOUR)
    folder.junit(ago=HOUR)
    (folder.root / "src/app.py").unlink()
    assert "src/app.py changed" in folder.row(*JUNIT)


def test_a_junit_file_may_say_which_code_it_ran_on(anywhere):
    stamp = '<property name="{}" value="{}"/>'.format(*code_property(anywhere.root))
    anywhere.junit(inner=stamp)
    assert anywhere.holds(*JUNIT)
    anywhere.put("src/app.py", "x = 2\n")
    anywhere.junit(inner=stamp)
    assert not anywhere.holds(*JUNIT)


@pytest.mark.parametrize(("committed", "holds"), [(2 * HOUR, True), (HOUR / 2, False)])
def test_a_checkout_that_is_newer_than_the_run_is_judged_by_its_commits(folder, committed, holds):
    folder.commit(ago=3 * HOUR)
    folder.put("src/app.py", "x = 2\n")
    folder.commit(ago=committed)
    folder.junit(ago=HOUR)
    assert folder.holds(*JUNIT) == holds


def test_the_commit_hook_judges_results_by_the_real_code(folder):
    folder.modify()
    folder.commit()
    folder.put(TEST, BODY.replace("a-b", "a_b"))
    folder.put("openspec/untracked.md", "So that the hook checks a copy.")
    folder.git("add", TEST)
    said = dict([("veriplan.source", f"{TEST}:1"), code_property(folder.root)])
    folder.junit(inner="".join(f'<property name="{a}" value="{b}"/>' for a, b in said.items()))
    command = ("check", "--pre-commit", "--lax", "--require-tests", *JUNIT)
    ran = folder.cli(*command)
    assert (ran.code, "left out" in ran.err) == (0, True)
    folder.put("src/app.py", "x = 2\n")
    assert folder.cli(*command).code == 1


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        (BODY + OTHER, False),
        (BODY.replace("a-b", "a_b"), True),
        (BODY + OTHER.replace("other()\n", "changed()\n"), False),
        (BODY.replace('"', "'").replace(":\n", ':\n    """New."""\n    # Why.\n'), False),
        ('@pytest.mark.requirement("Rule 1")\n' + BODY, False),
        (BODY.replace('"a-b"', '"a-b", "why"'), False),
        ('@pytest.mark.parametrize("x", [1])\n' + BODY, True),
    ],
)
@pytest.mark.parametrize("committed", [False, True])
def test_a_modified_requirement_needs_a_test_that_changed(folder, text, holds, committed):
    folder.commit()
    folder.modify()
    folder.put(TEST, text)
    if committed:
        folder.commit()
    assert folder.proves() == holds


def test_a_test_that_only_moved_is_old(folder):
    folder.commit()
    folder.modify()
    (folder.root / TEST).unlink()
    folder.put("tests/test_b.py", "class TestB:\n    def test_b(self):\n    " + BODY[14:])
    assert not folder.proves(replace(LINK, source=Location("tests/test_b.py", 2)))
    assert "has not changed since the delta was written" in folder.row()


def test_a_copy_of_a_linked_test_is_old(folder):
    folder.commit()
    folder.modify()
    folder.put("tests/test_b.py", BODY)
    copy = replace(LINK, test="tests/test_b.py::test_a", source=Location("tests/test_b.py"))
    assert not folder.proves(LINK, copy)


def test_each_rewording_of_the_delta_needs_its_own_work(folder):
    folder.commit()
    folder.modify()
    folder.commit()
    folder.put(TEST, BODY.replace("a-b", "a_b"))
    folder.commit()
    folder.modify(more="\n### Requirement: Another\nIt SHALL rain.\n")
    folder.commit()
    folder.git("mv", "openspec/changes/demo", "openspec/changes/renamed")
    folder.commit()
    assert folder.proves()
    folder.git("mv", "openspec/changes/renamed", "openspec/changes/demo")
    folder.commit()
    folder.modify(f"{NEW} It SHALL encrypt every backup.")
    assert not folder.proves()


def test_the_changed_test_is_the_one_that_must_check(folder):
    folder.commit()
    folder.modify()
    folder.put(TEST, BODY + "\n\ndef test_new():\n    pass\n")
    new = Link(f"{TEST}::test_new", "Rule 1", outcome="passed", checked=False)
    assert not folder.proves(LINK, new)
    assert "test_new passed, but checked nothing" in folder.row()


def test_syncing_the_standing_spec_does_not_hide_the_old_wording(folder):
    folder.commit()
    folder.modify(OLD)
    assert folder.proves()
    folder.modify()
    folder.put(STANDING, spec_of(NEW).replace("ADDED ", ""))
    assert not folder.proves()


@pytest.mark.parametrize("history", ["none", "one commit"])
def test_where_git_cannot_tell_only_a_confirmed_link_holds(folder, history):
    folder.modify()
    if history == "one commit":
        folder.commit()
    assert not folder.proves()
    plans = veriplan.Project(folder.root)
    new, old = (wording_of(it.plan.requirements[0]) for it in (*plans.changes, plans.standing))
    assert not folder.proves(replace(LINK, confirmed=frozenset({old, ""})))
    assert folder.proves(replace(LINK, confirmed=frozenset({new[:12]})))


def test_added_scenarios_need_tests_that_name_each(anywhere):
    rare = replace(LINK, test=f"{TEST}::test_other", scenario="Rare")
    anywhere.modify(OLD, RARE)
    assert not anywhere.proves(LINK)
    assert anywhere.proves(LINK, rare)
    anywhere.modify(OLD, RARE + RARE.replace("Rare", "Rarer"))
    assert not anywhere.proves(LINK, rare)
    anywhere.modify(NEW, RARE)
    assert not anywhere.proves(LINK, rare)


@pytest.mark.parametrize(
    ("body", "holds"), [('{\n  // Why.\n  check("a-b");\n}', False), ("{ check('a_b') }", True)]
)
def test_a_junit_case_is_judged_by_its_source(folder, body, holds):
    folder.put("a.test.js", "test('joins', () => { check('a-b') })")
    folder.commit()
    folder.modify()
    folder.put("a.test.js", f"test('[req: Rule 1]', () => {body});")
    folder.junit()
    assert folder.holds(*JUNIT) == holds
