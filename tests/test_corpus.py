"""Real projects check without a crash, and a plain scan of their lines finds nothing more."""

import json
import re
import subprocess

import pytest

import veriplan

BOX = re.compile(r"(\s*)(?:[-*+]|\d+[.)])\s*\[.?\](?![(\[])\s*(\**T?\d+\.\d)?")


def visible_lines(path):
    text = path.read_text("utf-8-sig")
    fence = None
    for number, line in enumerate(text.split("\n"), 1):
        mark = re.match(r"\s*(`{3,}|~{3,})([^`]*)$", line)
        if mark and not fence:
            fence = mark[1]
        elif mark and mark[1].startswith(fence) and not mark[2].strip():
            fence = None
        elif not fence:
            yield number, line


def task_lines(path):
    """Every checkbox, but for one with no id that is nested in another."""
    margin = None
    for number, line in visible_lines(path):
        if box := BOX.match(line):
            nested = margin is not None and len(box[1]) > margin
            margin = margin if nested else len(box[1])
            if box[2] or not nested:
                yield number
        elif line[:1].strip():
            margin = None


def requirement_lines(path):
    retired = False
    for number, line in visible_lines(path):
        if line.startswith("## "):
            retired = line.startswith(("## REMOVED", "## RENAMED"))
        elif line.startswith("### Requirement:") and not retired:
            yield number


@pytest.mark.slow
@pytest.mark.parametrize("profile", ["strict", "moderate", "lax"])
def test_every_task_and_requirement_is_found(shared, profile):
    roots = [each.parent for each in (shared / "corpus").glob("*/openspec")]
    archives = (shared / "corpus").glob("*/openspec/changes/archive")
    report = veriplan.check(*roots, *archives, profile=profile)
    assert veriplan.render(report)
    assert veriplan.render(report, "json")
    planned = 0
    for result in report.changes:
        plan, root = result.plan, result.plan.change.root
        folder = root / plan.change.folder
        expected = {
            (spec.relative_to(root).as_posix(), number)
            for spec in folder.glob("specs/**/spec.md")
            for number in requirement_lines(spec)
        }
        found = {(each.location.file, each.location.line) for each in plan.requirements}
        assert found == expected, folder
        if (folder / "tasks.md").exists():
            planned += 1
            assert not plan.change.errors, folder
            if boxes := list(task_lines(folder / "tasks.md")):
                assert [task.location.line for task in plan.tasks] == boxes, folder
    assert planned == len(list(shared.glob("corpus/*/openspec/changes/**/tasks.md"))) > 0


def openspec_objections(deltas):
    """Yield the warnings that OpenSpec's own answers call for."""
    for delta in deltas:
        where = delta["change"], delta["capability"], delta["title"]
        rivals = [
            other
            for other in deltas
            if other["change"] != delta["change"]
            and all(other[key] == delta[key] for key in ("capability", "section", "title"))
        ]
        if any(other["raw"] != delta["raw"] for other in rivals):
            yield "change-overlap", *where
        if re.search("not found|already exists|does not exist", delta["refusal"]):
            yield "dangling-delta", *where
        if "scenario(s) not present" in delta["refusal"]:
            yield "scenario-dropped", *where
        if "structurally invalid" in delta["refusal"]:
            yield "hidden-requirement", *where[:2]
            if delta["section"] == "modified":
                yield "dangling-delta", *where


def warnings_across(report):
    for change in report.changes:
        for finding in change.findings:
            if finding.code in ("change-overlap", "dangling-delta", "scenario-dropped"):
                yield finding.code, change.name, *finding.requirement.split("::")
            elif finding.code == "hidden-requirement":
                if standing := re.fullmatch("openspec/specs/(.*)/spec.md", finding.location.file):
                    yield finding.code, change.name, standing[1]


@pytest.mark.slow
def test_warnings_across_changes_agree_with_openspec(shared, node_modules, tmp_path):
    expected, found = set(), set()
    for folder in (shared / "corpus").glob("*/openspec"):
        command = ["node", node_modules.parent / "archive.mjs", folder.parent, tmp_path]
        deltas = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        expected.update(openspec_objections(deltas))
        found.update(warnings_across(veriplan.check(folder.parent, profile="lax")))
    assert found == expected
    assert len({code for code, *_ in found}) == 4
