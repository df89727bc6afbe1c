"""Wide and tangled plans at two sizes: the default settings, and each checker alone."""

import json
import shutil

import plans
from measure import VERIPLAN, measure, row, table

ALONE = ("bfs", "spin") if shutil.which("spin") else ("bfs",)
SAMPLE = 10
"""A checker alone gets only so many claims, as each may take its whole budget."""


def fan_out(deploys):
    return plans.fan_out(deploys), plans.FAN_OUT_CLAIMS


def tangle(size):
    layers = size // 20
    return plans.tangle(layers, 20), list(plans.outcome_claims(size // 4, layers, 20))


SHAPES = (
    ("Fan-out", fan_out, 100),
    ("Tangle", tangle, 200),
    ("A variable for each task", plans.variable_chain, 200),
)


def checked(root, tasks, claims, *options):
    plans.write(root, tasks, claims)
    if "version" in tasks:
        (root / "openspec/changes/plan/veriplan.yaml").write_text("state: {version: 1}\n")
    result = measure(*VERIPLAN, "check", "--lax", "--no-cache", "--format", "json", *options, root)
    found = [it for each in json.loads(result.output)["requirements"] for it in each["claims"]]
    own = (it for it in found if not options or it["checker"] == options[-1])
    return result, f"{sum(it['verdict'] != 'unchecked' for it in own):,} of {len(found):,}"


def run(scratch):
    table("Plan", "Size", "Checker", "Decided", "Time", "Memory", "Time ratio")
    for name, shape, small in SHAPES:
        before = None
        for size in (small, 10 * small):
            tasks, claims = shape(size)
            result, decided = checked(scratch / f"{name}-{size}", tasks, claims)
            ratio = f"{result.seconds / before:.1f}" if before else ""
            row(name, f"{size:,}", "default", decided, *cost(result), ratio)
            before = result.seconds
        for checker in ALONE:
            root = scratch / f"{name}-{checker}"
            result, decided = checked(root, tasks, claims[-SAMPLE:], "--checker", checker)
            row(name, f"{size:,}", checker, decided, *cost(result), "")


def cost(result):
    return f"{result.seconds:.2f} s", f"{result.megabytes:.0f} MB"
