"""From a claim to its verdict, with the evidence.

The rule for text that was not read: nothing that may rest on it passes.

| Unread            | What may rest on it            | Effect                         |
| ----------------- | ------------------------------ | ------------------------------ |
| `claim`           | any statement that all is well | a blocker, whatever settings   |
| `task` or `order` | the claims that can see it     | they are `unchecked`           |
| any kind          | a command that `rests_on` it   | it exits 2 before it does more |
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from time import perf_counter
from typing import Any

from veriplan._data.claim import Claim, Fix, Fixer, Outcome
from veriplan._data.finding import Finding, Unread
from veriplan._data.report import ClaimResult, Opinion
from veriplan._data.source import InputError
from veriplan._engine.checkers import Answer, Checkers
from veriplan._engine.replay import Replayer, ReplayError
from veriplan._plugins import PluginError, Plugins
from veriplan.logic import Compare, Next, contains, names_in
from veriplan.model import Model
from veriplan.model._expand import variable_tasks
from veriplan.wording import counted, labels, listing

NEEDS_TEST = "it is about the software, so only a test can decide it"


class Judge:
    """Decides the claims of one plan, each at most once."""

    def __init__(
        self,
        model: Model,
        plugins: Plugins,
        checkers: Checkers,
        claims: Callable[[], Sequence[Claim]],
        *,
        compare: bool,
    ) -> None:
        self._model = model
        self._checkers = checkers
        self._compared = checkers.names if compare else []
        self._overheads: dict[str, float] = {}
        self._answers: dict[int, tuple[Claim, Answer]] = {}
        self._prepared: set[int] = set()
        self._replayer = Replayer(model)
        self._plugins, self._claims = plugins, claims

    @cached_property
    def _fixer(self) -> tuple[str, Fixer]:
        arguments = {"model": self._model, "claims": self._claims, "holds": self._holds}
        fixers = self._plugins.gather("veriplan_fixer", Fixer, self._checkers.findings, **arguments)
        return next(fixers, ("", Fixer()))

    def trial(self, edits: Sequence[Any]) -> Model | None:
        return self._fixer[1].trial(edits)

    def _explained(self, result: ClaimResult) -> ClaimResult:
        """Add the story, the cause and, once read, the fix. A fault here changes no verdict."""
        (plugin, fixer), claim, trace = self._fixer, result.claim, result.trace

        def fault(error: Exception) -> PluginError:
            return PluginError(plugin, f"raised {type(error).__name__}: {error} in its fixer")

        def fix() -> Fix | None:
            try:
                return fixer.fix(claim, trace)
            except Exception as error:  # noqa: BLE001
                return Fix(f"none was found, as {fault(error)}", claim.location)

        try:
            reason, cause = result.reason or fixer.story(claim, trace), fixer.cause(claim, trace)
        except Exception as error:  # noqa: BLE001
            self._checkers.findings.append(fault(error).finding)
            reason, cause = result.reason or Fixer().story(claim, trace), None
        return replace(result, reason=reason, cause=cause, fix=fix)

    def prepare(self, claims: Iterable[Claim]) -> None:
        """Let the checkers hear of claims together, before they are asked about each."""
        fresh = [each for each in claims if id(each) not in self._prepared and self._fit(each)]
        self._prepared.update(map(id, fresh))
        chosen = [self._checkers.chosen] if self._checkers.chosen else []
        for checker in (self._compared or chosen) if fresh else ():
            started = perf_counter()
            self._checkers.prepare(checker, self._model, fresh)
            self._overheads[checker] = (perf_counter() - started) / len(fresh)

    def _fit(self, claim: Claim) -> bool:
        return bool(claim.formula) and not claim.problem and not obstacle(self._model, claim)

    def result(self, claim: Claim) -> ClaimResult:
        if claim.category == "behavioural" and not claim.problem:
            return ClaimResult(claim, "needs-test", "heuristic", NEEDS_TEST)
        if self._compared and self._fit(claim):
            result = self._comparison(claim)
        else:
            result = self._confirmed(claim, *self._answer(claim))
        if result.verdict != "violated":
            return result
        result = self._explained(result)
        if doubt := claim.form and claim.form.doubt:
            reason, advice = doubt.reason, f"{doubt.fix} Under the second, {result.reason}."
        elif claim.proviso:
            reason = f"it may be meant only when {claim.proviso}, and does not hold without that"
            advice = (
                f"On one run, {result.reason}. If that is wrong, move the "
                "sentence to the requirement's body, and `check` will offer a fix. If it depends "
                "on a task, write `IF T1.1 fails THEN ...`. If it is only text, use a code span."
            )
        else:
            return result
        message, unread = f"cannot read this: {reason}", Unread("claim") if claim.binding else None
        found = Finding(
            "unreadable-sentence", "warning", message, claim.location, advice, unread=unread
        )
        return ClaimResult(claim, "unchecked", "heuristic", reason, rests_on=found)

    def _confirmed(self, claim: Claim, outcome: Outcome, checker: str | None) -> ClaimResult:
        """Take a checker's word only as far as its evidence goes."""
        doubt = outcome.reason or "it gave up"
        if outcome.verdict == "holds" and outcome.evidence != "decided":
            doubt = f"{checker} has only {outcome.evidence} evidence, which cannot cover every run"
        elif outcome.verdict != "unchecked":
            try:
                trace, abridged = self._replayer.replay(claim, outcome)
            except ReplayError as error:
                doubt = f"{checker} answered `{outcome.verdict}`, but {error}"
            else:
                verdict, evidence, reason = outcome.verdict, outcome.evidence, outcome.reason
                return ClaimResult(claim, verdict, evidence, reason, checker, trace, abridged)
        return ClaimResult(claim, "unchecked", "heuristic", doubt, checker, doubt=outcome.doubt)

    def _comparison(self, claim: Claim) -> ClaimResult:
        """Ask every checker. The chosen one's answer stands, unless another contradicts it."""
        opinions, results = [], []
        for checker in self._compared:
            started = perf_counter()
            outcome = self._checkers.ask(checker, self._model, claim)
            seconds = perf_counter() - started + self._overheads.get(checker, 0)
            opinions.append(Opinion(checker, outcome.verdict if outcome else None, seconds))
            if outcome:
                results.append(self._confirmed(claim, outcome, checker))
        results.sort(
            key=lambda each: (each.verdict == "unchecked", each.checker != self._checkers.chosen)
        )
        result = results[0] if results else self._confirmed(claim, *self._answer(claim))
        if (dispute := _dispute(opinions)) and not (result.verdict == "violated" and result.trace):
            result = ClaimResult(claim, "unchecked", "heuristic", dispute, result.checker)
        return replace(result, opinions=tuple(opinions))

    def remarks(self, result: ClaimResult) -> Iterator[Finding]:
        claim = result.claim
        if dispute := _dispute(result.opinions):
            advice = "One of them has a bug. Please report it, with this plan."
            yield Finding("checkers-disagree", "blocker", dispute, claim.location, advice)
        if result.rests_on and result.rests_on.code == "unreadable-sentence":
            yield result.rests_on
        if result.verdict == "violated" and not claim.binding:
            message = f"this SHOULD is not kept: {result.reason}"
            yield Finding(
                "violated-should",
                "warning",
                message,
                claim.location,
                fix=lambda: result.fix.text if result.fix else None,
            )
        if result.verdict == "holds" and claim.condition:
            probe = replace(claim, formula=claim.condition, form=None, condition=None)
            if self._checkers.decide(self._model, probe, quickly=True)[0].verdict == "violated":
                names = names_in(claim.condition)
                yield Finding(
                    code="vacuous-claim",
                    severity="warning",
                    message="this holds only because its condition can never happen",
                    location=claim.location,
                    fix=f"Check the notes on {labels(names) if names else 'its setters'}.",
                )

    def _answer(self, claim: Claim) -> Answer:
        if id(claim) not in self._answers:
            self._answers[id(claim)] = claim, self._ask(self._model, claim, quickly=False)
        return self._answers[id(claim)][1]

    def _ask(self, model: Model, claim: Claim, *, quickly: bool) -> Answer:
        if problem := claim.problem or obstacle(model, claim):
            return Outcome("unchecked", problem), None
        return self._checkers.decide(model, claim, quickly=quickly)

    def _holds(self, model: Model, claim: Claim) -> bool:
        if claim.category == "behavioural":
            return False
        answer = (
            self._answer(claim) if model is self._model else self._ask(model, claim, quickly=True)
        )
        return answer[0].verdict == "holds"


def _dispute(opinions: Sequence[Opinion]) -> str | None:
    decided = [each for each in opinions if each.verdict in ("holds", "violated")]
    if len({each.verdict for each in decided}) < 2:
        return None
    return (
        f"the checkers disagree: {listing([f'{it.checker} says {it.verdict}' for it in decided])}"
    )


def obstacle(model: Model, claim: Claim) -> str | None:
    """Say why the model cannot be trusted with a claim, if it cannot."""
    for task in tasks_seen(model, claim) if model.doubtful else ():
        if task in model.doubtful:
            label = model.plan.tasks[task].label
            return f"{label} is held up by a cycle or a broken note, so its order is unknown"
    return None


def tasks_seen(model: Model, claim: Claim) -> Iterable[int]:
    """List the tasks whose steps a claim looks at. `X` counts the steps of all."""
    if claim.formula and contains(claim.formula, Next):
        return model.leaves
    return (*model.plan.directory.all_members(claim.tasks), *variable_tasks(model, claim.formula))


class Withholder:
    """Keeps a verdict from each claim that unread text could change."""

    def __init__(self, model: Model, findings: Sequence[Finding]) -> None:
        self._model = model
        self._behind = model.behind(findings)
        # A `sets` note that was not read hides a setter, which no claim is then known to see.
        setters = (it for it in findings if it.unread and it.unread.meant("sets"))
        self._setter = next(setters, None)

    def withheld(self, claim: Claim) -> ClaimResult | None:
        if claim.problem or claim.category == "behavioural" or not (self._behind or self._setter):
            return None
        cause = next(filter(None, map(self._behind.get, tasks_seen(self._model, claim))), None)
        if not cause and claim.formula and contains(claim.formula, Compare):
            cause = self._setter
        if not cause:
            return None
        reason = f"it may rest on text that was not read, at {cause.location}: {cause.message}"
        return ClaimResult(claim, "unchecked", "heuristic", reason, rests_on=cause)


def refusal(findings: Sequence[Finding]) -> InputError:
    """Name the first piece of unread text, and count the rest."""
    first, fix = findings[0], findings[0].fix or ""
    if more := len(findings) - 1:
        fix += f"\n`veriplan check` shows {counted(more, 'more place')} that went unread."
    return InputError(first.message, fix, first.location)
