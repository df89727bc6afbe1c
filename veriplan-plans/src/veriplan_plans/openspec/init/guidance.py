"""What OpenSpec's prompts should teach. The tests check every example in backquotes."""

from __future__ import annotations

MARK = "(veriplan) "
"""Starts each rule and each line of context that is ours to update."""

CONTEXT = (
    "Plans here are checked by veriplan, which proves that the order of work in tasks.md keeps "
    "the promises in the specs. Once specs and tasks are written, run veriplan check --moderate "
    "and mend what it reports. Mend a violated claim in the tasks, never by weakening the claim."
)

RULES = {
    "proposal": (
        "Name what would do harm if the work ran in the wrong order, overlapped or failed halfway.",
    ),
    "specs": (
        "Turn each such risk into a claim, a sentence in the body of a requirement that names "
        "tasks by id: a backup before a migration, a rollback on failure. Write only claims that "
        "matter, never filler that restates the task list. A plan with no such risk needs none.",
        "Order: `T1.1 SHALL succeed BEFORE T1.2 starts.` If a failure need not stop the later "
        "task: `T2.2 SHALL complete BEFORE T2.3 starts.`",
        "Failure: `IF T1.2 fails THEN T1.3 SHALL run.` `IF T1.2 fails THEN T2.1 SHALL NOT run.`",
        "Overlap: `T2.1 SHALL run CONCURRENTLY WITH T2.2.` "
        "`AT MOST ONE of T2.2, T2.3 SHALL be active.`",
        "Write one claim a sentence, with no 'or' or 'unless', and give its reason in a sentence "
        "without SHALL. Leave requirements about the software's behaviour as they are, with no "
        "task ids: tests decide those.",
        "Give every scenario a WHEN, and a THEN that says SHALL.",
    ),
    "tasks": (
        "Give every task a unique id, under a numbered heading: `- [ ] 1.1 Back up the database`. "
        "Then go back to the specs, and make each claim name the right ids.",
        "Tasks run in file order, even after a failure. End a task with a note to run it only if "
        "another succeeded, `(needs: 1.1)`, only if another failed, `(on-failure: 1.2)`, or "
        "just later, `(after: 2.1, 2.2)`. A claim that says succeed or fails takes such a note. "
        "Several notes share one pair of parentheses, split by a semicolon.",
        "End a heading with `[concurrent]` if its tasks may overlap, and with `[after: 1]` if it "
        "waits for that phase instead of the one above. Put `[P]` after the ids of neighbouring "
        "tasks that may overlap.",
    ),
}
