"""Links that need no edit of a test: the links file, and tags in comments."""

import json
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import jsonschema
import pytest
import yaml

from support import ROOT

LINKS = Path("openspec/veriplan-links.yaml")
SPEC = Path("openspec/specs/auth/spec.md")
TESTS = Path("test_auth.py")
WORDING = """\
## Purpose
Letting people in, and keeping other people out of what is not theirs.
## Requirements
### Requirement: Log in
The app SHALL let a user log in.
#### Scenario: Wrong password
- **WHEN** the password is wrong
- **THEN** it SHALL refuse
#### Scenario: Right password
- **WHEN** the password is right
- **THEN** it SHALL admit
### Requirement: Log out
The app SHALL let a user log out.
#### Scenario: Usual
- **WHEN** a user leaves
- **THEN** it SHALL forget them
"""
SOURCE = "def test_log_in():\n    assert __name__\n\ndef test_log_out():\n    assert __file__\n"


@pytest.fixture
def app(cli):
    SPEC.parent.mkdir(parents=True)
    SPEC.write_text(WORDING)
    TESTS.write_text(SOURCE)
    return cli


def rows(cli, *ran):
    """Give each requirement's verdict and reason, after a run in which these tests passed."""
    cases = "".join(f'<testcase classname="test_auth" name="{name}"/>' for name in ran)
    Path("junit.xml").write_text(f"<testsuite>{cases}</testsuite>")
    data = cli("coverage", "--format", "json", "--junit", "junit.xml").json
    rows.findings = {each["code"]: each for each in data["findings"]}
    return [(each["verdict"], each["reason"]) for each in data["requirements"]]


def verdict(cli, *ran):
    return rows(cli, *ran)[0][0]


def test_a_link_is_added_counted_and_removed(app):
    assert app("link", "auth::Log in", "test_auth.py::test_log_in").code == 0
    schema = json.loads(files("veriplan_trace.links").joinpath("links.schema.json").read_text())
    jsonschema.validate(yaml.safe_load(LINKS.read_text()), schema)
    assert verdict(app, "test_log_in") == "holds"
    assert "did not run" in rows(app, "test_log_out")[0][1]
    assert "Linked:         1 requirement" in app("check", "openspec/specs").out
    assert app("link", "--remove", "Log in").code == 0
    assert verdict(app, "test_log_in") == "needs-test"
    assert TESTS.read_text() == SOURCE


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("Log inn", "test_log_in"), 'Did you mean "auth::Log in"'),
        (("Log in", "test_login"), "Did you mean test_auth.py::test_log_in"),
        (("Log in", "test_log_in", "--scenario", "Wrong pass"), '"Wrong password"'),
        (("--remove", "Log in"), "has no such link"),
        (("Log in", "--manual", " "), "takes a reason"),
    ],
)
def test_what_does_not_exist_is_refused(app, arguments, words):
    ran = app("link", *arguments)
    assert (ran.code, words in ran.err, LINKS.exists()) == (2, True, False)


def test_a_link_to_one_scenario_asks_for_the_others(app):
    assert "to go" in app("link", "Log in", "test_log_in", "--scenario", "Wrong password").out
    assert "Right password" in rows(app, "test_log_in")[0][1]
    app("link", "Log in", "test_log_out", "--scenario", "Right password")
    assert verdict(app, "test_log_in", "test_log_out") == "holds"


def test_a_rewording_asks_for_confirmation(app):
    app("link", "Log in", "test_log_in")
    SPEC.write_text(WORDING.replace("user log in.", "user log in with a key."))
    assert verdict(app, "test_log_in") == "needs-test"
    assert "link --confirm" in rows.findings["reworded-link"]["fix"]
    app("link", "--confirm", "Log in")
    assert (verdict(app, "test_log_in", "other"), rows.findings) == ("holds", {})


def test_a_test_that_is_gone_is_named_with_its_likely_successor(app):
    app("link", "Log in", "test_log_in", "test_log_out")
    TESTS.write_text(SOURCE.replace("test_log_in", "test_logs_in"))
    assert verdict(app, "test_logs_in", "test_log_out") == "needs-test"
    assert "test_auth.py::test_logs_in" in rows.findings["missing-link"]["fix"]


def test_a_name_of_two_tests_is_never_guessed(app):
    app("link", "Log in", "test_log_in")
    TESTS.write_text(SOURCE + "\ndef test_log_in():\n    pass\n")
    assert verdict(app, "test_log_in") == "needs-test"
    assert "ambiguous-link" in rows.findings


def test_a_manual_requirement_is_counted_apart_and_never_holds(app):
    app("link", "Log in", "--manual", "it needs a fingerprint reader")
    app("link", "Log in", "test_log_in")
    assert rows(app, "test_log_in")[0] == (
        "needs-test",
        "it is recorded as manual (it needs a fingerprint reader)",
    )
    assert "Manual:         1 requirement" in app("check", "openspec/specs").out


@pytest.mark.slow
def test_links_follow_a_rename_and_a_modification_through_the_archive(app, openspec, tmp_path):
    app("link", "Log in", "test_log_in")
    app("link", "Log out", "test_log_out")
    change = Path("openspec/changes/rename")
    (change / "specs/auth").mkdir(parents=True)
    (change / "tasks.md").write_text("- [x] 1.1 Rename\n")
    (change / "specs/auth/spec.md").write_text(
        "## RENAMED Requirements\n- FROM: `### Requirement: Log in`\n"
        "- TO: `### Requirement: Sign in`\n\n## MODIFIED Requirements\n"
        + WORDING[WORDING.index("### Requirement: Log out") :].replace("log out.", "log out fast.")
    )
    both = "test_log_in", "test_log_out"
    assert [each for each, _ in rows(app, *both)] == ["needs-test", "holds", "holds"]
    app("link", "--confirm", "Log out")
    assert [each for each, _ in rows(app, *both, "a")] == ["holds"] * 3
    assert openspec("archive", "rename", "--yes", cwd=tmp_path).returncode == 0
    assert [each for each, _ in rows(app, *both, "b")] == ["holds"] * 2


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("delta commit edit commit link", "needs-test"),
        ("delta commit edit commit link commit", "needs-test"),
        ("link commit edit commit delta", "needs-test"),
        ("delta commit edit commit link confirm", "holds"),
        ("delta commit link commit edit", "holds"),
        ("link commit delta commit edit commit other commit", "holds"),
        ("delta edit link commit", "holds"),
    ],
)
def test_an_edit_before_a_link_of_the_old_wording_does_not_hold_the_new(app, steps, expected):
    def commit():
        author = ("-c", "user.name=a", "-c", "user.email=a@example.com")
        for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "work"]):
            subprocess.run(["git", *author, *command], check=True)

    def delta():
        change = Path("openspec/changes/fast")
        (change / "specs/auth").mkdir(parents=True)
        (change / "tasks.md").write_text("- [ ] 1.1 Speed it up\n")
        new = WORDING[WORDING.index("### Requirement: Log out") :].replace("out.", "out fast.")
        (change / "specs/auth/spec.md").write_text(f"## MODIFIED Requirements\n{new}")

    actions = {
        "commit": commit,
        "delta": delta,
        "edit": lambda: TESTS.write_text(SOURCE.replace("__file__", "len(__file__)")),
        "link": lambda: app("link", "Log out", "test_log_out"),
        "other": lambda: app("link", "Log in", "test_log_in"),
        "confirm": lambda: app("link", "--confirm", "Log out"),
    }
    for step in ("commit", *steps.split()):
        actions[step]()
    modified, _, standing = rows(app, "test_log_in", "test_log_out")
    assert (modified[0], standing[0]) == (expected, "holds")


@pytest.mark.parametrize(
    ("damage", "line", "words"),
    [
        ("<<<<<<< HEAD\n", 9, "merge conflict"),
        ("  - requirement: x\n    test: y\n", 10, "no key `test`"),
        ("  - requirement: [\n", 9, "not valid YAML"),
    ],
)
def test_a_damaged_file_gets_its_line_and_is_never_overwritten(app, damage, line, words):
    app("link", "Log in", "test_log_in")
    LINKS.write_text(damaged := LINKS.read_text() + damage)
    for command in (("link", "Log out", "test_log_out"), ("link", "--suggest"), ("coverage",)):
        ran = app(*command)
        assert ran.code == 2
        assert f"{LINKS}:{line}" in ran.err + ran.out
        assert words in ran.err + ran.out
    assert LINKS.read_text() == damaged


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_edit_keeps_comments_and_the_way_the_file_is_saved(app, encoding):
    text = "# Ours\nversion: 1\nlinks:\n  - requirement: Log in  # why\n    tests: {}\n"
    text = text.format("test_auth.py::test_log_in").replace("\n", "\r\n")
    LINKS.write_bytes(text.encode(encoding))
    app("link", "Log out", "test_log_out")
    saved = LINKS.read_bytes().decode(encoding)
    assert ("# Ours\r\n" in saved, "# why\r\n" in saved) == (True, True)
    assert [each for each, _ in rows(app, "test_log_in", "test_log_out")] == ["holds"] * 2


def test_the_saved_sample_of_version_1_opens(app):
    LINKS.write_bytes((ROOT / "tests/promises/saved/links-1/veriplan-links.yaml").read_bytes())
    assert [each for each, _ in rows(app, "test_log_in")] == ["holds", "needs-test"]


@pytest.mark.parametrize(
    ("source", "found"),
    [
        ("# req: auth::Log in\ndef test_log_in(): ...", "holds"),
        ('def test_log_in():\n    """req: Log in"""', "holds"),
        ("# req: auth::Log in, scenario: Wrong password\ndef test_log_in(): ...", "needs-test"),
        ("# req: the request\ndef test_log_in(): ...", "needs-test"),
        ("# req: auth::Log in\nimport os\n\ndef test_log_in(): ...", "stray-link"),
        ("# req: auth::Log inn\ndef test_log_in(): ...", "unknown-link"),
    ],
)
def test_a_tag_in_a_comment(app, source, found):
    TESTS.write_text(source)
    assert found in (verdict(app, "test_log_in"), *rows.findings)
    assert ("unknown-link" in rows.findings) == (found == "unknown-link")


def test_pytest_reads_the_links_file_and_still_wants_a_check(app):
    TESTS.write_text(SOURCE.replace("assert __file__", "pass"))
    app("link", "Log in", "test_log_in")
    app("link", "Log out", "test_log_out")
    subprocess.run([sys.executable, "-m", "pytest", "--veriplan", "-p", "no:xdist"], check=True)
    found = app("coverage", "--format", "json").json["requirements"]
    assert [each["verdict"] for each in found] == ["holds", "needs-test"]
    assert "checked nothing" in found[1]["reason"]
