"""One task's neighbourhood."""

from __future__ import annotations

from veriplan import InputError
from veriplan.wording import read_id
from veriplan_viz._diagram.picture import short
from veriplan_viz._diagram.subject import Marked, Subject


def find_task(subject: Subject, written: str) -> int:
    name = read_id(written)
    directory = subject.plan.directory
    if not name[:1].isdigit():
        raise InputError(f"`{short(written)}` is not a task's id", "Write it as --focus T2.1.")
    directory.require(name)
    return directory.positions(name)[0]


def claims_on(subject: Subject, task: int) -> list[Marked]:
    """List the claims that name a task, or a group or phase around it."""
    lineage = set(subject.plan.directory.lineage(task))
    return [each for each in subject.claims if lineage & set(subject.positions(each.claim.tasks))]


def neighbourhood(subject: Subject, task: int) -> list[int]:
    """List a task, then those that a note or a claim ties to it, then those just around it."""
    found = [task]
    for key in ("on-failure", "needs"):
        found += subject.noted(task, key)
        found += (at for at in range(len(subject.plan.tasks)) if task in subject.noted(at, key))
    for each in claims_on(subject, task):
        found += subject.positions(each.claim.tasks)
    before, after = subject.before(task), subject.after(task)
    further_back = subject.model.order.before_any(before)
    further_on = subject.model.order.after_any(after)
    before = [at for at in before if not further_back(at)]
    after = [at for at in after if not further_on(at)]
    # If the list is cut short, a wide phase on one side must not crowd out the other.
    found += (*before[:1], *after[:1], *sorted((*before, *after), key=lambda at: abs(at - task)))
    return list(dict.fromkeys(found))
