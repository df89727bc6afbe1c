"""`veriplan status` on whole projects, against `openspec validate --all`."""

from bench_goals import compare
from measure import CORPUS, OPENSPEC, VERIPLAN, copy_of, table


def run(scratch):
    if not (OPENSPEC and CORPUS.is_dir()):
        print("This needs ../shared/corpus and `openspec`.")
        return
    table("Project", "veriplan status", "openspec validate --all", "Ratio", "Goal")
    commands = (*VERIPLAN, "status"), (OPENSPEC, "validate", "--all")
    for project in sorted(path.name for path in CORPUS.glob("*/")):
        compare(project, 1, *commands, expect="Next: ", cwd=copy_of(project, scratch))
