"""Holding the work to the tests of standing requirements as they were, where it edited them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache

from veriplan import Plan, Project, RequirementResult, Target
from veriplan.layout import archived_changes
from veriplan.wording import folded, listing
from veriplan_audit._audit.result import Problem
from veriplan_audit._change import touched_by
from veriplan_audit._past import folders_of
from veriplan_audit._seal.pins import CONFTEST
from veriplan_audit._since.before import Before
from veriplan_audit._since.suite import ProjectTests
from veriplan_audit._tests.files import Files, folders_around

_MISFIT = re.compile(
    r"ImportError|ModuleNotFoundError|(?<!'NoneType' object )has no attribute|not have the attr"
    r"|TypeError: \S+\(\) (?:missing|got|takes)|is not a (?:function|constructor)|Cannot find"
)
"""A test that fails so uses a name or a signature that is gone, which a refactoring explains."""


def plans_at_work(project: Project, targets: Iterable[Target], before: Before) -> list[Plan]:
    """Give the plans of these changes, and of those that were archived since the commit."""
    recent = folders_of(project.root, before.changed)
    archived = [each for each in archived_changes(project.root) if each.folder in recent]
    return [project.verifier(each).plan for each in {*targets, *archived}]


def edited_to_pass(
    standing: Sequence[RequirementResult],
    plans: Sequence[Plan],
    before: Before,
    tests: ProjectTests,
    files: Files,
) -> Iterator[Problem | str]:
    """An old test may have said more than its requirement does, so its failure is only a doubt."""
    touched = {name for each in plans for name in touched_by(each)}
    standing = [each for each in standing if folded(each.id) not in touched]
    rests = cache(lambda name: _rests_on_an_edit(name, before, files))
    edited = {it.id: own for it in standing if (own := _edited_files(it, before, rests))}
    if not edited:
        return
    names = {name for each in edited.values() for name in each}
    if isinstance(found := tests.as_they_were(names), str):
        yield f"the tests of {listing(list(edited), most=4)} were edited, and {found}"
        return
    said = [folded(task.text) for plan in plans for task in plan.tasks]
    outdated = {test for name in found if folded(name) in touched for test in found[name]}
    for name in edited:
        failures = {test: why for test, why in found.get(name, {}).items() if test not in outdated}
        broken = [test for test, why in failures.items() if why and not _MISFIT.search(why)]
        if not broken:
            if failures or name not in found:
                yield f"the old tests of {name} do not run on today's code, so read their edits"
            continue
        message = f"{name} is not part of the change, but its tests were changed, and the old "
        message += f"{listing([f'`{it}`' for it in broken], most=3)} would fail"
        if any(re.search(rf"{re.escape(folded(name))}(?!\w)", each) for each in said):
            yield f"{message}. A task says that this is meant."
        else:
            fix = f"Fix the code, or add it as MODIFIED. If it still holds, name {name} in a task."
            yield Problem("unverified", f"{message}. {fix}", None, name)


def _edited_files(
    result: RequirementResult, before: Before, rests_on_an_edit: Callable[[str], bool]
) -> set[str]:
    """Name the old files of its tests, where a test or what it rests on is not as it was."""
    old = [it for each in before.links.get(result.id, ()) if (it := before.tests.get(each))]
    pairs = [before.test_at(each.source) for each in result.tests]
    kept = {now.digest for now, then in pairs if now and (not now.off or (then and then.off))}
    old += (then for _, then in pairs if then)
    return {it.found.file for it in old if it.digest not in kept or rests_on_an_edit(it.found.file)}


def _rests_on_an_edit(name: str, before: Before, files: Files) -> bool:
    if not before.edited_support:
        return False
    around = folders_around(name.rpartition("/")[0])
    conftests = [it for each in around if (it := f"{each}/{CONFTEST}".lstrip("/")) in files]
    code = {*conftests, *files.helpers([name, *conftests])}
    return not before.edited_support.isdisjoint(code | files.data([name, *code]))
