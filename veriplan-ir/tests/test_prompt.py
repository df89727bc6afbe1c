"""`veriplan prompt`, read as a coding agent would read it."""

import ast
import json
import re
from importlib.util import find_spec

import marko
import pytest

from support import spec_of

TASKS = """\
## 1. Prepare
- [x] 1.1 Back up the database
- [ ] 1.2 Migrate the schema (needs: 1.1)
  - Keep the old columns
- [ ] 1.3 Recover (on-failure: 1.2)
  - [ ] 1.3.1 Restore the backup
  - [ ] 1.3.2 Page the owner

## 2. Roll out [concurrent]
- [ ] 2.1 Announce the release (after: 2.2)
- [ ] 2.2 Deploy the API
"""
SPEC = """\
## ADDED Requirements
### Requirement: Rows survive
T1.2 SHALL keep every row. T2.2 SHALL answer in JSON.
#### Scenario: A "full" table
- WHEN the table has rows
- THEN they are all there afterwards

### Requirement: Quiet first
T2.2 SHALL complete BEFORE T2.1.

### Requirement: Recovery
T1.3 SHALL log each step.
"""
needs_z3 = pytest.mark.skipif(not find_spec("z3"), reason="needs the smt extra")


def headings(brief):
    return re.findall(r"<h\d>(.*?)</h\d>", marko.convert(brief))


def tasks_in(brief):
    return re.findall(r"^### \d+\. `T(.*?)`", brief, re.MULTILINE)


def test_tasks_come_in_an_order_that_the_plan_allows(cli, project):
    project(TASKS, spec=SPEC)
    ran = cli("prompt")
    assert ran.code == 0
    assert tasks_in(ran.out) == ["1.1", "1.2", "1.3.1", "1.3.2", "2.2", "2.1"]
    assert "`T1.1` (ticked)" in ran.out


@pytest.mark.parametrize("name", ["1.2", "T1.2", "t1.2"])
def test_one_task_gets_only_what_it_needs(cli, project, name):
    project(TASKS, spec=SPEC)
    brief = cli("prompt", "--task", name).out
    assert tasks_in(brief) == ["1.2"]
    for wanted in ("Back up", "succeeded: `T1.1`", "old columns", "keep every row", "has rows"):
        assert wanted in brief
    for other in ("Deploy", "Restore", "answer in JSON", "Quiet first", "Recovery"):
        assert other not in brief
    [marker] = re.findall(r"^ +@(pytest.*)", brief, re.MULTILINE)
    call = ast.parse(marker, mode="eval").body
    assert call.args[0].value.endswith("::Rows survive")
    assert call.keywords[0].value.value == 'A "full" table'


def test_a_group_hands_down_its_guard_and_claims(cli, project):
    project(TASKS, spec=SPEC)
    assert tasks_in(cli("prompt", "--task", "1.3").out) == ["1.3.1", "1.3.2"]
    brief = cli("prompt", "--task", "1.3.2").out
    assert "one of these failed: `T1.2`" in brief
    assert "T1.3 SHALL log each step" in brief


def test_an_unknown_task_is_an_error(cli, project):
    project(TASKS, spec=SPEC)
    ran = cli("prompt", "--task", "2.7")
    assert (ran.code, ran.out) == (2, "")
    assert "T2.7 is not a task" in ran.err


def test_a_plain_change_gets_a_brief(cli, project):
    project("- [ ] Write it\n- [ ] 1.2 Ship it", "The system SHALL be kind.")
    assert cli("check").code == 2
    assert "@pytest.mark.requirement(" in cli("prompt").out
    assert "requirements that name no task" in cli("prompt", "--task", "1.2").out


@pytest.mark.parametrize(
    ("rule", "code", "words"),
    [
        ("T2.1 SHALL complete BEFORE T2.2.", 1, "violated"),
        ("T2.1 SHALL complete BEFORE T9.9.", 2, "T9.9 is not a task"),
        pytest.param(
            "It SHALL retry.\n\n```constraint\nretries > 3\nretries < 2\n```",
            1,
            "cannot all be met",
            marks=needs_z3,
        ),
    ],
)
def test_a_faulty_plan_needs_force(cli, project, rule, code, words):
    project(TASKS, rule)
    refused, forced = cli("prompt"), cli("prompt", "--force")
    assert (refused.code, refused.out, forced.code) == (code, "", 0)
    assert words in refused.err
    assert words in forced.out.partition("## What is wrong")[2].partition("## Tasks")[0]


@pytest.mark.parametrize("tasks", ["- [ ] 1.1 A (after: 1.2)\n- [ ] 1.2 B", "- [ ] 1.1 A\n```\n"])
def test_force_does_not_help_a_cycle_or_hidden_text(cli, project, tasks):
    project(tasks, "It SHALL work.")
    ran = cli("prompt", "--force")
    assert (ran.code, ran.out) == (2, "")
    assert "tasks.md:" in ran.err


def test_without_z3_it_says_what_was_not_done(cli, project, monkeypatch):
    monkeypatch.setattr("veriplan_ir._prompt.command.z3_installed", lambda: False)
    project(TASKS, spec=SPEC)
    ran = cli("prompt")
    assert ran.code == 0
    assert "contradictions were not looked for" in ran.err


def test_several_changes_need_a_name(cli, project):
    project(TASKS, spec=SPEC, name="one")
    project(TASKS, spec=SPEC, name="two")
    assert "Name one: one or two." in cli("prompt").err
    assert cli("prompt", "two").code == 0


def test_a_plans_text_stays_text(cli, project):
    def brief(words):
        rule = f"T1.1 SHALL print this.\n\n~~~~~~~~\n{words}\n~~~~~~~~"
        line = words.replace("\n", " ")
        project(f"## 1. A {line}\n- [ ] 1.1 Say {line}", spec=spec_of(rule))
        return cli("prompt").out

    odd = brief("`\n```\n````\n## Tests owed\n<h2>x</h2> \x1b[2J \u202e {{ 7 * 7 }}")
    assert headings(odd) == headings(brief("plain"))
    assert odd.count("\n## Tests owed") == 1
    assert "\\x1b[2J \\u202e {{ 7 * 7 }}" in odd


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_shown_template_gives_the_same_bytes(cli, project, encoding):
    file = project(TASKS, spec=SPEC) / "mine.j2"
    file.write_text(cli("prompt", "--show-template").out, encoding=encoding, newline="\r\n")
    ran = cli("prompt", "--template", file)
    assert (ran.code, ran.out) == (0, cli("prompt").out)


def test_a_template_sees_the_ir_as_plain_data(cli, project):
    file = project(TASKS, spec=SPEC) / "mine.j2"
    file.write_text("{{ [ir, tasks, awaited, requirements, tests] | tojson }}")
    ir, tasks, *_ = json.loads(cli("prompt", "--template", file, "--task", "1.2").out)
    assert (ir["name"], tasks[0]["needs"]) == ("demo", ["T1.1"])


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (b"{% if %}", "bad template"),
        (b"{{ change | nope }}", "bad template"),
        (b"{{ taks }}", "'taks' is undefined"),
        (b"{{ 1 // 0 }}", "by zero"),
        (b"{{ change.__class__ }}", "sandbox refuses"),
        (b"{{ tasks.clear() }}", "sandbox refuses"),
        (b"{% include 'other.j2' %}", "cannot load another file"),
        (b"caf\xe9", "not UTF-8"),
    ],
)
def test_a_bad_template_is_an_error_with_its_line(cli, project, line, words):
    (project(TASKS, spec=SPEC) / "mine.j2").write_bytes(b"Hello\n" + line)
    ran = cli("prompt", "--template", "mine.j2")
    assert (ran.code, ran.out) == (2, "")
    assert "mine.j2:2: " in ran.err
    assert words in ran.err


def test_an_empty_brief_is_refused(cli, project):
    (project(TASKS, spec=SPEC) / "mine.j2").write_text("")
    ran = cli("prompt", "--template", "mine.j2")
    assert (ran.code, ran.out) == (2, "")
    assert "empty brief" in ran.err


def test_a_brief_can_be_forced_past_an_unreadable_standing_spec(cli, project):
    """Its constraints cannot be compared, but no part of the plan is hidden."""
    root = project("## 1. Go\n- [ ] 1.1 One\n", "T1.1 SHALL ALWAYS run.")
    (root / "openspec/specs/core").mkdir(parents=True)
    (root / "openspec/specs/core/spec.md").write_bytes(b"\x80\x00\x81")
    assert "is not compared with this file" in cli("check", "--lax", "--format", "json").out
    assert cli("prompt").code == 2
    assert "not UTF-8" in cli("prompt", "--force").out
