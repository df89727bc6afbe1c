"""Suggestions, a coding agent's answers, and the review in a real terminal."""

import os
import sys
import time
from pathlib import Path

import pytest

LINKS = Path("openspec/veriplan-links.yaml")
SPEC = """\
## Requirements
### Requirement: Lock out
The app SHALL lock an account after three wrong passwords.
#### Scenario: Third wrong password in a row
- **WHEN** a password is wrong three times
- **THEN** the account is locked
### Requirement: Quiet output
With `--no-color`, the app SHALL print no escapes.
### Requirement: 导出报告
系统 SHALL 导出每月报告。
### Requirement: Weather balloons
The app SHALL track stratospheric telemetry.
"""
TESTS = """\
describe('accounts', () => {
  it('locks on the third wrong password in a row', () => { expect(lockAccount(3)).toBe(true) });
  it('accepts a password', () => { expect(logIn('```')).toBe(true) });
});
it('is plain', () => { expect(run('--no-color')).toBe('\\x1b[31m') });
it('可以导出每月的报告', () => {});
"""
LOCKS = "app.test.js::accounts::locks on the third wrong password in a row"
ACCEPTS = "app.test.js::accounts::accepts a password"


@pytest.fixture
def app(cli):
    Path("openspec/specs/app").mkdir(parents=True)
    Path("openspec/specs/app/spec.md").write_text(SPEC, encoding="utf-8")
    Path("app.test.js").write_text(TESTS, encoding="utf-8")
    return cli


def suggested(cli, *targets):
    found = cli("link", "--suggest", "--format", "json", *targets).json["suggestions"]
    return {each["requirement"].removeprefix("app::"): each for each in found}


def test_the_best_test_comes_first_with_its_reason(app):
    found = suggested(app)
    assert [each["tests"][0]["line"] for each in found.values() if each["tests"]][:3] == [2, 5, 6]
    assert "quotes the scenario" in found["Lock out"]["tests"][0]["why"]
    assert "`--no-color`" in found["Quiet output"]["tests"][0]["why"]
    assert found["Lock out"]["scenarios"][0]["tests"][0]["test"] == LOCKS
    assert found["Weather balloons"]["probably_no_test"]
    assert not found["Lock out"]["probably_no_test"]


def test_a_suggestion_is_no_evidence_and_a_link_ends_it(app):
    assert LOCKS in app("link").out
    assert (LINKS.exists(), app("coverage", "--format", "json").json["covered"]) == (False, 0)
    app("link", "Lock out", LOCKS)
    assert "Lock out" not in suggested(app)


@pytest.mark.parametrize(
    ("target", "count"),
    [("app", 4), ("app::Lock out", 1), ("Lock out", 1), ("openspec/specs/app", 4), (".", 5)],
)
def test_a_target_narrows_it(app, target, count):
    Path("app").mkdir()
    Path("openspec/specs/other").mkdir()
    Path("openspec/specs/other/spec.md").write_text("### Requirement: More\nIt SHALL do more.\n")
    assert len(suggested(app, target)) == count
    assert app("link", "--suggest", "nothing").code == 2


def test_a_file_that_the_tasks_name_ranks_higher(project, cli):
    project("- [ ] 1.1 Test it in `test_y.py`", "The app SHALL save a draft.")
    for name in "xy":
        Path(f"test_{name}.py").write_text("def test_saves_draft(): ...")
    (found,) = suggested(cli).values()
    assert (found["tests"][0]["file"], "tasks of demo" in found["tests"][0]["why"]) == (
        "test_y.py",
        True,
    )


def test_an_agent_gets_a_batch_and_its_answers_are_recorded_as_its_own(app):
    batch = app("link", "--format", "markdown").out
    assert ("4 of 4 left" in batch, f'test: "{LOCKS}"' in batch, "````text" in batch) == (True,) * 3
    entry = f"- requirement: Lock out\n  tests: ['{LOCKS}']\n"
    entry += f"- requirement: Weather balloons\n  rejected: ['{ACCEPTS}']\n"
    Path("answers").write_text(f"Here you are:\n```yaml\nversion: 1\nlinks:\n{entry}```\n")
    assert app("link", "--accept", "answers").code == 0
    assert LINKS.read_text().count("by: agent") == 2
    assert "2 of 2 left" in app("link", "--format", "markdown").out


def test_one_bad_answer_and_none_is_taken(app):
    entries = f"- {{requirement: Lock out, tests: ['{LOCKS}']}}\n"
    entries += (
        "- {requirement: Lock out, tests: [invented]}\n- {requirement: No, tests: [is plain]}\n"
    )
    entries += "- {requirement: Lock out, tests: [app.test.js]}\n"
    Path("answers").write_text(f"version: 1\nlinks:\n{entries}")
    ran = app("link", "--accept", "answers")
    assert (ran.code, LINKS.exists()) == (2, False)
    assert [f"answers:{line}:" in ran.err for line in (3, 4, 5, 6)] == [False, True, True, True]


def test_an_agent_does_not_overrule_a_person(app):
    app("link", "Lock out", LOCKS)
    before = LINKS.read_text()
    Path("answers").write_text(
        f"version: 1\nlinks: [{{requirement: Lock out, rejected: '{LOCKS}'}}]"
    )
    assert "changed nothing" in app("link", "--accept", "answers").out
    assert LINKS.read_text() == before


@pytest.mark.slow
@pytest.mark.parametrize("columns", [120, 60])
def test_the_review_in_a_terminal(app, columns):
    pexpect, pyte = pytest.importorskip("pexpect"), pytest.importorskip("pyte")
    env = {**os.environ, "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    child = pexpect.spawn(
        sys.executable, ["-m", "veriplan", "link"], dimensions=(30, columns), env=env
    )
    stream = pyte.ByteStream(screen := pyte.Screen(columns, 30))

    def press(key, until):
        child.send(key)
        deadline = time.monotonic() + 60
        while until not in "\n".join(screen.display):
            assert time.monotonic() < deadline, "\n".join(screen.display)
            if child.expect([pexpect.TIMEOUT, r"(?s).+"], timeout=0.1):
                stream.feed(child.after)
        return "\n".join(screen.display)

    first = press("", "q quit" if columns > 100 else "y accept")
    assert ("Scenario: Third wrong password" in first, "toBe(true)" in first) == (True, True)
    press("n", "Rejected locks")
    assert "rejected:" in LINKS.read_text()
    press("u", "Undone")
    assert LOCKS not in LINKS.read_text()
    press("y", "Linked locks")
    press("n", "Rejected accepts")
    press("\t", "Skipped")
    child.send("q")
    child.expect("Linked 1 test and rejected 1 test")
    child.close()
    app("link", "--remove", "Lock out", LOCKS)
    offered = [each["test"] for each in suggested(app)["Lock out"]["tests"]]
    assert (LOCKS in offered, ACCEPTS in offered) == (True, False)
