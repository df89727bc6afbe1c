"""What this plugin's findings mean."""

from __future__ import annotations

from veriplan import Rule

CONTRADICTION = Rule(
    "contradiction",
    "No plan in which the named tasks can run meets them all, so editing the tasks is wasted work.",
    "T1.1 SHALL complete BEFORE T1.2. T1.2 SHALL complete BEFORE T1.1.",
    "T1.1 SHALL complete BEFORE T1.2.",
    tasks="## 1. Build\n- [ ] 1.1 Migrate\n- [ ] 1.2 Seed",
    cause="A claim is violated, and Z3 proves that some sentences contradict each other.",
    fix="Reword or drop one of the sentences.",
    severity="warning",
)


def _example(*lines: str, tag: str = "constraint") -> str:
    return "\n".join(("The client SHALL limit its retries.", "", f"```{tag}", *lines, "```"))


BAD_CONSTRAINT = Rule(
    "bad-constraint",
    "A line that cannot be read could hide a contradiction.",
    _example("retries = 3"),
    _example("retries == 3"),
    cause="A line of a `constraint` block cannot be read.",
    fix="Fix it at the column given.",
    severity="blocker",
)
CONSTRAINT_TYPE = Rule(
    "constraint-type",
    "A name means one variable in every block, so it has one type.",
    _example("retries <= 3", 'retries != "none"'),
    _example("retries <= 3", "retries != 0"),
    cause="A constraint uses a variable or a value as two types.",
    fix="Give the variable one type in all blocks, or rename one use.",
    severity="blocker",
)
MISSPELT_CONSTRAINT = Rule(
    "misspelt-constraint",
    "Under any other tag a block is only an example, so a contradiction in it goes unseen.",
    _example("retries <= 3", tag="constraints"),
    _example("retries <= 3"),
    cause="A block's tag is nearly `constraint`.",
    fix="Tag it `constraint`.",
    severity="blocker",
)
CONSTRAINT_LEFT_OUT = Rule(
    "constraint-left-out",
    "A SHOULD may be broken, so its constraints cannot contradict others.",
    place="other",
    cause="`veriplan consistency` met a `constraint` block under SHOULD alone.",
    fix="Write SHALL to have it checked.",
    severity="info",
)
RULES = (CONTRADICTION, BAD_CONSTRAINT, CONSTRAINT_TYPE, MISSPELT_CONSTRAINT, CONSTRAINT_LEFT_OUT)
