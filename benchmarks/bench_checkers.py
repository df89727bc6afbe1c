"""Both checkers beside plain SPIN and `openspec validate`, over sizes and shapes.

Plain SPIN is what one would do by hand with `veriplan promela`: the whole plan, and for each claim
one translation, one compile with -O2 as SPIN's manual advises, and one search of at most 5 s.
"""

import re
import shutil

import plans
from measure import OPENSPEC, VERIPLAN, Measure, measure, medians, row, table

CLAIMS = 10
PLANS = (
    ("20 tasks, mixed", plans.mixed, 4, 5),
    ("20 tasks, a chain of needs", plans.chain, 4, 5),
    ("2 concurrent phases of 12", plans.phases, 2, 12),
    ("300 tasks, mixed", plans.mixed, 15, 20),
)


def plain_spin(root):
    """Give the total cost, and how many claims were decided."""
    model = measure(*VERIPLAN, "promela", root).output
    lines = model.splitlines()
    runs, decided = [], 0
    for options, name in re.findall(r"\./pan (.*) -N (claim_\d+)", model):
        kept = (line for line in lines if not line.startswith("ltl") or line.split()[1] == name)
        (root / "plan.pml").write_text("\n".join(kept) + "\n")
        runs += (
            measure("spin", "-a", "plan.pml", cwd=root),
            measure("gcc", "-O2", "-o", "pan", "pan.c", cwd=root),
            measure("timeout", "--signal=KILL", "5", "./pan", *options.split(), cwd=root),
        )
        output = runs[-1].output
        cut_short = re.search("Search not completed|too small|out of memory", output)
        decided += "errors: 1" in output or ("errors: 0" in output and not cut_short)
    total = Measure(sum(each.seconds for each in runs), max(each.megabytes for each in runs), "")
    return total, decided


def run(scratch):
    table("Plan", "Tool", "Time", "Times bfs", "Peak memory", "Claims decided")
    for name, shape, count, width in PLANS:
        root = plans.write(scratch / name, shape(count, width), plans.claims(CLAIMS, count, width))
        results = {}
        for checker in ("bfs", "spin") if shutil.which("spin") else ("bfs",):
            options = "--lax", "--no-cache", "--format", "json", "--checker", checker
            command = (*VERIPLAN, "check", *options)
            (result,) = medians(command, cwd=root, rounds=3)
            pattern = (
                rf'"verdict": "(?:holds|violated)", "evidence": "decided", "checker": "{checker}"'
            )
            results[checker] = result, len(re.findall(pattern, result.output))
        if shutil.which("spin"):
            results["plain SPIN"] = plain_spin(root)
        if OPENSPEC:
            results["openspec validate"] = (
                *medians((OPENSPEC, "validate", "plan"), cwd=root, rounds=3),
                0,
            )
        for tool, (result, decided) in results.items():
            ratio = result.seconds / results["bfs"][0].seconds
            cost = f"{result.seconds:.2f} s", f"{ratio:.1f}", f"{result.megabytes:.0f} MB"
            row(name, tool, *cost, f"{decided} of {CLAIMS}")
