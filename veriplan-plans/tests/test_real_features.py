"""Real Spec Kit and Kiro projects, against counts made line by line."""

import json
import re

import veriplan


def counted(pattern, path):
    return len(re.findall(pattern, path.read_text("utf-8"), re.MULTILINE)) if path.exists() else 0


def features(shared, kind):
    for root in (each for each in (shared / "formats" / kind).iterdir() if each.is_dir()):
        for report in veriplan.check(root).changes:
            assert report.exit_code == 0
            yield root / report.plan.change.folder, report


def test_spec_kit_features_are_read_whole_and_their_clashes_found(shared):
    read, found = 0, set()
    for folder, report in features(shared, "speckit"):
        read += 1
        assert len(report.plan.tasks) == counted(r"^ *- \[.\] T\d", folder / "tasks.md")
        numbered = [it for it in report.plan.requirements if " " not in it.title]
        assert len(numbered) == counted(r"^- \*\*N?FR-", folder / "spec.md")
        lines = {task.location.line: task.label for task in report.plan.tasks}
        clashes = (each for each in report.findings if each.code == "parallel-clash")
        found |= {(folder.name, lines[each.location.line]) for each in clashes}
    labelled = json.loads((shared / "formats/speckit/clashes.json").read_text())
    assert read == len(list(shared.glob("formats/speckit/*/specs/*/spec.md")))
    assert found == {(each["feature"], each["tasks"][1]) for each in labelled}


def test_kiro_features_are_read_whole(shared):
    read = 0
    for folder, report in features(shared, "kiro"):
        read += 1
        assert len(report.plan.tasks) == counted(r"^ *- +\[.\]\*? +\d", folder / "tasks.md")
        assert len(report.requirements) == counted(r"^\d+\. ", folder / "requirements.md")
    assert read == len(list(shared.glob("formats/kiro/*/.kiro/specs/*/requirements.md")))
