"""How good and how quick suggestions are. It needs checkouts of the labelled projects.

Name their folder in VERIPLAN_CHECKOUTS. Each is called as its file of labels is, in any case.
"""

import json
import os
import shutil
from pathlib import Path

from measure import CORPUS, OPENSPEC, VERIPLAN, measure, medians, row, table

SUGGEST = (*VERIPLAN, "link", "--suggest", "--format", "json")


def quality(root, labels):
    found = json.loads(measure(*SUGGEST, cwd=root).output)["suggestions"]
    ranked = {each["requirement"]: each for each in found}
    counts = [0] * 6
    for each in labels:
        wanted = {(test["file"], test["line"]) for test in each["tests"]}
        suggestion = ranked.get(each["id"], {"tests": [], "probably_no_test": False})
        hits = [(test["file"], test["line"]) in wanted for test in suggestion["tests"]]
        doubted = suggestion["probably_no_test"]
        marks = (
            wanted,
            any(hits[:1]),
            any(hits),
            wanted and doubted,
            not wanted,
            not wanted and doubted,
        )
        counts = [total + bool(mark) for total, mark in zip(counts, marks, strict=True)]
    return counts


def run(scratch):
    if not (folder := os.environ.get("VERIPLAN_CHECKOUTS")):
        print(__doc__)
        return
    checkouts = {path.name.lower(): path for path in Path(folder).iterdir()}
    doubted = 'Of those, "probably no test"'
    table("Project", "With a test", "First", "In the top five", doubted, "With none", doubted)
    for path in sorted((CORPUS.parent / "links").glob("*.json")):
        labels = json.loads(path.read_text())["requirements"]
        row(path.stem, *quality(checkouts[path.stem.lower()], labels))
    root, larger = checkouts["openspec"], scratch / "larger"
    shutil.copytree(root / "openspec", larger / "openspec")
    for copy in range(10):
        shutil.copytree(root / "test", larger / "test" / str(copy))
        for file in (larger / "test" / str(copy)).rglob("*.test.ts"):
            file.write_text(f"// Copy {copy}\n{file.read_text()}")
    own, peer = medians(SUGGEST, (OPENSPEC, "validate", "--all"), cwd=root)
    (tenfold,) = medians(SUGGEST, cwd=larger, rounds=1)
    print()
    table("Suggestions for all of OpenSpec", "Time", "Against", "Ratio", "Goal")
    for name, result, other, against, goal in (
        ("Its own tests", own, peer, "openspec validate --all", 3),
        ("Ten times the tests", tenfold, own, "The row above", 12),
    ):
        row(name, f"{result.seconds:.2f} s", against, f"{result.seconds / other.seconds:.1f}", goal)
