"""What prose advice adds to `veriplan check`, on real projects and on their largest changes."""

from measure import CORPUS, VERIPLAN, copy_of, largest_change, measure, row, table

ROUNDS = 7


def run(scratch):
    if not CORPUS.is_dir():
        print("Skipped: this needs ../shared/corpus.")
        return
    table("Project", "Checked", "With prose", "Without", "Ratio")
    for project in sorted(path.name for path in CORPUS.iterdir()):
        on, off = copy_of(project, scratch / "on"), copy_of(project, scratch / "off")
        (off / "openspec/veriplan.yaml").write_text("disable: [prose]\n", encoding="utf-8")
        (on / "openspec/veriplan.yaml").write_text("disable: []\n", encoding="utf-8")
        for label, target in (("all changes", ()), ("largest change", (largest_change(on),))):
            runs = [
                [measure(*VERIPLAN, "check", *target, cwd=root).seconds for root in (on, off)]
                for _ in range(ROUNDS)
            ]
            ours, bare = map(min, zip(*runs, strict=True))
            row(project, label, f"{ours:.3f} s", f"{bare:.3f} s", f"{ours / bare:.2f}")
