"""Reading a task's bullets, and telling the checks that could never fail."""

import pytest

from support import verifier
from veriplan_audit._contract import Check, read_contract


def read(bullet):
    return read_contract(verifier(f"- [ ] 1.1 Work\n  - {bullet}\n").plan)


@pytest.mark.parametrize(
    "command",
    [
        "CI=1 /bin/true",
        "sh -c 'echo ok'",
        "echo $(pytest)",
        "pytest || exit 0",
        "(pytest) || true",
        "pytest; printf done",
        "cd app && pytest 2>&1 | tee log",
        "pytest | tail -5 && echo ok",
        "bash -c 'pytest | head'",
        "pytest &",
    ],
)
def test_a_check_that_cannot_fail(command):
    assert "tests nothing" in Check(command).flaw


@pytest.mark.parametrize(
    "command",
    [
        "pytest && echo ok",
        "pytest || { echo bad; exit 1; }",
        "bash -o pipefail -c 'pytest | tee log'",
        "./serve & curl -f localhost",
        "make 2>&1 | grep -q ok",
        "test 3 = $(ls | wc -l)",
        'out="$(pytest)"',
        "$(which pytest)",
        "if pytest; then echo ok; else false; fi",
    ],
)
def test_a_check_that_can(command):
    assert Check(command).flaw is None


def test_expected_output_can_stand_in_for_the_exit_code():
    assert Check("pytest | tail -1", output="3 passed").flaw is None
    assert Check("echo 3 passed", output="3 passed").flaw


@pytest.mark.parametrize(
    "bullet",
    [
        'verify: `ls` (exit: 1; output: "a; b"; timeout: 2m)',
        "**Verify:** `ls` (exit:1 ; output: `a; b` ; timeout: 2m;).",
        'verify：`ls`（exit：1；output："a; b"；timeout：2m）。',
    ],
)
def test_ways_to_write_a_check(bullet):
    assert read(bullet).duties[0].checks == [Check("ls", 1, "a; b", 120)]


@pytest.mark.parametrize(
    ("bullet", "said"),
    [
        ("verfy: `ls`", "is not a key"),
        ("verify: ls", "cannot read"),
        (f'verify: `ls` (exit:{" " * 9000}")', "cannot read"),
        (f"verify: `{'a' * 10_000}`", "limit of 10,000"),
    ],
    ids=["slip", "no code", "long gap", "long command"],
)
def test_a_bad_bullet(bullet, said):
    (error,) = read(bullet).errors
    assert said in error.message


@pytest.mark.parametrize(
    ("value", "paths"),
    [
        ("设计、方案.md", ["设计、方案.md"]),
        ("甲，乙.md, b", ["甲，乙.md", "b"]),
        ("`a`、`b、c`，`d`, `e`", ["a", "b、c", "d", "e"]),
    ],
)
def test_a_name_may_hold_full_width_commas(value, paths):
    assert read(f"exists: {value}").duties[0].exists == paths


def test_an_ordinary_word_is_no_slip():
    assert read("Project: billing").errors == []
