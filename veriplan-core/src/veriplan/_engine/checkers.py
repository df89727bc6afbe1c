"""Choosing the model checker that answers for a claim, and caching a slow one's outcomes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from time import process_time
from weakref import WeakKeyDictionary

from veriplan._data.claim import Checker, Claim, Outcome, Step
from veriplan._data.finding import Finding
from veriplan._data.settings import Settings
from veriplan._data.source import InputError
from veriplan._plugins import PluginError, Plugins
from veriplan.model import Model
from veriplan.model._meter import OUT_OF_MEMORY, last_doubt
from veriplan.store import Cache, digest
from veriplan.wording import listing

_HOOK = "veriplan_model_check"

Answer = tuple[Outcome, str | None]
"""An outcome, and the checker that gave it."""


class Checkers:
    """The installed checkers, and the order in which to ask them."""

    def __init__(self, plugins: Plugins, settings: Settings, cache: Cache | None = None) -> None:
        self.findings: list[Finding] = []
        self._plugins = plugins
        self._settings = settings
        declared = list(plugins.gather("veriplan_checker", Checker, self.findings))
        self._remembered = {
            each.name.lower(): Remembered(cache, each.name, each.versions)
            for _, each in declared
            if each.versions and cache and not settings.compare
        }
        able = plugins.implementers(_HOOK)
        self._specialists = [plugin for plugin in able if plugin not in dict(declared)]
        ranked = sorted(declared, key=lambda item: (not item[1].default, item[1].name))
        self._owners: dict[str, str] = {}
        for plugin, each in ranked:
            self._admit(plugin, each)
        self.default = next((each.name for _, each in ranked if each.default), None)
        self.default = self.default if self.default in self._owners else None
        self.chosen = self.default or next(iter(self._owners), None)
        self._standby = [it.name for _, it in ranked if it.takes_over and it.name in self._owners]
        self.missing = False
        if settings.checker:
            self._choose(settings.checker, [each for _, each in ranked])
        if settings.compare and len(self._owners) < 2:
            self.missing = True
            message = (
                f"--compare needs two checkers, and can run only {listing(self.names) or 'none'}"
            )
            fixes = [each.missing for _, each in ranked if each.missing]
            fix = "\n".join(fixes) or "Install a plugin with another checker."
            self.findings.append(Finding("checker-missing", "warning", message, fix=fix))

    @property
    def names(self) -> list[str]:
        """Those that can run here, the default first."""
        return list(self._owners)

    def _admit(self, plugin: str, checker: Checker) -> None:
        problem = None
        if plugin not in self._plugins.implementers(_HOOK):
            problem = f"names the checker `{checker.name}`, but has no {_HOOK}"
        elif owner := self._owners.get(checker.name):
            problem = f"names the checker `{checker.name}`, and so does the plugin `{owner}`"
        elif not checker.missing:
            self._owners[checker.name] = plugin
        if problem:
            self.findings.append(PluginError(plugin, problem).finding)

    def _choose(self, name: str, declared: list[Checker]) -> None:
        def among(names: Iterable[str]) -> str | None:
            return next((each for each in names if each.casefold() == name.casefold()), None)

        wanted = next((each for each in declared if among((each.name, *each.aliases))), None)
        if wanted and wanted.name in self._owners:
            self.chosen = wanted.name
            return
        if not wanted and (plugin := among(self._specialists)):
            self._specialists.remove(plugin)
            self.chosen = self._owners[plugin] = plugin
            return
        self.missing = True
        instead = f", so these results are from {self.chosen}" if self.chosen else ""
        state = "is not installed"
        fix = f"Install the plugin that has it, or choose {listing(self.names, 'or') or 'none'}."
        if among(info.name for info in self._plugins.infos if info.disabled):
            state, fix = "is turned off", "Take it out of `disable` in veriplan.yaml."
        self.findings.append(
            Finding(
                code="checker-missing",
                severity="warning",
                message=f"the checker `{name}` {state}{instead}",
                fix=(wanted and wanted.missing) or fix,
            )
        )

    def decide(self, model: Model, claim: Claim, *, quickly: bool = False) -> Answer:
        """Ask the chosen checker, then the default one if it declines.

        If none was named, others take over or try after it. `quickly` starts with the default.
        """
        chosen = (quickly and self.default) or self.chosen
        for plugin in self._specialists:
            if outcome := self._call(plugin, chosen or "", model, claim):
                return outcome, plugin
        named = self._settings.checker
        for name in dict.fromkeys(filter(None, (chosen, self.default))):
            alone = named and name == self.chosen
            others = [*self._standby, name, *(() if quickly or named else self.names)]
            hand_over = not alone and name == self.default and bool(self._standby)
            if outcome := self.ask(name, model, claim, hand_over):
                if outcome.verdict == "unchecked" and not alone:
                    queue = [each for each in others if hand_over or each != name]
                    return self._rescue(outcome, name, queue, model, claim)
                return outcome, name
        reason = "no installed checker decides it" if chosen else "no model checker is installed"
        if claim.category == "fixed-time":
            reason = "no installed plugin decides deadlines (WITHIN)"
        return Outcome("unchecked", reason, doubt="no-checker"), None

    def _rescue(
        self, outcome: Outcome, name: str, queue: list[str], model: Model, claim: Claim
    ) -> Answer:
        """Ask each in turn. The first checker is among them if it only handed over."""
        also = ""
        for other in dict.fromkeys(queue):
            if second := self.ask(other, model, claim):
                if second.verdict != "unchecked":
                    return second, other
                outcome = second if other == name else outcome
                also += f" ({other} gave up too)" * (other != name)
        return replace(outcome, reason=f"{outcome.reason}{also}"), name

    def ask(self, checker: str, model: Model, claim: Claim, brief: bool = False) -> Outcome | None:
        """Ask one checker; None if it declines. With `brief`, it is to hand over what is slow."""
        kept = self._remembered.get(checker.lower())
        if kept and (outcome := kept.get(model, claim)):
            return outcome
        outcome = self._call(self._owners[checker], checker, model, claim, brief)
        if kept and outcome:
            kept.put(model, claim, outcome)
        return outcome

    def prepare(self, checker: str, model: Model, claims: Sequence[Claim]) -> None:
        """Tell a checker what it is about to be asked."""
        plugin, hook = self._owners[checker], "veriplan_prepare"
        if kept := self._remembered.get(checker.lower()):
            claims = [claim for claim in claims if not kept.get(model, claim)]
        if claims and plugin in self._plugins.implementers(hook):
            self._guarded(plugin, hook, False, model=model, claims=claims)

    def _call(
        self, plugin: str, checker: str, model: Model, claim: Claim, brief: bool = False
    ) -> Outcome | None:
        last_doubt.set(None)
        deadline = process_time() + self._settings.budget.seconds
        outcome = self._guarded(plugin, _HOOK, brief, model=model, claim=claim, checker=checker)
        if outcome and outcome.verdict == "unchecked" and not outcome.doubt:
            late = process_time() > deadline
            return replace(outcome, doubt="over-budget" if late else last_doubt.get())
        return outcome

    def _guarded(self, plugin: str, hook: str, brief: bool, **arguments: object) -> Outcome | None:
        budget = replace(self._settings.budget, hand_over=brief)
        if plugin not in self._specialists:  # Checkers that are compared must not lean on another.
            rivals = (each for each in self._owners.values() if each != plugin)
            budget = replace(budget, without=(*budget.without, *rivals))
        try:
            answers = self._plugins.call(plugin, hook, Outcome, budget=budget, **arguments)
        except PluginError as error:
            if isinstance(error.__cause__, MemoryError):
                return Outcome("unchecked", OUT_OF_MEMORY, doubt="over-budget")
            if error.finding not in self.findings:
                self.findings.append(error.finding)
            return Outcome("unchecked", str(error), doubt="undecidable")
        except InputError as error:
            return Outcome("unchecked", error.message, doubt="undecidable")
        return answers[0] if answers else None


_digests: WeakKeyDictionary[Model, str] = WeakKeyDictionary()


class Remembered:
    """What one checker decided before. A run from here is replayed like any other."""

    def __init__(self, store: Cache, checker: str, versions: Callable[[], str]) -> None:
        self._store = store
        self._checker = checker
        self._versions = cache(versions)

    def _key(self, model: Model, claim: Claim) -> tuple[str, ...]:
        if model not in _digests:
            _digests[model] = _digest(model)
        return self._checker, self._versions(), _digests[model], repr(claim.formula)

    def get(self, model: Model, claim: Claim) -> Outcome | None:
        entry = self._store.get(*self._key(model, claim)) if claim.formula else None
        if entry is None:
            return None
        steps = None if entry["steps"] is None else tuple(Step(*each) for each in entry["steps"])
        return Outcome(entry["verdict"], entry["reason"], steps, frozenset(entry["failures"]))

    def put(self, model: Model, claim: Claim, outcome: Outcome) -> None:
        """Keep a decision. Giving up is never kept, for the next try may have more time."""
        if claim.formula and outcome.verdict != "unchecked" and outcome.evidence == "decided":
            entry = {
                "verdict": outcome.verdict,
                "reason": outcome.reason,
                "steps": outcome.steps,
                "failures": sorted(outcome.failures),
            }
            self._store.put(entry, *self._key(model, claim))


def _digest(model: Model) -> str:
    """Hash all that runs depend on. Ticks and wording are left out, as they change no verdict."""
    plan = model.plan
    return digest(
        model.waits,
        [[(it.tasks, sorted(it.statuses), it.wanted) for it in guard] for guard in model.guards],
        [
            (task.id, len(task.subtasks), [*map(str, task.markers + task.notes)])
            for task in plan.tasks
        ],
        [(phase.id, phase.within, len(phase.tasks)) for phase in plan.phases],
        [each.text for each in plan.change.others if not each.path.endswith(".md")],
    )
