"""`veriplan check --all` on every core, against the same command held to one."""

import os
import shutil

from measure import CORPUS, VERIPLAN, copy_of, medians, row, table

PROJECT = "openspec-cli"


def run(scratch):
    if not (CORPUS.is_dir() and shutil.which("taskset")):
        print("This needs ../shared/corpus and `taskset`.")
        return
    root = copy_of(PROJECT, scratch)
    archive = root / "openspec/changes/archive"
    archived = sorted(archive.iterdir())
    cores = os.sched_getaffinity(0)
    check = (*VERIPLAN, "check", "--all", "--lax")
    table("Archived changes", "One core", f"{len(cores)} cores", "Speed-up")
    for copies in (1, 10):
        for change in archived:
            for number in range(1, copies):
                shutil.copytree(change, archive / f"{change.name}-{number}")
        one, every = medians(("taskset", "-c", str(min(cores)), *check), check, cwd=root)
        assert one.output == every.output
        times = f"{one.seconds:.2f} s", f"{every.seconds:.2f} s"
        row(f"{len(archived) * copies:,}", *times, f"{one.seconds / every.seconds:.2f}")
