"""Drawing the most detailed picture that is readable and that Mermaid accepts.

A plan is drawn task by task, or folded by phase, with the fewest arrows that show its order. Its
claims are dashed edges. A set of nodes is an integer, with one bit for each.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from veriplan import Form, InputError, Note, Phase
from veriplan.wording import counted
from veriplan_viz._diagram.languages import fits
from veriplan_viz._diagram.picture import MARKS, TICK, Box, Edge, Line, Node, Picture, Shape, short
from veriplan_viz._diagram.subject import Marked, Subject, claims_on, neighbourhood, phase_title

_MOST_TASKS = 150
_MOST_CLAIM_EDGES = 80
_FOLDED_SIZES = (60, 20, 5, 1)
_FOCUS_SIZES = (40, 15, 1)
_MOST_CROSSING = 4
_MOST_PAIRS = 4
_WRITTEN = ("needs", "unless", "stop-on-failure", "continue-on-failure", "always", "retries")
"""The notes that no arrow shows."""
_VERBS = {
    "succeeded": "succeeds",
    "failed": "fails",
    "active": "starts",
    "skipped": "is skipped",
}
_WORDS = {
    "order": "{verb} before",
    "together": "can overlap",
    "apart": "never overlap",
    "one-of": "one at a time",
    "if-run": "if it {verb}, run",
    "if-not": "if it {verb}, do not run",
    "always": "always runs",
    "reachable": "can run",
    "deadline": "deadline",
    "delay": "delay",
    "not-after": "once it {verb}, do not run",
    "ahead": "need not come before",
    "if-ever": "if it {verb}, runs too",
    "unless": "unless it {verb}, run",
    "never": "never runs",
}


def draw(subjects: Sequence[Subject], focus: int | None = None) -> Picture:
    """Draw changes side by side, or the surroundings of one task of one change."""
    for picture in _whole(subjects) if focus is None else _focused(subjects[0], focus):
        if fits(picture):
            return picture
    message = f"{counted(len(subjects), 'change')} cannot fit in one diagram"
    raise InputError(message, "Name fewer, or use --format markdown, which draws one for each.")


def _whole(subjects: Sequence[Subject]) -> Iterator[Picture]:
    claim_edges = _MOST_CLAIM_EDGES // len(subjects)
    size = sum(len(subject.plan.tasks) for subject in subjects)
    if size <= _MOST_TASKS:
        for most in (claim_edges, claim_edges // 4):
            yield _together([_unfolded(subject, most) for subject in subjects])
    note = f"Folded by phase: {size:,} tasks are too many to draw. --focus shows one task."
    for most in _FOLDED_SIZES:
        yield _together([_folded(each, most, min(most, claim_edges)) for each in subjects], note)


def _unfolded(subject: Subject, claim_edges: int) -> Picture:
    ids = _task_ids(subject, range(len(subject.plan.tasks)))
    claims = _draw_claims(subject, subject.claims, ids, claim_edges)
    return _picture(subject, *_draw_tasks(subject, ids), *claims)


def _folded(subject: Subject, most: int, claim_edges: int) -> Picture:
    folding = _Folding(subject, most)
    claims = _draw_claims(subject, subject.claims, folding.ids, claim_edges)
    return _picture(subject, *folding.draw(), *claims)


def _focused(subject: Subject, task: int) -> Iterator[Picture]:
    near = neighbourhood(subject, task)
    for most in _FOCUS_SIZES:
        ids = _task_ids(subject, sorted(near[:most]))
        size, label = len(subject.plan.tasks), subject.plan.tasks[task].label
        notes = [f"Around {short(label)}: {len(ids)} of {counted(size, 'task')}."]
        if near[most:]:
            notes.append(f"Not drawn: {counted(len(near) - most, 'more neighbour')}.")
        claims = _draw_claims(subject, claims_on(subject, task), ids, 2 * most)
        yield _picture(subject, *notes, *_draw_tasks(subject, ids, task), *claims)


def _picture(subject: Subject, *parts: Box | Node | Edge | str) -> Picture:
    items = tuple(part for part in parts if isinstance(part, Box | Node))
    return Picture(
        Box(f"{subject.prefix}plan", short(subject.title), items),
        tuple(part for part in parts if isinstance(part, Edge)),
        (*subject.notes(), *(part for part in parts if isinstance(part, str))),
    )


def _together(pictures: Sequence[Picture], *notes: str) -> Picture:
    if not pictures[1:]:
        return Picture(pictures[0].box, pictures[0].edges, (*notes, *pictures[0].notes))
    boxes = tuple(each.box for each in pictures if each.box.items)
    named: Iterable[str] = (f"{each.box.title}: {note}" for each in pictures for note in each.notes)
    edges = tuple(edge for each in pictures for edge in each.edges)
    return Picture(Box("plans", counted(len(pictures), "change"), boxes), edges, (*notes, *named))


def _task_ids(subject: Subject, shown: Sequence[int]) -> dict[int, str]:
    """Name nodes after their tasks, so that a saved diagram changes little when a plan does."""
    ids: dict[str, int] = {}
    for at in shown:
        task = subject.plan.tasks[at]
        name = "".join(c if c.isascii() and c.isalnum() else "_" for c in task.id or "")
        name = f"{subject.prefix}t{name}" if name else ""
        ids[name if name and name not in ids else f"{subject.prefix}n{at}"] = at
    return {at: name for name, at in ids.items()}


def _draw_tasks(
    subject: Subject, ids: Mapping[int, str], focus: int | None = None
) -> Iterator[Box | Node | Edge]:
    handlers = set(filter(subject.is_handler, ids))
    phases = groupby(ids, key=lambda at: id(subject.plan.directory.phase(at)))
    for number, (_, group) in enumerate(phases, 1):
        tasks = list(group)
        title = phase_title(subject.plan.directory.phase(tasks[0]))
        for name, apart in (("phase", False), ("failure", True)):
            if chosen := [at for at in tasks if (at in handlers) == apart]:
                shared = _markers(subject, chosen)
                nodes = (_task_node(subject, at, ids[at], shared, focus) for at in chosen)
                words = (title, "(on failure)" * apart, *map(_marker, shared))
                heading = " ".join(filter(None, words))
                yield Box(f"{subject.prefix}{name}{number}", heading, tuple(nodes))
    yield from _paths(subject, ids, handlers)
    for source, target in dict.fromkeys(_cycles(subject)):
        if source in ids and target in ids:
            yield Edge(ids[source], ids[target], "cycle", "↻ cycle")


def _paths(subject: Subject, ids: Mapping[int, str], handlers: set[int]) -> Iterator[Node | Edge]:
    """Draw the happy path as if it had no handlers, and then the ways into and out of those."""
    names, bits = list(ids.values()), {at: 1 << place for place, at in enumerate(ids)}
    precedes, failing = subject.model.precedes, sum(bits[at] for at in handlers)
    earlier = [sum(bits[each] for each in ids if precedes(each, at)) for at in ids]
    triggers = [sum(bits.get(it, 0) for it in subject.triggers(at)) for at in ids]
    happy = [
        0 if at in handlers else each & ~failing for at, each in zip(ids, earlier, strict=True)
    ]
    recovery = [
        near & ~own if at in handlers else near & failing
        for at, near, own in zip(ids, _nearest(earlier), triggers, strict=True)
    ]
    # Of the steps under one `[on-failure: ...]`, the first show the way in.
    entries = [
        0 if any(triggers[each] == own for each in _members(before & failing)) else own
        for before, own in zip(earlier, triggers, strict=True)
    ]
    yield from _arrows(names, entries, "failure")
    yield from _arrows(names, _nearest(happy))
    yield from _arrows(names, recovery, "recovery")


def _markers(subject: Subject, tasks: Sequence[int]) -> list[Note]:
    """List the notes from headings that all these tasks have."""
    directory = subject.plan.directory
    first, *others = (directory.tasks[directory.lineage(at)[-1]].markers for at in tasks)
    return [note for note in first if all(note in each for each in others)]


def _marker(note: Note) -> str:
    return f"[{short(str(note)[1:-1])}]"


def _task_node(
    subject: Subject, at: int, name: str, in_title: Sequence[Note], focus: int | None
) -> Node:
    task = subject.plan.tasks[at]
    words = (TICK if task.checked else "", task.label if task.id else "", short(task.text))
    lines = [" ".join(filter(None, words)) or task.label]
    lines += (_marker(note) for note in task.markers if note not in in_title)
    lines += (short(str(note)) for note in task.notes if note.key in _WRITTEN)
    shape: Shape = "handler" if subject.is_handler(at) else "ticked" if task.checked else "task"
    if task.subtasks:
        shape = "group"
        lines.append(f"(ends with its {counted(len(task.subtasks), 'subtask')})")
    return Node(name, tuple(lines), shape, at == focus)


def _cycles(subject: Subject) -> Iterator[tuple[int, int]]:
    """Find two tasks for each wait that the model cut, on the cycle where possible."""
    size, precedes = len(subject.plan.tasks), subject.model.precedes
    for waiter, awaited in subject.model.cyclic_waits:
        sources = [awaited] if awaited < size else subject.before(awaited)
        targets = [waiter] if waiter < size else subject.after(waiter)
        if sources and targets:
            after = (at for at in sources if at == waiter or precedes(waiter, at))
            source = next(after, sources[0])
            before = (at for at in targets if at == source or precedes(at, source))
            yield source, next(before, targets[0])


class _Folding:
    """A large plan in at most `most` nodes: one for each phase, or for each run of phases."""

    def __init__(self, subject: Subject, most: int) -> None:
        phases = subject.plan.phases
        step = max(1, math.ceil(len(phases) / most))
        self._subject = subject
        self._runs = [phases[at : at + step] for at in range(0, len(phases), step)]
        self._names = [f"{subject.prefix}phase{at + 1}" for at in range(len(self._runs))]
        self._places = [
            place
            for place, run in enumerate(self._runs)
            for phase in run
            for task in phase.tasks
            for _ in task.walk()
        ]
        self.ids = {at: self._names[place] for at, place in enumerate(self._places)}

    def draw(self) -> Iterator[Node | Edge]:
        yield from map(_phase_node, self._names, self._runs)
        earlier: list[int] = []
        backward = []
        for place, bits in enumerate(self._waits()):
            above = bits & ((1 << place) - 1)
            # Notes can make two phases wait for each other with no cycle among their tasks.
            backward.append(bits & ~(above | 1 << place))
            for each in _members(above):
                above |= earlier[each]
            earlier.append(above)
        waits = [near | back for near, back in zip(_nearest(earlier), backward, strict=True)]
        for source, target in dict.fromkeys(self._failures()):
            yield Edge(self._names[source], self._names[target], "failure", "on failure")
        yield from _arrows(self._names, waits)

    def _waits(self) -> list[int]:
        """Find the nodes that some task of each node waits for."""
        model, found = self._subject.model, [0] * len(self._runs)
        owners = [0] * len(model.waits)
        for node in model.in_order(range(len(owners))):
            for each in model.waits[node]:
                owners[node] |= owners[each]
            if node < len(self._places):
                found[self._places[node]] |= owners[node]
                owners[node] = 1 << self._places[node]
        return found

    def _failures(self) -> Iterator[tuple[int, int]]:
        tasks = self._subject.plan.tasks
        alike = {
            (place, id(tasks[at].markers), tasks[at].notes): at
            for at, place in enumerate(self._places)
        }
        for (place, *_), at in alike.items():
            triggers = (self._places[each] for each in self._subject.noted(at, "on-failure"))
            yield from ((source, place) for source in triggers if source != place)


def _phase_node(name: str, run: Sequence[Phase]) -> Node:
    tasks = [each for phase in run for task in phase.tasks for each in task.walk()]
    ticked = sum(task.checked for task in tasks)
    title = short(f"Phases {run[0].id} to {run[-1].id}") if run[1:] else phase_title(run[0])
    tally = f"{counted(len(tasks), 'task')}, {ticked:,} ticked"
    if ticked == len(tasks):
        return Node(name, (f"{TICK} {title}", tally), "ticked")
    return Node(name, (title, tally))


def _members(bits: int) -> list[int]:
    return [at for at in range(bits.bit_length()) if bits >> at & 1]


def _nearest(earlier: Sequence[int]) -> list[int]:
    """Given all that comes before each node, keep what no other wait implies."""
    found = []
    for bits in earlier:
        implied = 0
        for each in _members(bits):
            implied |= earlier[each]
        found.append(bits & ~implied)
    return found


def _arrows(
    ids: Sequence[str], waits: Sequence[int], line: Line = "order"
) -> Iterator[Node | Edge]:
    """Draw the waits. Where many wait for the same many, the arrows meet in one node."""
    sharing, label = defaultdict(list), "on failure" if line == "failure" else ""
    for target, bits in zip(ids, waits, strict=True):
        sharing[bits].append(target)
    for bits, targets in sharing.items():
        sources = [ids[at] for at in _members(bits)]
        # A label on each of many arrows would bury the picture.
        if sources[1:] and (targets[1:] or label) and len(sources) * len(targets) > _MOST_CROSSING:
            join = f"{targets[0]}_{'join' if line == 'order' else line}"
            yield Node(join, (), "join")
            yield from (Edge(source, join, "recovery" if label else line) for source in sources)
            sources = [join]
        yield from (Edge(source, target, line, label) for source in sources for target in targets)


def _draw_claims(
    subject: Subject, claims: Iterable[Marked], ids: Mapping[int, str], most: int
) -> Iterator[Node | Edge | str]:
    """Draw the claims whose tasks have nodes, the most urgent first, in up to `most` edges."""
    left_out, urgency = 0, list(MARKS)
    drawn: set[Node | Edge] = set()
    for number, each in enumerate(sorted(claims, key=lambda each: urgency.index(each.mark))):
        parts = _claim_parts(subject, each, ids, f"{subject.prefix}claim{number}") if most else []
        fresh = [part for part in parts if part not in drawn]
        size = sum(isinstance(part, Edge) for part in fresh)
        if not parts or size > most:
            left_out += 1
            continue
        most -= size
        drawn.update(fresh)
        yield from fresh
    if left_out:
        yield f"Not drawn: {counted(left_out, 'claim')}. --format markdown lists all."


def _claim_parts(
    subject: Subject, marked: Marked, ids: Mapping[int, str], hub: str
) -> list[Node | Edge]:
    """Join the tasks directly if they are few pairs, and else to a node that names the claim."""

    def nodes(names: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(ids[at] for at in subject.positions(names) if at in ids))

    claim, mark = marked.claim, marked.mark
    named, form = nodes(claim.tasks), claim.form
    if (
        form
        and "any" not in form.marks
        and form.most == 1
        and set(subject.positions(claim.tasks)) <= ids.keys()
    ):
        left, right = nodes(form.left), nodes(form.right)
        if form.kind in ("deadline", "delay"):
            left, right = right, left
        elif form.kind in ("together", "one-of") and len(left) == 2:
            left, right = left[:1], left[1:]
        if 0 < len(left) * len(right) <= _MOST_PAIRS and set(left).isdisjoint(right):
            label = f"{MARKS[mark]}: {_words(form)}"
            directed = form.kind not in ("together", "one-of", "apart")
            return [Edge(a, b, "claim", label, mark, directed) for a in left for b in right]
    if not named:
        return []
    node = Node(hub, (short(marked.requirement.title), short(claim.reading or claim.text)), "claim")
    return [
        node,
        *(Edge(hub, each, "claim", MARKS[mark], mark, directed=False, free=True) for each in named),
    ]


def _words(form: Form[str]) -> str:
    return _WORDS[form.kind].format(verb=_VERBS.get(form.state, "completes"))
