"""The speed goals, each as a ratio of two commands in one run."""

import sys

import plans
from measure import CORPUS, OPENSPEC, VERIPLAN, copy_of, largest_change, medians, row, table

LISTING = "import importlib.metadata, pluggy; importlib.metadata.entry_points(group='veriplan')"


def compare(work, goal, ours, theirs, *, expect, cwd=None, rounds=7):
    """Print a row, unless our output lacks `expect`: a command that gives up early is quick."""
    first, second = medians(ours, theirs, cwd=cwd, rounds=rounds)
    if expect not in first.output:
        sys.exit(f"{work}: veriplan did not do its work.\n{first.output}")
    times = f"{first.seconds:.3f} s", f"{second.seconds:.3f} s"
    row(work, *times, f"{first.seconds / second.seconds:.2f}", goal)


def many_changes(root, count):
    """Write a project whose changes each add requirements to a capability of their own."""
    for number in range(count):
        claims = plans.claims(5, 4, 5)
        plans.write(root, plans.mixed(4, 5), claims, f"change-{number}", f"part-{number}")
    return root


def run(scratch):
    table("Work", "veriplan", "Compared with", "Ratio", "Goal")
    if OPENSPEC:
        for project in sorted(path.name for path in CORPUS.glob("*/")):
            root = copy_of(project, scratch)
            change = largest_change(root)
            commands = (*VERIPLAN, "check", change), (OPENSPEC, "validate", change)
            work = f"The largest change of {project}, against `openspec validate`"
            compare(work, 0.4, *commands, expect=change, cwd=root)
        root = plans.write(scratch / "large", plans.mixed(500, 20), plans.claims(2500, 500, 20))
        commands = (*VERIPLAN, "check", "--lax", "plan"), (OPENSPEC, "validate", "plan")
        work = "10,000 tasks and 2,500 claims, against `openspec validate`"
        compare(work, 0.6, *commands, expect="Satisfied: 2500", cwd=root, rounds=3)
    commands = (*VERIPLAN, "--version"), (sys.executable, "-c", LISTING)
    work = "`--version`, against importing pluggy and listing entry points"
    compare(work, 1.5, *commands, expect="veriplan", rounds=11)
    commands = (
        (*VERIPLAN, "check", "--lax", many_changes(scratch / str(n), n)) for n in (800, 200)
    )
    compare("800 active changes, against 200", 5, *commands, expect="change-799", rounds=3)
    if not (OPENSPEC and CORPUS.is_dir()):
        print("\nSome rows are left out: they need `openspec` on the PATH, and ../shared/corpus.")
