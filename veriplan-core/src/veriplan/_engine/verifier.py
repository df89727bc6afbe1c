"""The pipeline for one change."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

from veriplan._data.claim import Claim
from veriplan._data.finding import SEVERITIES, Finding, Rule, UnreadKind, input_finding
from veriplan._data.plan import Plan, Requirement
from veriplan._data.report import ChangeReport, ClaimResult, Link, RequirementResult
from veriplan._data.settings import Settings
from veriplan._data.source import Change, InputError, Location, UnplannedError
from veriplan._engine.checkers import Checkers
from veriplan._engine.evidence import LinkedTests, applicable
from veriplan._engine.judge import Judge, Withholder, refusal
from veriplan._engine.translator import Translator
from veriplan._plugins import PluginError, Plugins
from veriplan.layout import default_layout
from veriplan.model import Model
from veriplan.model._variables import change_settings
from veriplan.store import Cache, LocalCache
from veriplan.wording import nearest


class Verifier:
    """Checks one change. Each stage runs when its result is first needed, and only once.

    `tests` are the linked tests of the change's project. `neighbours` gives what the rest of
    the project says of a capability; with None, that is read from disk.
    """

    def __init__(
        self,
        change: Change,
        settings: Settings | None = None,
        plugins: Plugins | None = None,
        tests: LinkedTests | None = None,
        neighbours: Callable[[Change, str], Sequence[Change]] | None = None,
    ) -> None:
        self.settings = settings or Settings()
        self.change = change
        self._installed = plugins or Plugins()
        self._plugins = self._installed.without(self.settings.disable)
        self._tests = tests
        self._layout = default_layout(change.layout)
        self._neighbours = neighbours or self._layout.neighbours()
        self.cache: Cache = LocalCache(change.root if self.settings.cache else None)
        self._checkers = Checkers(self._plugins, self.settings, self.cache)
        self._results: dict[str, RequirementResult] = {}

    @cached_property
    def plan(self) -> Plan:
        change = self.change
        warnings: list[Finding] = []
        try:
            vocabulary = replace(self._installed.vocabulary, home=self.settings.file)
            _, warnings = vocabulary.read(change_settings(change), "change")
        except InputError as error:
            change = replace(change, errors=(*change.errors, error))
        try:
            hook, call = "veriplan_note_keys", self._plugins.call
            keys = (key for it in self._plugins.implementers(hook) for key in call(it, hook, str))
            arguments = {"change": change, "note_keys": frozenset(map(str.lower, keys))}
            if not (plans := self._plugins.first("veriplan_parse", Plan, **arguments)):
                raise _no_parser(change)
            plan = plans[0]
            return replace(plan, findings=(*plan.findings, *warnings)) if warnings else plan
        except InputError as error:
            fault = error
        except PluginError as error:
            fault = InputError(str(error), error.finding.fix or "")
        return Plan(replace(change, errors=(*change.errors, fault)))

    @cached_property
    def model(self) -> Model:
        return Model(self.plan)

    @cached_property
    def _checked(self) -> dict[str | None, list[Finding]]:
        """The findings of the parse and check stages, by requirement."""
        plan = self.plan
        found = [*self._plugins.findings(), *self.settings.findings, *plan.findings]
        found += self._layout.findings(plan, self.settings, self._neighbours)
        arguments = {
            "plan": plan,
            "model": self.model,
            "settings": self.settings,
            "claims": self._translator.claims,
            "trial": self._judge.trial,
            "neighbours": partial(self._neighbours, plan.change),
        }
        answers = list(self._plugins.gather("veriplan_check", Finding, found, **arguments))
        found += self._misspelt_codes({finding.code for _, finding in answers})
        known = {requirement.id for requirement in plan.requirements}
        grouped: defaultdict[str | None, list[Finding]] = defaultdict(list)
        for finding in (*found, *(finding for _, finding in answers)):
            owner = finding.requirement if finding.requirement in known else None
            grouped[owner].append(finding)
        return grouped

    def _misspelt_codes(self, given: set[str]) -> list[Finding]:
        """A code like no known one is no slip: others on the project may have its plugin."""
        found: list[Finding] = []
        codes = [code for code in self.settings.severity if code not in given]
        rules = self._plugins.rules(found) if codes else {}
        for code in codes:
            if code not in rules and (meant := nearest(code, rules, cutoff=0.85)):
                message = f"`severity` in {self.settings.file} names the unknown code `{code}`"
                fix = f"Did you mean `{meant}`? `veriplan explain` lists the codes."
                place = self.settings.places.get(code)
                found.append(Finding("misspelt-code", "blocker", message, place, fix))
        return found

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The findings that belong to no requirement."""
        modelled = self.settings.stage == "model-check"
        found = [*self._checked[None], *(self._checkers.findings if modelled else ())]
        found += self._tests.findings(self.change) if self._tests else ()
        kept = [finding for finding in found if not finding.lifted_by_link]
        if len(kept) < len(found) and any(map(self.links, self.plan.requirements)):
            found = kept
        return _sorted(_rated(found, self.settings))

    def unread(self, *kinds: UnreadKind) -> list[Finding]:
        """List the text of these kinds, or of any, that was not read, whatever the settings hide.

        A file that could not be read, or a plugin that failed, may hide text of every kind.
        """
        errors = self.plan.change.errors
        lost = [input_finding(each) for each in errors if not isinstance(each, UnplannedError)]
        found = [each for group in self._checked.values() for each in group]
        if not kinds or "claim" in kinds:
            translate = self._translator.translate
            found += (each for item in self.plan.requirements for each in translate(item).findings)
        lost += (each for each in found if each.code == "plugin-failed")
        wanted = (it for it in found if it.unread and (not kinds or it.unread.kind in kinds))
        return list(dict.fromkeys((*lost, *_sorted(wanted))))

    def require(self, *kinds: UnreadKind) -> None:
        """Raise `InputError` if text of these kinds, or of any, was not read."""
        if found := self.unread(*kinds):
            raise refusal(found)

    @property
    def status(self) -> str:
        """Say how far the check has come. Another thread may ask."""
        if "plan" not in vars(self):
            return f"{self.change.name}: reading"
        done, total = len(self._results), len(self.plan.requirements)
        return f"{self.change.name}: {done:,} of {total:,} requirements"

    def links(self, requirement: Requirement) -> tuple[Link, ...]:
        links = self._tests.of(self.change, requirement) if self._tests else ()
        return applicable(requirement, links) if links else ()

    def claims(self, requirement: Requirement) -> tuple[Claim, ...]:
        return self._translator.translate(requirement).claims

    def result(
        self, requirement: Requirement, links: tuple[Link, ...] | None = None
    ) -> RequirementResult:
        """Decide one requirement and no more, with its linked tests or else with these `links`."""
        if requirement.id not in self._results:
            self._results[requirement.id] = self._decide(requirement)
        result = self._results[requirement.id]
        links = self.links(requirement) if links is None else links
        if not (links and self._tests):
            return result
        result = self._tests.tracer.judge(result, links)
        return replace(result, findings=_sorted(_rated(result.findings, self.settings)))

    def report(self, findings: Iterable[Finding] = ()) -> ChangeReport:
        """Decide everything. `findings` from outside the change are reported with its own."""
        modelled = self.settings.stage == "model-check"
        if modelled:
            self._judge.prepare(self._all_claims())
        results = tuple(map(self.result, self.plan.requirements))
        findings = [*findings, *self._checklist[1], *(self._review(results) if modelled else ())]
        owned = (each for item in results for each in item.findings)
        findings = _sorted([*_rated(findings, self.settings), *self.findings, *owned])
        return ChangeReport(
            model=self.model,
            settings=self.settings,
            checker=self._checkers.chosen,
            requirements=results,
            findings=findings,
            checks=self._checks_passed(findings),
            checker_missing=modelled and self._checkers.missing,
        )

    @cached_property
    def _checklist(self) -> tuple[set[int], list[Finding]]:
        """The numbers of the checks that apply and are not turned off, and any plugin's faults."""
        faults: list[Finding] = []
        arguments = {"plan": self.plan, "settings": self.settings}
        rules = [
            it for _, it in self._plugins.gather("veriplan_checklist", Rule, faults, **arguments)
        ]
        chosen = self.settings.severity
        return {it.check for it in rules if it.check and chosen.get(it.code) != "off"}, faults

    def _checks_passed(self, findings: Iterable[Finding]) -> tuple[bool, ...]:
        failed = {each.rule.check for each in findings if each.rule}
        return tuple(check not in failed for check in sorted(self._checklist[0]))

    def _review(self, results: tuple[RequirementResult, ...]) -> list[Finding]:
        faults: list[Finding] = []
        arguments = {"model": self.model, "settings": self.settings, "cache": self.cache}
        answers = self._plugins.gather(
            "veriplan_review", Finding, faults, results=results, **arguments
        )
        return [finding for _, finding in answers] + faults

    def _all_claims(self) -> list[Claim]:
        return [claim for each in self.plan.requirements for claim in self.claims(each)]

    @cached_property
    def _translator(self) -> Translator:
        return Translator(self.model, self._plugins, partial(self._neighbours, self.plan.change))

    @cached_property
    def _judge(self) -> Judge:
        return Judge(
            self.model,
            self._plugins,
            self._checkers,
            self._all_claims,
            compare=self.settings.compare,
        )

    @cached_property
    def _withholder(self) -> Withholder:
        found = [each for group in self._checked.values() for each in group if each.unread]
        return Withholder(self.model, found)

    def _decide(self, requirement: Requirement) -> RequirementResult:
        translation, stage = self._translator.translate(requirement), self.settings.stage
        found = list(translation.findings if stage != "convertibility" else ())
        results = []
        if stage == "model-check":
            self._judge.prepare(translation.claims)
        for claim in translation.claims:
            if stage != "model-check" and claim.category != "behavioural":
                reason = claim.problem or f"the check stopped after {stage}"
                results.append(ClaimResult(claim, "unchecked", "heuristic", reason))
            else:
                results.append(self._withholder.withheld(claim) or self._judge.result(claim))
                found += self._judge.remarks(results[-1])
        owned = [finding.changed(requirement=requirement.id) for finding in found]
        findings = _sorted(_rated([*self._checked.get(requirement.id, ()), *owned], self.settings))
        return RequirementResult(requirement, translation.grounding, tuple(results), findings)


def _no_parser(change: Change) -> InputError:
    if not change.file:
        return InputError("no installed plugin reads this plan", "Install veriplan-plans.")
    return InputError(
        "no installed plugin reads this file as a plan",
        "Give a change's name or folder, or install a plugin for this format.",
        Location(change.file.path),
    )


def _rated(findings: Iterable[Finding], settings: Settings) -> Iterator[Finding]:
    """Give findings the severity that the project chose for their code, or else the profile's."""
    for finding in findings:
        severity = None if finding.hides_a_claim else settings.severity.get(finding.code)
        if not severity and settings.profile != "strict" and (rule := finding.rule):
            severity = rule.lax if settings.profile == "lax" else rule.moderate
        if severity != "off" or finding.verdict:
            yield finding.changed(severity=severity) if severity and severity != "off" else finding


def _sorted(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    def key(finding: Finding) -> tuple[int, str, int, int]:
        place = finding.location or Location("")
        return SEVERITIES.index(finding.severity), place.file, place.line, place.column

    return tuple(sorted(dict.fromkeys(findings), key=key))
