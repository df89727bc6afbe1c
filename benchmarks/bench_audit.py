"""`audit --since` beside the project's own pytest run, and how sealing grows.

For the first, name a git project with linked tests in VERIPLAN_AUDITED, and a change and a commit
in VERIPLAN_CHANGE and VERIPLAN_SINCE. Install its dependencies beside veriplan.
"""

import json
import os
import sys

from measure import VERIPLAN, measure, medians, row, table


def run(scratch):
    if folder := os.environ.get("VERIPLAN_AUDITED"):
        change, commit = os.environ["VERIPLAN_CHANGE"], os.environ["VERIPLAN_SINCE"]
        audit = (*VERIPLAN, "audit", change, "--since", commit, "--format", "json")
        own, tests = medians(audit, (sys.executable, "-m", "pytest", "-q"), cwd=folder, rounds=3)
        passed = json.loads(own.output)["tests"]["tests"]["passed"]
        table("Tests that pass", "pytest", "audit --since", "Ratio", "Goal")
        times = (f"{each.seconds:.1f} s" for each in (tests, own))
        row(f"{passed:,}", *times, f"{own.seconds / tests.seconds:.2f}", 1.3)
    else:
        print(__doc__)
    print()
    table("Files", "Checks", "seal")
    for files, checks in ((1000, 10), (1000, 1000), (10_000, 10), (10_000, 1000)):
        root = project(scratch / f"{files}-{checks}", files, checks)
        row(f"{files:,}", f"{checks:,}", f"{measure(*VERIPLAN, 'seal', cwd=root).seconds:.2f} s")


def project(root, files, checks):
    """Write a project in which every check runs pytest on all of it. A tenth of it is tests."""
    (change := root / "openspec/changes/work").mkdir(parents=True)
    tasks = (f"- [ ] 1.{it + 1} Part\n  - verify: `pytest -k case{it}`\n" for it in range(checks))
    (change / "tasks.md").write_text("".join(tasks))
    for number in range(files):
        name = f"part{number}.py" if number % 10 else f"test_{number}.py"
        (root / name).write_text("def test_it():\n    assert len(__name__)\n")
    return root
