"""`challenge` beside mutmut. It needs a pytest project with its code in src/ and linked tests.

Name that in VERIPLAN_CHALLENGED, and install its dependencies and mutmut beside veriplan.
"""

import json
import os
import re
import shutil
import sys
from pathlib import Path

from measure import VERIPLAN, measure, medians, row, table


def run(scratch):
    if not (folder := os.environ.get("VERIPLAN_CHALLENGED")):
        print(__doc__)
        return
    root = Path(shutil.copytree(folder, scratch / "project"))
    command = (*VERIPLAN, "challenge", "--format", "json", "--no-cache")
    (own,) = medians(command, cwd=root, rounds=3)
    strengths = [each["strength"] for each in json.loads(own.output)["requirements"]]
    others = "\n    ".join(each.name for each in root.iterdir() if each.name not in ("src", ".git"))
    (root / "setup.cfg").write_text(f"[mutmut]\npaths_to_mutate=src\nalso_copy=\n    {others}\n")
    peer = measure(sys.executable, "-m", "mutmut", "run", cwd=root)
    done, total = re.findall(r"(\d+)/(\d+) ", peer.output)[-1]
    table("Tool", "Result", "Time", "Ratio", "Goal")
    row("mutmut run", f"{done} of {total} mutants run", f"{peer.seconds:.1f} s", "1", "")
    result = f"{strengths.count('challenged')} challenged, {strengths.count('survived')} survived"
    row(
        "veriplan challenge",
        result,
        f"{own.seconds:.1f} s",
        f"{own.seconds / peer.seconds:.3f}",
        0.1,
    )
