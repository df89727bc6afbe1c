"""From the tasks of a parse to references, with the plan's help for `any other task`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from math import inf

from veriplan import Directory, Ref, UnresolvedError
from veriplan.wording import listing
from veriplan_plans.sentences.refusals import UnreadableError
from veriplan_plans.sentences.syntax import Tasks
from veriplan_plans.sentences.tokens import Token

Refs = tuple[Ref, ...]


def spelt(refs: Refs, conjunction: str = "and") -> str:
    return listing([str(ref) for ref in refs], conjunction)


class Names:
    """Looks up one sentence's tasks. A name that the plan lacks is left for grounding to report."""

    def __init__(self, tokens: Sequence[Token], directory: Directory) -> None:
        self._tokens = tokens
        self._directory = directory

    def written(self, tasks: Tasks) -> Refs:
        return tuple(ref for at in tasks.places if (ref := self._tokens[at].ref))

    def of(self, tasks: Tasks, apart_from: Refs = ()) -> Refs:
        """List what the words name. `any other task` means other than `apart_from`."""
        if tasks.extent in ("named", "members"):
            return self.written(tasks)
        if tasks.extent == "later" or not (apart_from or tasks.extent == "plan"):
            raise UnreadableError("it does not say which tasks it means", "Name them by id.")
        directory, scope = self._directory, self.written(tasks)
        if not directory.tasks or not all(map(self._resolved, (*scope, *apart_from))):
            return scope or (Ref("phase 1"),)
        taken = set(self._members(apart_from))
        if scope and not taken.issubset(self._members(scope)):
            raise UnreadableError(f"{spelt(apart_from)} is not in {spelt(scope)}", "Correct it.")
        within = self._members(scope) if scope else self._leaves()
        if not (others := self._cover([at for at in within if at not in taken])):
            fix = "Leave the sentence out. In `explain`, name a plan with --change."
            raise UnreadableError("the plan has no other task", fix)
        return others

    def one_by_one(self, refs: Refs) -> Refs:
        """Write out each range."""
        found = (self._resolved(ref) if ref.last else () for ref in refs)
        return tuple(
            each
            for ref, names in zip(refs, found, strict=True)
            for each in (map(Ref, names) if names else (ref,))
        )

    def singly(self, refs: Refs) -> Refs:
        """Write out each phase and group too."""
        if not all(map(self._resolved, refs)):
            return refs
        return tuple(map(self._ref, self._members(refs)))

    def is_above(self, upper: Refs, lower: Refs) -> bool:
        """Whether some tasks are written before others."""
        return max(self._members(upper), default=-1) < min(self._members(lower), default=inf)

    def _resolved(self, ref: Ref) -> tuple[str, ...]:
        try:
            return self._directory.resolve(ref)
        except UnresolvedError:
            return ()

    def _members(self, refs: Iterable[Ref]) -> tuple[int, ...]:
        return self._directory.all_members(name for ref in refs for name in self._resolved(ref))

    def _leaves(self) -> Iterator[int]:
        return (at for at, task in enumerate(self._directory.tasks) if not task.subtasks)

    def _ref(self, position: int) -> Ref:
        task = self._directory.tasks[position]
        if not task.id or not self._resolved(Ref(task.id)):
            reason = f"it covers the task on line {task.location.line}, which has no id of its own"
            raise UnreadableError(reason, "Give that task a number.")
        return Ref(task.id)

    def _cover(self, positions: Sequence[int]) -> Refs:
        """Name just these tasks, by whole phases where that can be done."""
        wanted, found = set(positions), list[Ref]()
        whole: dict[str, bool] = {}
        for at in positions:
            name = self._directory.phase(at).name
            if name not in whole:
                members = self._members([Ref(name)])
                whole[name] = len(members) > 1 and wanted.issuperset(members)
                found += [Ref(name)] * whole[name]
            if not whole[name]:
                found.append(self._ref(at))
        return tuple(found)
