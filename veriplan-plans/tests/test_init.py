"""`veriplan init` adds its guidance, and keeps all that the user wrote."""

import os
import re
import subprocess

import pytest
import yaml

CONFIGS = [
    "",
    "# only a comment",
    "---\n...\n",
    "schema: spec-driven\n\n# Example:\n#   context: |\n#     Stack\n",
    "schema: spec-driven\n...\n",
    "context: # none\nrules: # yet\n",
    "context: ~\nrules:\n  specs: null # soon\n  tasks:\n",
    "context: Mine # why\nother: 1",
    "context: Mine\n  goes on\n",
    "context: 'It''s mine'\n",
    'context: "Mine\\n\u00a0😀"\n',
    "context: | # why\n    Mine\n      deep\n\n# next\nother: 1\n",
    "context: |2\n    Mine\n",
    "context: |+\n  Mine\n\nother: 1\n",
    "context: |\nother: 1\n",
    "context: >-\n  Mine\n  too",
    "rules:\n    specs:\n        - Mine # why\n    # later\n    design: [Mine]",
    "rules:\n  specs:\n  - Mine\n  tasks: &t # why\n  - |\n    Mine\n\nother: 1\n",
    "rules: {specs: [Mine, ], tasks: []} # why\n",
    "rules: {}\n",
    "{context: Mine, rules: {tasks: [Mine]}}",
    "rules:\n  specs: &both\n    - Mine\n  tasks: *both\n  design: *both\n",
    "base: &base Mine\ncontext: *base\n",
    "  context: Mine\n  rules:\n   tasks:\n    - Mine\n",
]
FAILURES = """\
## 1. Fetch [stop-on-failure]
- [ ] 1.1 From the mirror (continue-on-failure) (retries: 2)
- [ ] 1.2 From the source (on-failure: 1.1)
## 2. Install
- [ ] 2.1 Unpack (needs: 1.1 or 1.2) (stop-on-failure)
## 3. Start
- [ ] 3.1 Start the service
## 5. Recover [on-failure: 2]
- [ ] 5.1 Remove the files
- [ ] 5.2 Start the old version (needs: 5.1)
## 6. Close
- [ ] 6.1 Announce (unless: 5.1)
- [ ] 6.2 Unlock (always)
"""
TASKS = """\
## 1. Prepare
- [ ] 1.1 Back up the database
- [ ] 1.2 Migrate the schema (needs: 1.1)
- [ ] 1.3 Restore the backup (on-failure: 1.2)
## 2. Roll out [concurrent]
- [ ] 2.1 Deploy the API (needs: 1.2)
- [ ] 2.2 Deploy the worker
- [ ] 2.3 Announce it (after: 2.1, 2.2)
## 3. Document [after: 1]
- [ ] 3.1 [P] Write the guide
- [ ] 3.2 [P] Write the reference
"""


@pytest.fixture
def config(tmp_path):
    (tmp_path / "openspec").mkdir()
    return tmp_path / "openspec" / "config.yaml"


def guidance(values):
    return [values["context"], *(rule for rules in values["rules"].values() for rule in rules)]


@pytest.mark.parametrize("newline", [pytest.param("\n", marks=pytest.mark.slow), "\r\n"])
@pytest.mark.parametrize("text", CONFIGS)
def test_the_users_text_stays(cli, config, text, newline):
    config.write_bytes(text.replace("\n", newline).encode())
    assert cli("init").err == ""
    data = config.read_bytes()
    old, new = yaml.safe_load(text) or {}, yaml.safe_load(data)
    assert list(new)[: len(old)] == list(old)
    mine, _, ours = new["context"].partition("(veriplan) ")
    assert ours
    assert mine.rstrip("\n") == (old.get("context") or "").rstrip("\n")
    assert all("(veriplan)" in new["rules"][name][-1] for name in ("proposal", "specs", "tasks"))
    for name, rules in (old.get("rules") or {}).items():
        assert [rule for rule in new["rules"][name] if "(veriplan)" not in rule] == (rules or [])
    assert re.findall("#[^\r\n]*", data.decode()) == re.findall("#.*", text)
    if "\n" in text:
        assert set(re.findall("\r?\n", data.decode())) == {newline}
    assert "up to date" in cli("init").out
    assert config.read_bytes() == data


def test_older_text_is_updated_in_place(cli, config):
    config.write_text(
        "context: |\n  A\n  (veriplan) Old\n  B\n"
        "rules:\n  proposal:\n    - (veriplan) Old\n    - Mine\n    - (veriplan) Old too\n"
    )
    assert cli("init").code == 0
    values = yaml.safe_load(config.read_text())
    assert re.fullmatch(r"A\n\(veriplan\) Plans.*\nB\n", values["context"])
    assert values["rules"]["proposal"][1:] == ["Mine"]
    assert "Old" not in config.read_text()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: 1\nb: c: d\n", ":2: this is not valid YAML"),
        ("a: 1\na: 2\n", ":2: `a` is set twice"),
        ("- a\n", "not a set of keys"),
        ("context: 12\n", "`context` is not text"),
        ("rules:\n  specs:\n    - Note: this\n", ":3: a rule for `specs` is not text"),
        pytest.param(f"context: {'é' * 25_590}\n", "50 KB", id="long"),
    ],
)
def test_a_file_that_cannot_be_edited_is_untouched(cli, config, text, cause):
    config.write_bytes(text.encode())
    ran = cli("init")
    assert ran.code == 2
    assert cause in ran.err
    assert config.read_bytes() == text.encode()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_yml_keeps_its_name_encoding_and_mode(cli, config, encoding):
    yml = config.with_suffix(".yml")
    yml.write_bytes(start := "context: é\n".encode(encoding))
    yml.chmod(0o640)
    assert cli("init").code == 0
    assert yml.read_bytes().startswith(start)
    assert "(veriplan)" in yml.read_text(encoding)
    assert (yml.stat().st_mode & 0o777, config.exists()) == (0o640, False)


def test_a_dry_run_only_shows_the_diff(cli, tmp_path):
    assert "\n+context: |\n" in cli("init", tmp_path, "--dry-run").out
    assert not (tmp_path / "openspec").exists()


def test_rules_for_an_artifact_that_the_schema_lacks_go_in_the_context(cli, config):
    (schema := config.parent / "schemas" / "lean").mkdir(parents=True)
    (schema / "schema.yaml").write_text("artifacts:\n  - id: tasks\n")
    config.write_text("schema: lean\ncontext: Mine\n")
    assert cli("init").code == 0
    values = yaml.safe_load(config.read_text())
    assert list(values["rules"]) == ["tasks"]
    assert "SHALL succeed BEFORE" in values["context"]


def test_every_example_passes_strict_mode(cli, config, check):
    cli("init")
    text = " ".join(guidance(yaml.safe_load(config.read_text())))
    assert not re.search("promela|spin|ltl", text, re.IGNORECASE)
    examples = re.findall("`(.*?)`", text)
    claims = [each for each in examples if "SHALL" in each]
    assert all(each in TASKS + FAILURES for each in examples if each not in claims)
    taught = check(FAILURES, "IF T2.1 fails THEN T3.1 SHALL NOT run.", profile="strict")
    assert (taught.exit_code, taught.plan.findings) == (0, ())
    report = check(TASKS, *claims, profile="strict")
    assert [each.verdict for each in report.requirements] == ["holds"] * 8
    assert report.exit_code == 0


@pytest.mark.slow
@pytest.mark.parametrize("artifact", ["specs", "tasks"])
def test_openspec_shows_the_guidance(cli, config, project, node_modules, artifact):
    root = project(TASKS, "T1.1 SHALL complete BEFORE T1.2.")
    config.write_text("schema: spec-driven\ncontext: Mine\n")
    cli("init")
    ran = subprocess.run(
        [node_modules / ".bin" / "openspec", "instructions", artifact, "--change", "demo"],
        cwd=root,
        env={**os.environ, "OPENSPEC_TELEMETRY": "0"},
        capture_output=True,
        text=True,
        check=True,
    )
    values = yaml.safe_load(config.read_text())
    assert all(each in ran.stdout for each in (values["context"], *values["rules"][artifact]))
