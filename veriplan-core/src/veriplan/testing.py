"""For the authors of plugins: small plans to test with, and a conformance suite for checkers.

It needs no test framework.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any, Literal

from veriplan._data.claim import Claim, Outcome
from veriplan._data.settings import Settings
from veriplan._data.source import Change, InputError
from veriplan._engine.checkers import Checkers
from veriplan._engine.replay import Replayer, ReplayError
from veriplan._engine.verifier import Verifier
from veriplan._plugins import Plugins
from veriplan.layout import default_layout
from veriplan.model import Model


def _sample(name: str, tasks: str, rules: Sequence[str]) -> Change:
    return default_layout().sample(name, tasks, rules)


def spec_of(*rules: str) -> str:
    """Make a spec with a requirement for each rule: `Rule 1`, `Rule 2` and so on."""
    return _sample("demo", "", rules).specs[0][1].text


def write_change(root: Path, tasks: str | bytes, spec: str | bytes, name: str = "demo") -> Path:
    """Write a change into the project at `root`, and return its folder.

    Its one spec is of the capability `core`.
    """
    change = _sample(name, "", ())
    folder = root / change.folder
    for document, content in zip(change.documents, (tasks, spec), strict=True):
        path = document.path
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def verifier_of(
    tasks: str, *rules: str, plugins: Plugins | Iterable[object] = (), **settings: Any
) -> Verifier:
    """Make a verifier that reads no file and no variable. Its profile is lax unless you say.

    `plugins` are used beside the installed ones, and `settings` are fields of `Settings`.
    """
    change = replace(_sample("demo", tasks, rules), folder="")
    loaded = plugins if isinstance(plugins, Plugins) else Plugins(plugins)
    return Verifier(change, Settings(**{"profile": "lax", **settings}), loaded)


@dataclass(frozen=True, slots=True)
class KnownVerdict:
    """One claim about one plan: `verifier_of(case.tasks, case.rule)` makes it."""

    tasks: str
    rule: str
    verdict: Literal["holds", "violated"]


_TOO_FEW_STATES = 2

_Mark = tuple[Literal["right", "declined", "wrong"], str]


@dataclass(frozen=True, slots=True, repr=False)
class Conformance:
    """How a checker did. It is true if the checker passed, and prints what went wrong."""

    checker: str
    right: tuple[KnownVerdict, ...]
    declined: tuple[KnownVerdict, ...]
    """It returned None, gave up, or had less than a proof."""
    wrong: Mapping[KnownVerdict, str]
    """What it did wrong, for each."""

    def __bool__(self) -> bool:
        return bool(self.right) and not self.wrong

    def __repr__(self) -> str:
        counts = f"{len(self.right)} right, {len(self.declined)} declined, {len(self.wrong)} wrong"
        lines = [f"{self.checker} {'conforms' if self else 'does not conform'}: {counts}"]
        if not self.right and not self.wrong:
            lines.append("A checker must decide at least one claim.")
        shown = None
        for case, problem in self.wrong.items():
            if case.tasks != shown:
                lines += ["", shown := case.tasks]
            lines += [" ".join(case.rule.split()), f"  {problem}"]
        return "\n".join(lines)


def conformance(checker: str, plugins: Iterable[object] = ()) -> Conformance:
    """Ask the checker of this name about claims whose verdicts are known.

    It may decline. It may not raise, give a wrong verdict, or give a run that does not replay.
    Each claim is asked again with too small a budget, under which it may give up but not guess.
    `plugins` are used beside the installed ones. Raises `InputError` if the checker cannot run.
    """
    loaded = Plugins(plugins)
    usual = dict(_marks(loaded, Settings(checker=checker)))
    starved = _marks(loaded, Settings(checker=checker, max_states=_TOO_FEW_STATES))
    for case, (mark, problem) in starved:
        if mark == "wrong" and usual[case][0] != "wrong":
            usual[case] = mark, f"with a budget of {_TOO_FEW_STATES} states, {problem}"
    return Conformance(
        checker,
        right=tuple(case for case, (mark, _) in usual.items() if mark == "right"),
        declined=tuple(case for case, (mark, _) in usual.items() if mark == "declined"),
        wrong={case: problem for case, (mark, problem) in usual.items() if mark == "wrong"},
    )


def _marks(plugins: Plugins, settings: Settings) -> Iterator[tuple[KnownVerdict, _Mark]]:
    known = (KnownVerdict(*each) for each in default_layout().known_verdicts())
    for _, cases in groupby(known, key=lambda case: case.tasks):
        yield from _marks_on_one_plan(list(cases), plugins, settings)


def _marks_on_one_plan(
    cases: Sequence[KnownVerdict], plugins: Plugins, settings: Settings
) -> Iterator[tuple[KnownVerdict, _Mark]]:
    checkers = Checkers(plugins, settings)
    if checkers.missing or not checkers.chosen:
        faults = [*plugins.findings(), *checkers.findings]
        causes = [each.message for each in faults if each.code == "plugin-failed"]
        message = "; ".join([f"the checker `{settings.checker}` cannot run", *causes])
        raise InputError(message, (faults and faults[-1].fix) or "Name a checker.")
    verifier = verifier_of(cases[0].tasks, *(case.rule for case in cases), plugins=plugins)
    claims = [claim for each in verifier.plan.requirements for claim in verifier.claims(each)]
    checkers.findings.clear()
    checkers.prepare(checkers.chosen, verifier.model, claims)
    for case, claim in zip(cases, claims, strict=True):
        outcome = checkers.ask(checkers.chosen, verifier.model, claim)
        if checkers.findings:
            yield case, ("wrong", checkers.findings[0].message)
            checkers.findings.clear()
        else:
            yield case, _mark(case, verifier.model, claim, outcome)


def _mark(case: KnownVerdict, model: Model, claim: Claim, outcome: Outcome | None) -> _Mark:
    if outcome is None or outcome.verdict == "unchecked":
        return "declined", ""
    if outcome.verdict == "holds" and outcome.evidence != "decided":
        return "declined", ""
    if outcome.verdict != case.verdict:
        return "wrong", f"it answered `{outcome.verdict}`, but the verdict is `{case.verdict}`"
    try:
        Replayer(model).replay(claim, outcome)
    except ReplayError as error:
        return "wrong", f"it answered `{outcome.verdict}`, but {error}"
    return "right", ""
