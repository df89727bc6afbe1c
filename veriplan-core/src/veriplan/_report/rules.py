"""Every finding of the core, described. `veriplan explain` and docs/findings.md come from here."""

from veriplan._data.finding import Rule

_TWO_TASKS = "- [ ] 1.1 Build\n- [ ] 1.2 Ship"
_ORDER = "T1.1 SHALL complete BEFORE T1.2."

RULES = (
    Rule(
        code="unreadable-input",
        lowest="blocker",
        severity="blocker",
        cause="A file is missing, unreadable or past a limit.",
        reason="What cannot be read cannot be checked, and must not pass.",
        fix="The message names the file and the cause.",
        place="other",
        bad="A task list is saved as Windows-1252.",
        good="A task list is saved as UTF-8.",
    ),
    Rule(
        code="bad-note",
        severity="blocker",
        cause="A note's value cannot be read, or does not fit its task or its variable.",
        reason="Whatever rests on the note would be decided for a plan that nobody wrote.",
        fix="Write the value in the form that the message shows.",
        place="tasks",
        bad="- [ ] 1.1 Migrate (sets: version=old)\n- [ ] 1.2 Ship (sets: version=2)",
        good="- [ ] 1.1 Migrate (sets: version=1)\n- [ ] 1.2 Ship (sets: version=2)",
    ),
    Rule(
        code="checkers-disagree",
        lowest="blocker",
        severity="blocker",
        cause="Under `--compare`, two checkers gave opposite verdicts.",
        reason="One of them has a bug, so the claim cannot be said to hold.",
        fix="Report it as a bug.",
        place="other",
        bad="One checker says `holds`, and another says `violated`.",
        good="Every checker that decides the claim gives the same verdict.",
    ),
    Rule(
        code="plugin-failed",
        lowest="blocker",
        severity="blocker",
        cause="A plugin did not load, raised, or gave the wrong kind of answer.",
        reason="What the plugin should have decided is unknown, and must not pass.",
        fix="Upgrade or remove it.",
        place="other",
        bad='def veriplan_check(plan):\n    yield "too long"',
        good='def veriplan_check(plan):\n    yield Finding("too-long", "info", "too long")',
    ),
    Rule(
        code="violated-should",
        severity="warning",
        cause="A run breaks a SHOULD.",
        reason="A SHOULD does not fail the check, but the plan goes against it.",
        fix="Fix the plan or the sentence.",
        tasks=_TWO_TASKS,
        bad="T1.2 SHOULD complete BEFORE T1.1.",
        good="T1.1 SHOULD complete BEFORE T1.2.",
    ),
    Rule(
        code="vacuous-claim",
        severity="warning",
        cause="A claim holds only because its condition can never happen.",
        reason="Such a claim would hold whatever it promised, so it protects nothing.",
        fix="Check the notes on the tasks that it names.",
        tasks=(
            "- [ ] 1.1 Build\n"
            "- [ ] 1.2 Ship (needs: 1.1)\n"
            "- [ ] 1.3 Clean up (on-failure: 1.1)\n"
            "- [ ] 1.4 Report"
        ),
        bad="IF T1.2 and T1.3 fail THEN T1.4 SHALL run.",
        good="IF T1.2 fails THEN T1.4 SHALL run.",
    ),
    Rule(
        code="not-disabled",
        severity="warning",
        cause="`disable` names something that cannot be turned off, or is misspelt.",
        reason="What was meant to be off still runs.",
        fix=("Use a name that `veriplan plugins` shows, or turn a finding off under `severity`."),
        place="settings",
        bad="disable: [checks]",
        good="severity:\n  unnamed-task: off",
    ),
    Rule(
        code="unknown-section",
        severity="warning",
        cause="A veriplan.yaml has a section that no installed plugin reads.",
        reason="Whatever that plugin would check is not checked here.",
        fix="Install the plugin, or remove the section.",
        place="settings",
        bad="licences:\n  allow: [MIT]",
        good="timeout: 10",
    ),
    Rule(
        code="misspelt-code",
        severity="blocker",
        cause="`severity` names a code that no plugin describes, but that is near one.",
        reason="The finding that was meant keeps its usual severity.",
        fix="Use the nearest code, which is shown.",
        place="settings",
        bad="severity:\n  unamed-task: off",
        good="severity:\n  unnamed-task: off",
    ),
    Rule(
        code="checker-missing",
        lowest="info",
        severity="warning",
        cause=(
            "The chosen checker cannot run, or `--compare` has only one. The default one does"
            " what it can, and the check does not pass."
        ),
        reason="A pass would claim a check that was not made.",
        fix="Install the checker, or choose another.",
        place="other",
        bad="`veriplan check --checker spin`, where SPIN is not installed.",
        good="`veriplan check --checker bfs`",
    ),
    Rule(
        code="mixed-install",
        severity="warning",
        cause="The `veriplan` bundle and one of its members are both installed.",
        reason="They own the same files, so upgrading or removing one breaks the other.",
        fix="Uninstall both, then install either the bundle or its members.",
        place="other",
        bad="`veriplan` and `veriplan-bfs` are installed.",
        good="Only `veriplan` is installed.",
    ),
)
