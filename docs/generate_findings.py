"""Write findings.md from every installed plugin's rules: `python docs/generate_findings.py`."""

from collections import defaultdict
from pathlib import Path

from veriplan import Plugins
from veriplan_plans.explain.pages import examples_of, severity_of

PAGE = Path(__file__).with_name("findings.md")
OPENING = """\
<!-- Written by docs/generate_findings.py from the plugins' rules. Edit those, and run it. -->

# Findings

A finding is a remark under a stable code, such as `[unknown-task]`. `veriplan explain CODE` gives \
its reason, with a bad and a good example. A blocker (`✗`) makes the check exit 2, though readable \
claims are still decided. A warning (`!`) or info (`·`) does not, `checker-missing` apart. The \
text report shows a few of each code; `-v` and `--format json` show all. The forms that veriplan \
reads are in [sentences](sentences.md) and [formulas](sentences.md#traps).

## The seven checks

"Convertibility: 7/7 passed" counts these. `skip_specs: true` in a change's `.openspec.yaml` \
excuses it from checks 2 to 7."""


def table(heads, rows):
    lines = [heads, ["---"] * len(heads), *rows]
    return "\n".join(f"| {' | '.join(it.replace('|', '&#124;') for it in row)} |" for row in lines)


def link(rule):
    return f"[`{rule.code}`](#{rule.code.lower()})"


def seven_checks(rules):
    groups = defaultdict(list)
    for rule in sorted(rules.values(), key=lambda rule: rule.check or 99):
        if rule.lax:
            groups[rule.check, rule.severity, rule.moderate, rule.lax].append(rule)
    for (check, *ratings), group in groups.items():
        codes, causes = ", ".join(map(link, group)), " ".join(rule.summary for rule in group)
        yield str(check or ""), codes, causes, *ratings


def entry(rule):
    yield f"### {rule.code}"
    severity = severity_of(rule)
    yield " ".join(filter(None, (rule.cause, rule.reason, rule.fix, severity and f"({severity})")))
    for title, example in examples_of(rule).items():
        yield f"{title}:\n\n~~~text\n{example}\n~~~"


def page():
    faults = []
    rules = Plugins().rules(faults)
    if faults:
        raise SystemExit(faults[0].message)
    rest = [rule for rule in rules.values() if not rule.lax]
    blockers = [(link(it), it.summary, it.fix) for it in rest if it.severity == "blocker"]
    hints = [(link(it), it.summary) for it in rest if it.severity != "blocker"]
    parts = [
        OPENING,
        table(("#", "Code", "Cause", "Strict", "Moderate", "Lax"), seven_checks(rules)),
        "## Blockers under every profile",
        table(("Code", "Cause", "Fix"), blockers),
        "## Warnings and hints",
        table(("Code", "Cause"), hints),
        "## Reasons and examples",
        *(part for rule in rules.values() for part in entry(rule)),
    ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
