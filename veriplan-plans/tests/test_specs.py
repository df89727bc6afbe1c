"""How requirements are found in a spec."""

import pytest

from support import codes, verdicts

TASKS = "## 1. Work\n- [ ] 1.1 One\n- [ ] 1.2 Two\n"
TRUE = "T1.1 SHALL complete BEFORE T1.2."
FALSE = "T1.2 SHALL complete BEFORE T1.1."


@pytest.mark.parametrize(
    ("heading", "expected"),
    [
        ("## ADDED Requirements", ["violated"]),
        ("## modified requirements", ["violated"]),
        ("## REMOVED Requirements", []),
        ("## RENAMED Requirements", []),
        ("## REMOVED Requirements\n### ADDED Requirements", ["violated"]),
    ],
)
def test_only_added_and_modified_are_checked(check, heading, expected):
    assert verdicts(check(TASKS, spec=f"{heading}\n### Requirement: Order\n{FALSE}")) == expected


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        (f"{TRUE}\n\n- {FALSE}", "violated"),
        (f"{TRUE}\n\n| Rule |\n| --- |\n| {FALSE} |", "violated"),
        (f"{TRUE}\n#### Details\n{FALSE}", "violated"),
        (f"{FALSE}\n---", "violated"),
        (f"{TRUE}\n#### Scenario: Usual\n- {FALSE}", "violated"),
        (f"{TRUE}\n```\n{FALSE}\n```\n<!-- {FALSE} -->", "holds"),
    ],
)
def test_the_body_is_all_but_code_and_comments(check, body, verdict):
    assert verdicts(check(TASKS, body)) == [verdict]


def test_the_title_is_read_if_the_body_promises_nothing(check):
    assert verdicts(check(TASKS, spec=f"### Requirement: {FALSE}\nSee above.")) == ["violated"]


def test_a_second_requirement_of_one_title_is_numbered(check):
    report = check(TASKS, spec=f"### Requirement: Order\n{TRUE}\n" * 2)
    assert [each.id for each in report.requirements] == ["core::Order", "core::Order#2"]
    assert "duplicate-requirement" in codes(report, "warning")


@pytest.mark.parametrize(
    "heading",
    [
        "### Requirement 1: A",
        "### Requirment: A",
        "### Requirement A",
    ],
)
def test_a_near_miss_of_a_heading_blocks(check, heading):
    report = check(TASKS, spec=f"{heading}\nThe API SHALL answer.")
    assert not report.requirements
    assert "misspelt-requirement" in codes(report, "blocker")


def test_a_shall_outside_requirements_gets_a_warning(check):
    report = check(TASKS, spec=f"## Requirements\n{FALSE}")
    assert [finding.code for finding in report.plan.findings] == ["stray-shall"]
