"""Claims as dashed edges."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from veriplan import Form
from veriplan.wording import counted
from veriplan_viz._diagram.picture import MARKS, Edge, Node, short
from veriplan_viz._diagram.subject import Marked, Subject

_MOST_PAIRS = 4
_VERBS = {"succeeded": "succeeds", "failed": "fails", "active": "starts", "skipped": "is skipped"}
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
}


def draw_claims(
    subject: Subject, claims: Iterable[Marked], ids: Mapping[int, str], most: int
) -> Iterator[Node | Edge | str]:
    """Draw the claims whose tasks have nodes, the most urgent first, in up to `most` edges."""
    left_out, urgency = 0, list(MARKS)
    drawn: set[Node | Edge] = set()
    for number, each in enumerate(sorted(claims, key=lambda each: urgency.index(each.mark))):
        parts = _parts(subject, each, ids, f"{subject.prefix}claim{number}") if most else []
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


def _parts(subject: Subject, marked: Marked, ids: Mapping[int, str], hub: str) -> list[Node | Edge]:
    """Join the tasks directly if they are few pairs, and else to a node that names the claim."""

    def nodes(names: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(ids[at] for at in subject.positions(names) if at in ids))

    claim, mark = marked.claim, marked.mark
    named, form = nodes(claim.tasks), claim.form
    if form and set(subject.positions(claim.tasks)) <= ids.keys():
        left, right = nodes(form.left), nodes(form.right)
        if form.kind == "deadline":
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
