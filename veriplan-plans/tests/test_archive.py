"""Whether OpenSpec would archive a change: the reasons, and OpenSpec's own answers."""

import json
import random
import subprocess

import pytest

import veriplan
from support import ROOT, codes
from veriplan.layout import active_changes

HEAD = "# Core\n\n## Purpose\nAccounts.\n\n## Requirements\n"
SKIP = "schema: spec-driven\nskip_specs: true\n"
RETIRE = "schema: spec-driven\nretire_capabilities: true\n"


def block(title, text="It SHALL work.", scenarios=("Usual",)):
    steps = "".join(f"#### Scenario: {each}\n- **WHEN** a\n- **THEN** b\n\n" for each in scenarios)
    return f"### Requirement: {title}\n{text}\n\n{steps}"


def under(section, *blocks):
    return f"## {section} Requirements\n{''.join(blocks)}"


def rename(old, new):
    return under("RENAMED", f"- FROM: `### Requirement: {old}`\n- TO: `### Requirement: {new}`\n")


LOGIN = HEAD + block("Login")
NEW = under("ADDED", block("Logout"))
GONE = under("REMOVED", "### Requirement: Login\n")
DELTA = "specs/core/spec.md"

# The standing spec, the change's files, and words of the first reason.
CASES = {
    "added": (LOGIN, {DELTA: NEW}, None),
    "first-of-its-capability": (None, {DELTA: NEW}, None),
    "no-specs": (LOGIN, {}, None),
    "skipped": (LOGIN, {".openspec.yaml": SKIP}, None),
    "added-already": (LOGIN, {DELTA: under("ADDED", block("Login"))}, None),
    "removed-already": (LOGIN, {DELTA: under("REMOVED", "### Requirement: Old\n")}, None),
    "renamed-already": (LOGIN, {DELTA: rename("Old", "Login")}, None),
    "retired": (LOGIN, {DELTA: GONE, ".openspec.yaml": RETIRE}, None),
    "emptied": (LOGIN, {DELTA: GONE}, "no requirement"),
    "retired-with-notes": (LOGIN + "A note.\n", {DELTA: GONE, ".openspec.yaml": RETIRE}, "delete"),
    "no-scenario": (LOGIN, {DELTA: under("ADDED", block("A", scenarios=()))}, "no scenario"),
    "no-text": (LOGIN, {DELTA: under("ADDED", block("A", ""))}, "no text"),
    "no-delta": (LOGIN, {DELTA: LOGIN}, "no delta"),
    "twice": (LOGIN, {DELTA: NEW + block("Logout")}, "and ADDED above"),
    "twice-but-for-case": (LOGIN, {DELTA: NEW + block("LOGOUT")}, "only in case"),
    "added-again": (LOGIN, {DELTA: under("ADDED", block("Login", "Other."))}, "already stands"),
    "unknown": (LOGIN, {DELTA: under("MODIFIED", block("Log in"))}, "not in the standing"),
    "slip": (LOGIN, {DELTA: under("REMOVED", "### Requirement: login\n")}, "not in the standing"),
    "dropped": (LOGIN, {DELTA: under("MODIFIED", block("Login", scenarios="A"))}, "leaves out"),
    "old-name": (
        LOGIN,
        {DELTA: rename("Login", "A") + under("MODIFIED", block("Login"))},
        "renamed",
    ),
    "divider": (LOGIN, {DELTA: f"{NEW}### Notes\nSome.\n"}, 'heading "Notes"'),
    "misnamed": (LOGIN, {"specs/core.md": NEW}, "does not read"),
    "in-no-folder": (LOGIN, {"specs/spec.md": NEW}, "does not read"),
    "utf-16": (LOGIN, {DELTA: NEW.encode("utf-16")}, "cannot read utf-16"),
    "skipped-but-written": (LOGIN, {DELTA: NEW, ".openspec.yaml": SKIP}, "specs/ has files"),
    "skipped-with-no-schema": (LOGIN, {".openspec.yaml": "skip_specs: true\n"}, "no `schema`"),
    "standing-no-purpose": (LOGIN.replace("Purpose", "About"), {DELTA: NEW}, "no `## Purpose`"),
    "standing-is-a-delta": (under("ADDED", block("Login")), {DELTA: NEW}, "delta heading"),
    "standing-twice": (LOGIN + block("Login"), {DELTA: NEW}, '"Login" twice'),
    "standing-no-scenario": (HEAD + block("A", scenarios=()), {DELTA: NEW}, '"A" has no scenario'),
}


def write(root, standing, files, name="demo"):
    files = {"tasks.md": "- [ ] 1.1 Build\n", **files}
    paths = {f"changes/{name}/{path}": content for path, content in files.items()}
    for path, content in (paths | ({DELTA: standing} if standing else {})).items():
        file = root / "openspec" / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def reasons(root):
    return {
        each.folder.name: each.layout.refusals(each.read(), each.layout.neighbours())
        for each in active_changes(root)
    }


@pytest.mark.parametrize("name", CASES)
def test_each_reason(tmp_path, name):
    standing, files, words = CASES[name]
    found = reasons(write(tmp_path, standing, files))["demo"]
    assert [words in each.message for each in found] == [True] * bool(words)
    assert all(each.location and each.fix for each in found)


def test_a_spec_that_cannot_be_read_gives_no_answer(tmp_path):
    with pytest.raises(veriplan.InputError):
        reasons(write(tmp_path, LOGIN, {DELTA: b"caf\xe9"}))


def test_check_gives_refusals_only_where_the_settings_ask(tmp_path):
    write(tmp_path, *CASES["dropped"][:2])
    assert codes(veriplan.check(tmp_path, profile="lax"), "warning") == ["scenario-dropped"]
    (tmp_path / "openspec/veriplan.yaml").write_text("severity: {archive-refused: blocker}")
    report = veriplan.check(tmp_path, profile="lax")
    assert (codes(report, "blocker"), codes(report, "warning")) == (["archive-refused"], [])


def test_a_change_that_builds_on_another_waits_but_does_not_block(tmp_path):
    write(tmp_path, LOGIN, {DELTA: NEW}, "first")
    write(tmp_path, LOGIN, {DELTA: under("MODIFIED", block("Logout", "It SHALL end."))})
    assert [(it.code, it.message) for it in reasons(tmp_path)["demo"]] == [
        ("awaits-change", 'MODIFIED "Logout" is added by first')
    ]
    (tmp_path / "openspec/veriplan.yaml").write_text("severity: {archive-refused: blocker}")
    assert veriplan.check(tmp_path, profile="lax").exit_code == 0


def random_case(seed):
    pick = random.Random(seed)

    def title():
        return pick.choice(["Login", "Login", "Logout", "Reset", "Audit", "Export", "login"])

    def requirement(name):
        text = pick.choice(["It SHALL work."] * 9 + ["Other.", "", "```\n### Requirement: X\n```"])
        scenarios = pick.choice([["Usual"]] * 12 + [["Usual", "Rare"], ["Rare"], []])
        tail = pick.choice([""] * 20 + ["### Notes\nText\n", "#### Empty\n", "---\n", "# Top\n"])
        return block(name, text, scenarios) + tail

    def delta(section):
        if section == "RENAMED":
            return rename(title(), title())
        name = title()
        return under(section, requirement(name) if section != "REMOVED" else block(name, "", ()))

    titles = pick.sample(["Login", "Logout", "Reset"], pick.randint(1, 3))
    head = pick.choice([HEAD] * 12 + [HEAD + "### Group\n", HEAD.replace("Accounts.", "")])
    standing = head + "".join(map(requirement, titles)) if pick.random() < 0.9 else None
    sections = pick.choices(["ADDED", "MODIFIED", "REMOVED", "RENAMED"], k=pick.randint(1, 2))
    metadata = pick.choice([RETIRE, "schema: spec-driven\n"])
    return standing, {DELTA: "".join(map(delta, sections)), ".openspec.yaml": metadata}


def disagreements(roots, scratch):
    """Compare with OpenSpec, and give its answers too."""
    command = ["node", ROOT / "tests/node/archivable.mjs", scratch, *roots]
    lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
    wrong, answers = [], []
    for root, line in zip(roots, lines, strict=True):
        ours = reasons(root)
        for name, theirs in json.loads(line).items():
            answers.append(theirs["archived"])
            if theirs["archived"] == bool(ours[name]):
                wrong.append((root.name, name, theirs["said"], [it.message for it in ours[name]]))
    return wrong, answers


@pytest.mark.slow
def test_openspec_agrees_on_made_up_changes(node_modules, tmp_path):
    cases = {name: case[:2] for name, case in CASES.items()}
    cases |= {f"seed-{seed}": random_case(seed) for seed in range(150)}
    roots = [write(tmp_path / name, *case) for name, case in cases.items()]
    wrong, answers = disagreements(roots, tmp_path)
    assert wrong == []
    assert min(answers.count(True), answers.count(False)) > 25


@pytest.mark.slow
def test_openspec_agrees_on_real_projects(shared, node_modules, tmp_path):
    roots = [each.parent for each in shared.glob("corpus/*/openspec")]
    wrong, answers = disagreements(roots, tmp_path)
    assert wrong == []
    assert set(answers) == {True, False}
