"""No bullet of a task is dropped in silence, and nothing passes over text that was not read."""

import pytest

import veriplan
from support import verifier
from veriplan_audit import Monitor
from veriplan_audit._contract import read_contract

TASKS = "## 1. Work\n- [ ] 1.1 Add\n  - verify: `test -d openspec`\n"
RULE = "T1.1 SHALL ALWAYS add numbers."


def unread(tasks):
    return [each.location.line for each in verifier(tasks).unread() if each.code == "unread-check"]


def slips(text):
    for at, letter in enumerate(text):
        before, after = text[:at], text[at + 1 :]
        yield before + after
        yield before + after[:1] + letter + after[1:]
        for other in (letter, *"x; 1"):
            yield before + other + after
            yield before + other + letter + after


@pytest.mark.parametrize(("key", "value"), [("verify", "`ls b`"), ("manual", "needs a person")])
def test_no_slip_loses_a_bullet(key, value):
    lost = []
    for slip in sorted(set(slips(f"- {key}: "))):
        checked = verifier(f"{TASKS}  {slip}{value}\n")
        duty = read_contract(checked.plan).duties[0]
        if not (duty.checks[1:] or duty.manual or checked.unread("task")):
            lost.append(slip)
    assert lost == []


@pytest.mark.parametrize(
    "text",
    [
        "- verify: `ls b`",
        "- manual: needs a person",
        "- protect: tests/**",
        "\nverify: `ls b`",
        "  - [ ] verify: `ls b`",
        "\n            - verify: `ls b`",
        "  - exists: a  - verify: `ls b`",
        "- [ ] 1.2 Try it (manual: needs a person)",
        "- [ ] 1.2 Subtract. Verify: `ls b`",
        "\n## Notes\n\n**Verify:** `ls b`",
        "\n### verify: `ls b`",
        "\n> - verify: `ls b`",
        "  - verify：手动",
    ],
)
def test_a_misplaced_bullet_is_unread(text):
    assert unread(f"{TASKS}{text}\n") == [4 + text.count("\n")]


@pytest.mark.parametrize(
    "text",
    [
        "```\n- verify: `ls b`\n```",
        "  ```\n  - verify: `ls b`\n  ```",
        "<!--\n- verify: `ls b`\n-->",
        "  - `verify: ls` is the form",
        "  - Verify that `ls` lists it",
        "  - Manual testing comes later",
        "  - Project: billing",
        "  - covers the edge cases",
        "- [ ] 1.2 Update the manual: add a page",
        "- [ ] 1.2 Verify: `ls b`\n  - verify: `ls b`",
    ],
)
def test_text_is_only_text(text):
    assert unread(f"{TASKS}{text}\n") == []


def test_a_plan_with_no_check_may_speak_to_people():
    prose = "  - Verify: the page loads\n"
    assert (unread(f"- [ ] 1.1 Add\n{prose}"), unread(TASKS + prose)) == ([], [4])
    assert unread("- [ ] 1.1 Add\n- verify: `ls`\n") == [2]


@pytest.fixture
def proven(project, cli):
    root = project(TASKS, RULE)
    assert [cli(*each.split()).code for each in ("seal", "run 1.1", "audit", "doctor")] == [0] * 4
    return root / "openspec/changes/demo"


@pytest.mark.parametrize("settings", ["", "disable: [audit]"])
def test_no_command_passes_over_an_unread_check(proven, cli, settings):
    (proven.parents[1] / "veriplan.yaml").write_text(settings)
    with (proven / "tasks.md").open("a") as file:
        file.write("- verify: `ls missing`\n")
    for command in ("seal", "run 1.1", "next", "audit", "monitor"):
        ran = cli(*command.split())
        assert ran.code == 2, command
        assert "tasks.md:4: " in ran.out + ran.err
        assert "- verify: `command`" in ran.out + ran.err
    problems = cli("audit", "--format", "json").json["problems"]
    assert [each["kind"] for each in problems] == ["bad-contract"]


def test_check_only_warns_but_doctor_and_the_monitor_refuse(proven, cli):
    tasks = f"{TASKS}- verify: `ls missing`\n"
    (proven / "tasks.md").write_text(tasks)
    ran = cli("check", "--lax")
    assert (ran.code, "unread-check" in ran.out, cli("doctor").code) == (0, True, 2)
    with pytest.raises(veriplan.InputError, match="belongs to no task"):
        Monitor(verifier(tasks, RULE))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("tasks.md", "\n## 2. More\n\n    - [ ] 2.1 Subtract\n"),
        ("specs/core/spec.md", "\n#### Requirement: B\nThe app SHALL subtract.\n"),
    ],
)
def test_an_unread_task_or_requirement_is_not_proven(proven, cli, name, text):
    with (proven / name).open("a") as file:
        file.write(text)
    ran = cli("audit")
    assert (ran.code, f"bad-contract: openspec/changes/demo/{name}:" in ran.out) == (2, True)
