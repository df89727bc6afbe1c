"""What a seal pins, what may change after it, and what may not."""

import json
import os
import subprocess

import pytest

import veriplan
from veriplan_audit._log import HEAD_FILE, LOG_FILE, SEAL_FILE, Log, digest
from veriplan_audit._seal.state import verify_seal
from veriplan_audit._seal.terms import pinned_files

CHANGE = "openspec/changes/demo"
PLAN, SPEC, SEAL = f"{CHANGE}/tasks.md", f"{CHANGE}/specs/core/spec.md", f"{CHANGE}/{SEAL_FILE}"
TASKS = """\
## 1. Build
- [ ] 1.1 Write it
  - verify: `pytest tests/unit`
  - covers: Rule 2
  - protect: data/*.csv, later.py
- [ ] 1.2 Ship it (needs: 1.1)
  - verify: `./check.sh app.py` (output: "ok")
  - protect: !app.py
"""
FILES = {
    "app.py": "",
    "check.sh": "exit 1\n",
    "data/a.csv": "1\n",
    "pyproject.toml": "[project]\nname = 'app'\n",
    "tests/__init__.py": "",
    "tests/check.py": "assert 0\n",
    "tests/unit/test_x.py": "assert 0\n",
    "tests/unit/__pycache__/test_x.pyc": "",
}
NEW_TASK = "- [ ] 1.9 Tidy\n  - verify: `test -d data`\n"
PLUGINS = veriplan.Plugins()


def edit(root, name, old, new):
    """Replace text in a file; with no `old`, write it, and with no `new`, delete it."""
    path = root / name
    path.parent.mkdir(parents=True, exist_ok=True)
    if new is None:
        return path.unlink()
    assert old is None or old in path.read_text()
    return path.write_text(new if old is None else path.read_text().replace(old, new, 1))


def state(root, key=None, folder=CHANGE):
    target = veriplan.Target(root, root / folder)
    verifier = veriplan.Verifier(target.read(), plugins=PLUGINS)
    return verify_seal(target, verifier, key, Log(target, key).read())


@pytest.fixture
def root(project):
    folder = project(TASKS, "T1.1 SHALL complete BEFORE T1.2.", "The app SHALL greet.")
    for name, text in FILES.items():
        edit(folder, name, None, text)
    return folder


@pytest.fixture
def sealed(root, cli):
    assert cli("seal").code == 0
    return root


def test_it_prints_what_it_pinned(root, cli):
    out, found = cli("seal").out, state(root)
    pinned = [line.split()[1] for line in out.splitlines() if "Pinned" in line]
    assert pinned == ["check.sh", "data/a.csv", "tests/unit/test_x.py"]
    assert found.digest in out
    assert found.coverage == {"core::Rule 1": [0, 1], "core::Rule 2": [0]}
    assert (found.broken, found.weakened, found.unsealed) == ([], [], [])
    assert "Already sealed" in cli("seal").out


@pytest.mark.parametrize(
    ("command", "pinned"),
    [
        ("pytest tests/unit/test_x.py::case", "tests/unit/test_x.py"),
        ("python -m tests.check", "tests/__init__.py tests/check.py"),
        ("sh -c 'cd tests && python check.py > ../app.py'", "tests/check.py"),
        ("pytest -q --cov app.d", "tests/__init__.py tests/check.py tests/unit/test_x.py"),
        ("(cd data && ls); ./check.sh", "check.sh"),
        ("CI=1 npm run test:all", "tests/__init__.py tests/check.py tests/unit/test_x.py"),
        ("sort-of-lint data", ""),
        ("for f in tests/check.py; do python $f || exit 1; done", "tests/check.py"),
        ("python app.py && grep -q x app.py && ./check.sh", "check.sh"),
        ("D=tests; uv run pytest $D/unit --junitxml data/a.csv", "tests/unit/test_x.py"),
    ],
)
def test_commands_name_files(root, cli, command, pinned):
    edit(root, PLAN, None, f"- [ ] 1.1 A\n  - verify: `{command}`\n")
    edit(root, SPEC, None, "")
    out = cli("seal").out
    assert sorted(pinned_files(state(root).entries[-1]["terms"]["pins"])) == pinned.split()
    assert ("no file is pinned" in out) == (not pinned)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("verify: `pytest tests/unit`", "verify: `true`", "T1.1 has no check"),
        ("verify: `pytest tests/unit`", "verify: `echo ok`", "tests nothing"),
        ("verify: `pytest tests/unit`", "exists: app.py", "never enough alone"),
        ("  - covers: Rule 2\n", "", "no task covers core::Rule 2"),
        ("Rule 2", "Rule 7", "names no requirement"),
        ("later.py", "../later.py", "names no path"),
    ],
)
def test_a_contract_with_a_gap_is_not_sealed(root, cli, old, new, said):
    edit(root, PLAN, old, new)
    ran = cli("seal")
    assert (ran.code, said in ran.err, (root / SEAL).exists()) == (2, True, False)


@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        ("check.sh", "1", "0", "check.sh was changed"),
        ("data/a.csv", None, None, "a.csv was removed"),
        ("conftest.py", None, "collect_ignore = ['tests']", "conftest.py is new"),
        (
            "tests/unit/deep/conftest.py",
            None,
            "def pytest_configure(): ...",
            "deep/conftest.py is new",
        ),
        ("pyproject.toml", "[project]", "[tool.pytest.ini_options]", "settings in pyproject"),
        (PLAN, ' (output: "ok")', "", "removed or changed"),
        (PLAN, "verify: `pytest tests/unit`", "manual: trust me", "new `manual:`"),
        (PLAN, "!app.py", "!app.py, !tests", "`protect: !tests` is new"),
        (PLAN, "needs:", "after:", "other conditions"),
        (PLAN, "- [ ] 1.2 Ship it (", NEW_TASK + "- [ ] 1.2 Ship it (on-failure: 1.9; ", "other"),
        (PLAN, "- [ ] 1.2 Ship it (needs: 1.1)", "- [ ] 1.3 Ship it", "T1.2 was removed"),
        (SPEC, "SHALL greet", "MAY greet", "Rule 2 was changed"),
        (SPEC, None, None, "Rule 1 was removed"),
    ],
)
def test_a_weakening_is_caught_and_not_sealed_over(sealed, cli, name, old, new, said):
    edit(sealed, name, old, new)
    ran = cli("seal")
    assert (ran.code, said in ran.out) == (1, True)
    assert any(said in loss for loss in state(sealed).weakened)


@pytest.mark.parametrize("name", ["checks/__init__.py", "checks.py", "checks/a/__init__.py"])
def test_nothing_may_be_put_in_the_way_of_a_module(root, cli, name):
    edit(root, PLAN, "pytest tests/unit", "python -m checks.a")
    edit(root, "checks/a.py", None, "assert 0\n")
    assert cli("seal").code == 0
    edit(root, name, None, "raise SystemExit\n")
    assert state(root).weakened == [f"{name} is new, and can change what the sealed checks do"]


@pytest.mark.slow
def test_the_first_values_of_variables_are_sealed(root, cli):
    edit(root, f"{CHANGE}/veriplan.yaml", None, "state: {version: 1}\n")
    assert cli("seal").code == 0
    edit(root, f"{CHANGE}/veriplan.yaml", "1", "2")
    assert state(root).weakened == ["the protected file <change>/veriplan.yaml was changed"]


@pytest.mark.parametrize("glob", ["data\\*.csv", "data/\\*.csv", "`x`，`data`"])
@pytest.mark.slow
def test_globs_as_people_write_them(root, cli, glob):
    edit(root, PLAN, "data/*.csv", glob)
    out = cli("seal").out
    assert "Pinned: data/a.csv" in out
    assert "`protect: later.py` pins no file" in out


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [("Build", "Build [concurrent]", "no longer"), ("Build [concurrent]", "Build", "now")],
)
def test_order_may_be_neither_lost_nor_added(root, cli, old, new, said):
    edit(root, PLAN, None, TASKS.replace(" (needs: 1.1)", "").replace("Build", old))
    cli("seal")
    edit(root, PLAN, old, new)
    assert state(root).weakened == [f"T1.2 {said} waits for T1.1"]


@pytest.mark.slow
def test_lost_order_is_counted_across_batches(root, cli, monkeypatch):
    monkeypatch.setattr("veriplan_audit._seal.terms._BATCH", 1)
    edit(root, PLAN, None, TASKS + NEW_TASK)
    cli("seal")
    edit(root, PLAN, "Build", "Build [concurrent]")
    assert state(root).weakened == ["T1.9 no longer waits for T1.2 and 1 more"]


def test_a_plain_plan_gets_no_wall_of_errors(project, cli):
    project("".join(f"- [ ] 1.{number} Work\n" for number in range(1, 31)), spec="")
    said = cli("seal").err
    assert (said.count("has no check"), "first 10 of 30 gaps" in said) == (10, True)


def test_the_contract_may_grow_and_stay_approved(sealed, cli):
    approved = state(sealed).digest
    edit(sealed, PLAN, "[ ] 1.1", "[x] 1.1")
    edit(sealed, PLAN, "- [ ] 1.2", f"  - verify: `test -f app.py`\n{NEW_TASK}- [ ] 1.2")
    edit(sealed, "pyproject.toml", "'app'", "'app'\ndependencies = ['x']")
    for name in ("app.py", "later.py", "tests/unit/__pycache__/test_x.pyc"):
        edit(sealed, name, None, "x = 1\n")
    found = state(sealed)
    assert (found.weakened, len(found.unsealed)) == ([], 3)
    assert cli("seal").code == 0
    found = state(sealed)
    assert found.digest != approved
    assert found.descends_from(approved)
    assert not found.descends_from("0" * 64)
    edit(sealed, "later.py", "1", "2")
    assert state(sealed).weakened == ["the protected file later.py was changed"]


def test_an_amendment_stays_on_record_and_ends_approval(sealed, cli):
    approved = state(sealed).digest
    edit(sealed, "check.sh", "1", "0")
    assert cli("seal", "--amend").code == 2
    assert cli("seal", "--amend", "--reason", "typo").code == 0
    found = state(sealed)
    assert (found.broken, found.weakened, found.descends_from(approved)) == ([], [], False)
    edit(sealed, SEAL, None, None)
    assert "was deleted" in cli("seal").err
    assert cli("seal", "--amend", "--reason", "lost").code == 0
    assert [reason for _, reason in state(sealed).amendments] == ["typo", "lost"]


def test_an_amendment_cannot_be_passed_off_as_an_addition(sealed, cli):
    approved = state(sealed).digest
    edit(sealed, "check.sh", "1", "0")
    cli("seal", "--amend", "--reason", "typo")
    data = json.loads((sealed / SEAL).read_text())
    data["seals"][-1]["reason"] = None
    data["digest"] = digest(data["seals"][-1])
    edit(sealed, SEAL, None, json.dumps(data))
    Log(veriplan.Target(sealed, sealed / CHANGE), None).append("seal", digest=data["digest"])
    found = state(sealed)
    assert "with no amendment" in found.broken[0]
    assert not found.descends_from(approved)


@pytest.mark.parametrize(
    ("old", "new"), [("Ship it", "Skip it"), ('"group": false', '"group": []'), (None, "[")]
)
def test_an_edited_seal_is_broken(sealed, old, new):
    edit(sealed, SEAL, old, new)
    assert "was edited" in state(sealed).broken[0]


def test_a_deleted_log_is_not_sealed_over(sealed, cli):
    for name in (LOG_FILE, HEAD_FILE):
        (sealed / CHANGE / name).unlink()
    assert "no record of the seal" in cli("seal").err


def test_only_the_right_key_verifies(root, cli, monkeypatch):
    monkeypatch.setenv("VERIPLAN_AUDIT_KEY", "right")
    cli("seal")
    assert [bool(state(root, key).broken) for key in (b"right", b"wrong", None)] == [0, 1, 1]


def test_a_seal_that_was_logged_but_not_moved_is_finished(sealed, cli):
    (sealed / SEAL).rename(sealed / CHANGE / f".{SEAL_FILE}.new")
    assert "Already sealed" in cli("seal").out


def test_a_crlf_checkout_verifies(sealed):
    for name in (SEAL, PLAN, SPEC, f"{CHANGE}/{LOG_FILE}", "tests/unit/test_x.py"):
        (sealed / name).write_bytes((sealed / name).read_bytes().replace(b"\n", b"\r\n"))
    found = state(sealed)
    assert (found.broken, found.weakened) == ([], [])


@pytest.mark.slow
def test_it_survives_openspec_archive(root, cli, node_modules):
    edit(root, f"{CHANGE}/own.py", None, "assert 0\n")
    edit(root, PLAN, "later.py", f"{CHANGE}/own.py")
    cli("seal")
    command = [node_modules / ".bin/openspec", "archive", "demo", "--yes"]
    environment = {**os.environ, "OPENSPEC_TELEMETRY": "0"}
    subprocess.run(command, cwd=root, env=environment, check=True, capture_output=True)
    (folder,) = (root / "openspec/changes/archive").iterdir()
    found = state(root, folder=folder)
    assert (found.broken, found.weakened) == ([], [])
    edit(folder, "own.py", "0", "1")
    assert state(root, folder=folder).weakened == ["the protected file <change>/own.py was changed"]


@pytest.mark.parametrize("variable", ["VERIPLAN_AUDIT_KEY", "VERIPLAN_AUDIT_KEY_FILE"])
def test_an_empty_key_is_not_taken_for_no_key(project, cli, monkeypatch, variable):
    project("- [ ] 1.1 Build\n  - verify: `test -d .`\n", "T1.1 SHALL ALWAYS run.")
    assert cli("seal").code == cli("run", "1.1").code == cli("audit").code == 0
    monkeypatch.setenv(variable, "")
    for command in ("seal", "audit", "run 1.1"):
        ran = cli(*command.split())
        assert (ran.code, f"{variable} is empty" in ran.err) == (2, True)


def test_output_stays_off_a_pinned_file(project, cli):
    root = project("- [ ] 1.1 Build\n  - verify: `sh check.sh`\n", "T1.1 SHALL ALWAYS run.")
    for name in ("check.sh", "report.txt"):
        (root / name).write_text("test -d .\n")
    assert cli("seal").code == cli("check", "--lax", "-o", "report.txt").code == 0
    assert "part of the plan" in cli("check", "--lax", "-o", "check.sh").err
    assert (root / "check.sh").read_text() == "test -d .\n"
