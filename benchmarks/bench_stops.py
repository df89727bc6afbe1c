"""What one `[stop-on-failure]` on the title costs."""

import re

import plans
from measure import VERIPLAN, medians, row, table

SIZE = 10_000
SHAPES = (
    ("no notes, phases of 20", plans.plain, 20),
    ("mixed phases of 20", plans.mixed, 20),
    ("two concurrent phases", plans.phases, SIZE // 2),
)


def run(scratch):
    table("Plan", "Decided", "Without", "With", "Time ratio", "Memory ratio")
    for name, shape, width in SHAPES:
        tasks, count = shape(SIZE // width, width), SIZE // width
        sentences = list(plans.claims(SIZE // 4, count, width))
        roots = (
            plans.write(scratch / f"{name}-{len(marker)}", f"# Plan{marker}\n{tasks}", sentences)
            for marker in ("", " [stop-on-failure]")
        )
        commands = ((*VERIPLAN, "check", "--lax", "--no-cache", root) for root in roots)
        without, stopped = medians(*commands, rounds=3)
        unchecked, total = map(int, re.findall(r"(?:Unchecked|Total): (\d+)", stopped.output)[:2])
        row(
            name,
            f"{total - unchecked:,} of {total:,}",
            f"{without.seconds:.2f} s",
            f"{stopped.seconds:.2f} s",
            f"{stopped.seconds / without.seconds:.2f}",
            f"{stopped.megabytes / without.megabytes:.2f}",
        )
