"""Every finding of the core, described. `veriplan explain` and docs/findings.md come from here."""

from veriplan._data.rule import Rule

_TWO_TASKS = "- [ ] 1.1 Build\n- [ ] 1.2 Ship"
_ORDER = "T1.1 SHALL complete BEFORE T1.2."

RULES = (
    Rule(
        code="no-tasks",
        severity="blocker",
        cause="There are no tasks.",
        reason="With no tasks there is no plan to check a requirement against.",
        fix="Write each task as a checkbox.",
        place="tasks",
        bad="- Build",
        good="- [ ] 1.1 Build",
    ),
    Rule(
        code="missing-task-id",
        severity="blocker",
        cause="A task has no id.",
        reason="No requirement or note can name a task that has no id.",
        fix="Number the task.",
        place="tasks",
        bad="- [ ] Build",
        good="- [ ] 1.1 Build",
    ),
    Rule(
        code="duplicate-task-id",
        severity="blocker",
        cause="Two tasks have one id. A claim on it is `unchecked`.",
        reason="A sentence that names a doubled id could mean either task.",
        fix="Give one of them a new number.",
        place="tasks",
        bad="- [ ] 1.1 Build\n- [ ] 1.1 Ship",
        good=_TWO_TASKS,
    ),
    Rule(
        code="no-shall",
        severity="blocker",
        cause="No requirement says SHALL or MUST.",
        reason="A change that promises nothing has nothing to verify.",
        fix="State each promise with SHALL or MUST.",
        tasks=_TWO_TASKS,
        bad="The build comes first.",
        good=_ORDER,
    ),
    Rule(
        code="ungrounded-requirement",
        severity="blocker",
        cause="A requirement names no task.",
        reason="Only a sentence that names tasks can be checked against the plan.",
        fix="Name the tasks, or link a test to the requirement.",
        place="spec",
        tasks=_TWO_TASKS,
        bad=(
            "### Requirement: Build\n"
            "T1.1 SHALL ALWAYS run.\n"
            "### Requirement: Order\n"
            "The build SHALL complete BEFORE the release."
        ),
        good=(
            "### Requirement: Build\n"
            "T1.1 SHALL ALWAYS run.\n"
            "### Requirement: Order\n"
            "T1.1 SHALL complete BEFORE T1.2."
        ),
    ),
    Rule(
        code="plain-plan",
        severity="blocker",
        cause="No requirement names a task.",
        reason="Nothing ties the promises to the plan, so there is nothing to model-check.",
        fix="Name tasks (`veriplan init` teaches how), link tests, or use `--lax`.",
        tasks=_TWO_TASKS,
        bad="The build SHALL complete BEFORE the release.",
        good=_ORDER,
    ),
    Rule(
        code="no-temporal-keyword",
        severity="blocker",
        cause="A requirement has no keyword of time or order, and no formula.",
        reason=(
            "A plan says when tasks run, not what they do, so it can keep only a promise of "
            "time or order."
        ),
        fix="Say when the task runs, or link a test to the requirement.",
        tasks=_TWO_TASKS,
        bad="T1.1 SHALL build the app.",
        good="T1.1 SHALL build the app BEFORE T1.2 SHALL run.",
    ),
    Rule(
        code="incomplete-scenario",
        severity="blocker",
        cause="A scenario lacks WHEN, THEN, or one of SHALL, MUST, SHOULD and MAY.",
        reason="Without a trigger and a promised result, a scenario cannot become a test.",
        fix="Add the missing part.",
        place="spec",
        bad=(
            "### Requirement: Order\n"
            "The app SHALL start.\n"
            "#### Scenario: Usual\n"
            "- **WHEN** it is run"
        ),
        good=(
            "### Requirement: Order\n"
            "The app SHALL start.\n"
            "#### Scenario: Usual\n"
            "- **WHEN** it is run\n"
            "- **THEN** it SHALL print its version"
        ),
    ),
    Rule(
        code="one-category",
        severity="warning",
        cause="Of three or more claims, over 80% are of one category.",
        reason="Claims of one kind leave other risks unchecked, such as what follows a failure.",
        fix="Add a claim of another kind, if one matters.",
        tasks="- [ ] 1.1 Build\n- [ ] 1.2 Ship\n- [ ] 1.3 Roll back (on-failure: 1.2)",
        bad=(
            "T1.1 SHALL complete BEFORE T1.2.\n"
            "T1.2 SHALL complete BEFORE T1.3.\n"
            "T1.1 SHALL complete BEFORE T1.3."
        ),
        good=(
            "T1.1 SHALL complete BEFORE T1.2.\n"
            "T1.2 SHALL complete BEFORE T1.3.\n"
            "IF T1.2 fails THEN T1.3 SHALL run."
        ),
    ),
    Rule(
        code="unnamed-task",
        severity="warning",
        cause="A task is named by no requirement.",
        reason="The task could be moved or dropped, and no verdict would change.",
        fix="Name it in a claim, if its place in the plan matters.",
        tasks=_TWO_TASKS,
        bad="T1.1 SHALL ALWAYS run.",
        good=_ORDER,
    ),
    Rule(
        code="NonFormalizable",
        severity="warning",
        cause="In a requirement that passes checks 3 and 4, one SHALL names no task.",
        reason="The requirement looks checked, but nothing decides this sentence of it.",
        fix="Link a test to the requirement, or move the sentence to one of its own.",
        tasks=_TWO_TASKS,
        bad="T1.1 SHALL complete BEFORE T1.2. The app SHALL print its version.",
        good=_ORDER,
    ),
    Rule(
        code="unreadable-input",
        severity="blocker",
        cause="A file is missing, unreadable or past a limit.",
        reason="What cannot be read cannot be checked, and must not pass.",
        fix="The message names the file and the cause.",
        place="other",
        bad="tasks.md is saved as Windows-1252.",
        good="tasks.md is saved as UTF-8.",
    ),
    Rule(
        code="unclosed-block",
        severity="blocker",
        cause="A code block or comment hides the rest of a file.",
        reason="The tasks and requirements below it would go unchecked.",
        fix="Close it.",
        place="tasks",
        bad="- [ ] 1.1 Build\n\n<!-- Ask first\n\n- [ ] 1.2 Ship",
        good="- [ ] 1.1 Build\n\n<!-- Ask first -->\n\n- [ ] 1.2 Ship",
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
        code="bad-comparison",
        severity="blocker",
        cause="A formula names an unknown variable or word, or compares values that do not fit.",
        reason="The comparison could never be true, so its opposite would hold for no good reason.",
        fix="Correct the name, or compare values of one kind. Only integers have an order.",
        tasks="- [ ] 1.1 Migrate (sets: version=2)\n- [ ] 1.2 Ship (needs: 1.1)",
        bad="It SHALL be so:\n\n```invariant\nactive(T1.2) -> verison >= 2\n```",
        good="It SHALL be so:\n\n```invariant\nactive(T1.2) -> version >= 2\n```",
    ),
    Rule(
        code="unknown-task",
        severity="blocker",
        cause="A sentence or note names a task or phase that does not exist.",
        reason=(
            "The claim or the wait is about nothing, and veriplan does not guess which task "
            "was meant."
        ),
        fix="Correct the id.",
        tasks=_TWO_TASKS,
        bad="T1.1 SHALL complete BEFORE T1.3.",
        good=_ORDER,
    ),
    Rule(
        code="ambiguous-task",
        severity="blocker",
        cause="A note names a doubled id.",
        reason="The wait could be for either task, so the order is unknown.",
        fix="Renumber one of them.",
        place="tasks",
        bad="- [ ] 1.1 Build\n- [ ] 1.1 Test\n- [ ] 1.3 Ship (needs: 1.1)",
        good="- [ ] 1.1 Build\n- [ ] 1.2 Test\n- [ ] 1.3 Ship (needs: 1.1)",
    ),
    Rule(
        code="cycle",
        severity="blocker",
        cause="Tasks wait for each other.",
        reason="None of them can ever start. A task also waits for the one above it.",
        fix="Remove one of the waits shown.",
        place="tasks",
        bad="- [ ] 1.1 Build (after: 1.2)\n- [ ] 1.2 Ship",
        good=_TWO_TASKS,
    ),
    Rule(
        code="nested-marker",
        severity="blocker",
        cause="A marked heading stands inside a marked phase.",
        reason=(
            "A marker covers the tasks under its subheadings, so a second one leaves their "
            "order in doubt."
        ),
        fix="Keep markers on one level of headings.",
        place="tasks",
        bad="## 1. Work [concurrent]\n### Apps [concurrent]\n- [ ] 1.1 Build\n- [ ] 1.2 Ship",
        good="## 1. Work [concurrent]\n### Apps\n- [ ] 1.1 Build\n- [ ] 1.2 Ship",
    ),
    Rule(
        code="unreadable-sentence",
        severity="blocker",
        cause="A sentence relates tasks but fits no form.",
        reason="To drop or guess a word could turn a violation into a pass.",
        fix="Use the nearest form, which is shown.",
        tasks=_TWO_TASKS,
        bad="T1.1 SHALL complete BEFOR T1.2.",
        good=_ORDER,
    ),
    Rule(
        code="checkers-disagree",
        severity="blocker",
        cause="Under `--compare`, two checkers gave opposite verdicts.",
        reason="One of them has a bug, so the claim cannot be said to hold.",
        fix="Report it as a bug.",
        place="other",
        bad="One checker says `holds`, and another says `violated`.",
        good="Every checker that decides the claim gives the same verdict.",
    ),
    Rule(
        code="unknown-link",
        severity="blocker",
        cause="A test is linked to a requirement or scenario that does not exist.",
        reason="The test's result would count for nothing, unnoticed.",
        fix="Use the nearest title, which is shown.",
        place="other",
        bad="A test is linked to `deploy::Ordre`.",
        good="The test is linked to `deploy::Order`.",
    ),
    Rule(
        code="plugin-failed",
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
        fix="Mend the plan or the sentence.",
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
        code="tick-order",
        severity="warning",
        cause="The ticks in `tasks.md` contradict a claim.",
        reason="Either a tick is missing, or the work went out of the promised order.",
        fix="Tick the earlier task if it is done.",
        tasks="- [ ] 1.1 Build\n- [x] 1.2 Ship",
        bad=_ORDER,
        good="T1.1 SHALL ALWAYS run.",
    ),
    Rule(
        code="missing-shall",
        cause=(
            "A keyword stands between tasks with no SHALL, MUST, SHOULD or MAY, so nothing is"
            " checked."
        ),
        reason="It looks like a claim, but gets no verdict. With a keyword in capitals, it blocks.",
        fix="Use the rewrite, which is shown.",
        tasks=_TWO_TASKS,
        bad="T1.1 BEFORE T1.2.",
        good=_ORDER,
    ),
    Rule(
        code="stray-shall",
        severity="blocker",
        cause="A SHALL that names a task or stands among requirements, or a formula, is in none.",
        reason="It looks like a promise, but gets no verdict.",
        fix="Move it under a `### Requirement: Title` heading.",
        place="spec",
        tasks=_TWO_TASKS,
        bad="## Notes\nT1.1 SHALL complete BEFORE T1.2.",
        good="### Requirement: Order\nT1.1 SHALL complete BEFORE T1.2.",
    ),
    Rule(
        code="misspelt-requirement",
        severity="blocker",
        cause=("A heading is nearly `### Requirement: Title`, so what is under it is not checked."),
        reason="A slip in one heading would hide a whole requirement.",
        fix="Correct the heading.",
        place="spec",
        tasks=_TWO_TASKS,
        bad="### Requirment: Order\nT1.1 SHALL complete BEFORE T1.2.",
        good="### Requirement: Order\nT1.1 SHALL complete BEFORE T1.2.",
    ),
    Rule(
        code="hidden-requirement",
        cause="OpenSpec will not see a requirement, for its file, its section or its heading.",
        reason="It is left out when OpenSpec archives. If veriplan misses it too, it is a blocker.",
        fix="Write `### Requirement:` under a delta heading, or a standing `## Requirements`.",
        place="spec",
        tasks=_TWO_TASKS,
        bad=f"## ADDED Requirements\n#### Requirement: Order\n{_ORDER}",
        good=f"## ADDED Requirements\n### Requirement: Order\n{_ORDER}",
    ),
    Rule(
        code="change-overlap",
        severity="warning",
        cause="Two active changes add, modify, rename or remove the same requirement.",
        reason="Archiving one would undo the other, or stop it from being archived.",
        fix="Keep it in one change, or archive one and rewrite the other to match.",
        place="other",
        bad="One change: MODIFIED Login\nAnother: REMOVED Login",
        good="One change: MODIFIED Login\nAnother: REMOVED Logout",
    ),
    Rule(
        code="dangling-delta",
        severity="warning",
        cause="A delta's title matches nothing, or an ADDED one already stands with other words.",
        reason="OpenSpec refuses to archive the change, or removes nothing.",
        fix="Use the exact title of the standing spec, or another delta heading.",
        place="spec",
        tasks=_TWO_TASKS,
        bad=f"## MODIFIED Requirements\n### Requirement: Order\n{_ORDER}",
        good=f"## ADDED Requirements\n### Requirement: Order\n{_ORDER}",
    ),
    Rule(
        code="scenario-dropped",
        severity="warning",
        cause="A MODIFIED requirement leaves out a scenario that the standing one has.",
        reason="It replaces the whole requirement, so OpenSpec refuses to archive it.",
        fix="Copy the scenario from the standing spec, under the same name.",
        place="other",
        bad="Standing: scenarios Accepted, Refused\nMODIFIED: scenario Accepted",
        good="Standing: scenarios Accepted, Refused\nMODIFIED: scenarios Accepted, Refused",
    ),
    Rule(
        code="duplicate-requirement",
        severity="warning",
        cause="Two requirements have one id; the second gets `#2`.",
        reason="Links and reports tell requirements apart by their titles.",
        fix="Give one of them a new title.",
        place="spec",
        tasks=_TWO_TASKS,
        bad=(
            "### Requirement: Order\n"
            "T1.1 SHALL complete BEFORE T1.2.\n"
            "### Requirement: Order\n"
            "T1.1 SHALL ALWAYS run."
        ),
        good=(
            "### Requirement: Order\n"
            "T1.1 SHALL complete BEFORE T1.2.\n"
            "### Requirement: Build\n"
            "T1.1 SHALL ALWAYS run."
        ),
    ),
    Rule(
        code="misspelt-note",
        severity="warning",
        cause="A note or marker is nearly, but not quite, one that veriplan knows.",
        reason="It is read as text, so the claims that can see its tasks are unchecked.",
        fix="Correct it.",
        place="tasks",
        bad="- [ ] 1.1 Build\n- [ ] 1.2 Ship (neds: 1.1)",
        good="- [ ] 1.1 Build\n- [ ] 1.2 Ship (needs: 1.1)",
    ),
    Rule(
        code="misspelt-task",
        severity="warning",
        cause="A line is nearly a task or a heading, and is read as text.",
        reason="The plan lacks it, so the claims that can see its neighbours are unchecked.",
        fix="Correct it, or put it in a code span.",
        place="tasks",
        bad="- [ ] 1.1 Build\n- [ 1.2 Ship",
        good=_TWO_TASKS,
    ),
    Rule(
        code="misplaced-task",
        severity="warning",
        cause="A task's number does not fit its heading or its indent.",
        reason="If it is its indent that is in doubt, the claims that can see it are unchecked.",
        fix="Move the task, or renumber it.",
        place="tasks",
        bad="- [ ] 1.1 Build\n  - [ ] 1.2 Ship",
        good=_TWO_TASKS,
    ),
    Rule(
        code="order-in-words",
        severity="warning",
        cause="A task file states an order in words, and the plan does not have that order.",
        reason="Words do not shape the plan, so the claims that can see those tasks are unchecked.",
        fix="Add the note or marker that the message gives.",
        place="tasks",
        bad="- [ ] 1.1 [P] Build\n- [ ] 1.2 [P] Ship, which depends on 1.1",
        good="- [ ] 1.1 [P] Build\n- [ ] 1.2 [P] Ship (after: 1.1)",
    ),
    Rule(
        code="misspelt-formula",
        severity="blocker",
        cause="A block of formulas has a tag other than `ltl`, `ctl` or `invariant`.",
        reason="Its formulas would get no verdict.",
        fix="Correct the tag. Tag an example `text`.",
        tasks=_TWO_TASKS,
        bad="It SHALL be so:\n\n```invariants\nactive(T1.2) -> done(T1.1)\n```",
        good="It SHALL be so:\n\n```invariant\nactive(T1.2) -> done(T1.1)\n```",
    ),
    Rule(
        code="indented-block",
        cause="A task or sentence is indented so far that Markdown takes it for code.",
        reason="Code holds no tasks or claims. A lost claim is a blocker, a lost task a warning.",
        fix="Indent it less, or fence it if it is an example.",
        place="tasks",
        bad="## 1. Work\n\n    - [ ] 1.1 Build",
        good="## 1. Work\n\n- [ ] 1.1 Build",
    ),
    Rule(
        code="concurrent-hint",
        severity="info",
        cause="A heading has the word, but not the marker `[concurrent]`.",
        reason="Without the marker its tasks run one after another.",
        fix="Add the marker, if they can run at once.",
        place="tasks",
        bad="## 1. Concurrent work\n- [ ] 1.1 Build\n- [ ] 1.2 Ship",
        good="## 1. Work [concurrent]\n- [ ] 1.1 Build\n- [ ] 1.2 Ship",
    ),
    Rule(
        code="removed-link",
        severity="warning",
        cause="A test is linked to a requirement that a change removes.",
        reason="The link will point at nothing once the change is archived.",
        fix="Remove the test, or link it to another requirement.",
        place="other",
        bad=("A test is linked to `deploy::Order`, which stands under `## REMOVED Requirements`."),
        good="The test is linked to the requirement that takes its place.",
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
        code="draft",
        severity="warning",
        cause="A change has no tasks or no specs yet, under the moderate or the lax profile.",
        reason="What is not written yet is not verified. The strict profile refuses a draft.",
        fix="Write the rest. To refuse drafts under any profile, make this code a blocker.",
        place="other",
        bad="openspec/changes/add-login/proposal.md",
        good="openspec/changes/add-login/{proposal.md,tasks.md,specs/login/spec.md}",
    ),
    Rule(
        code="bad-rename",
        severity="warning",
        cause="A rename lacks its FROM or TO line, or one of its titles is taken or used twice.",
        reason="OpenSpec refuses to archive the change.",
        fix="Write each rename once, as a FROM line with its TO line right after it.",
        place="spec",
        tasks=_TWO_TASKS,
        bad="## RENAMED Requirements\n- FROM: `### Requirement: Order`",
        good="## RENAMED Requirements\n- FROM: `### Requirement: Order`\n"
        "- TO: `### Requirement: Sequence`",
    ),
    Rule(
        code="ignored-config",
        severity="warning",
        cause="OpenSpec ignores openspec/config.yaml, or a part of it.",
        reason="The schema, context or rules that it gives never reach an agent.",
        fix="Correct the line that is shown.",
        place="other",
        bad="rules:\n  specs:\n    - Format: WHEN and THEN",
        good='rules:\n  specs:\n    - "Format: WHEN and THEN"',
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
        code="lasting-trigger",
        severity="warning",
        cause="A formula has the textbook pattern for a response, which cannot hold here.",
        reason=(
            "`failed` lasts and `active` does not, so the formula is false of every run with "
            "that failure."
        ),
        fix="Use the formula that is shown, or an IF sentence.",
        tasks="- [ ] 1.1 Build\n- [ ] 1.2 Clean up (on-failure: 1.1)",
        bad="```ltl\n[](failed(T1.1) -> <>active(T1.2))\n```",
        good="IF T1.1 fails THEN T1.2 SHALL run.",
    ),
    Rule(
        code="checker-missing",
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
