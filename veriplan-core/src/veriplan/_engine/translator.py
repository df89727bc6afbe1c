"""From a requirement's statements to claims, through the ground and translate hooks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from veriplan._data.claim import Claim, Grounding
from veriplan._data.finding import Finding, input_finding
from veriplan._data.plan import Requirement, Statement
from veriplan._data.report import Grounded
from veriplan._data.source import InputError
from veriplan._plugins import PluginError, Plugins
from veriplan.logic import Compare, contains
from veriplan.model import Model


@dataclass(frozen=True, slots=True)
class Translation:
    grounding: Grounded
    claims: tuple[Claim, ...]
    findings: tuple[Finding, ...]


class Translator:
    """Translates the requirements of one plan, each at most once."""

    def __init__(self, model: Model, plugins: Plugins, neighbours: Callable[[str], object]) -> None:
        self._context = {"plan": model.plan, "neighbours": neighbours}
        self._owners = {id(it): each for each in model.plan.requirements for it in each.statements}
        self._model = model
        self._plugins = plugins
        self._done: dict[str, Translation] = {}
        # By identity, since a statement is slow to hash. Holding it keeps its id in use.
        self._statements: dict[int, tuple[Statement, Grounding, list[Claim], list[Finding]]] = {}

    def translate(self, requirement: Requirement) -> Translation:
        if requirement.id not in self._done:
            self._done[requirement.id] = self._requirement(requirement)
        return self._done[requirement.id]

    def claims(self, statement: Statement) -> Sequence[Claim]:
        """Give a statement's final claims. There is at least one."""
        return self._once(statement)[1]

    def _once(self, statement: Statement) -> tuple[Grounding, list[Claim], list[Finding]]:
        if id(statement) not in self._statements:
            self._statements[id(statement)] = statement, *self._statement(statement)
        return self._statements[id(statement)][1:]

    def _requirement(self, requirement: Requirement) -> Translation:
        claims: list[Claim] = []
        findings: list[Finding] = []
        grounded = []
        only_binding = requirement.binding
        for statement in requirement.statements:
            grounding, made, faults = self._once(statement)
            claims += made
            findings += (*grounding.findings, *faults)
            if statement.binding or not only_binding:
                grounded.append(_is_grounded(statement, grounding, made))
        return Translation(_level(grounded), tuple(claims), tuple(findings))

    def _statement(self, statement: Statement) -> tuple[Grounding, list[Claim], list[Finding]]:
        """A plugin's fault leaves a claim behind that cannot pass."""
        first, model, grounding = self._plugins.first, self._model, Grounding({})
        try:
            said = {"statement": statement, "requirement": self._owners.get(id(statement))}
            found = first("veriplan_ground", Grounding, **said, **self._context)
            grounding = found[0] if found else grounding
            arguments = {"model": model, "statement": statement, "grounding": grounding}
            if claims := first("veriplan_translate", Claim, **arguments):
                return grounding, claims, []
            message, fix = "no installed plugin reads this sentence", "Install veriplan-plans."
            fault = input_finding(InputError(message, fix, statement.location))
        except PluginError as error:
            fault = error.finding
        except InputError as error:
            fault = input_finding(error)
        text, location, binding = statement.text, statement.location, statement.binding
        claim = Claim(text, location, "unreadable", "", binding, problem=fault.message)
        return grounding, [claim], [fault]


def _is_grounded(statement: Statement, grounding: Grounding, claims: Sequence[Claim]) -> bool:
    """Whether it names tasks or variables, all of which exist."""
    if not all(ref in grounding.names for ref in statement.mentions):
        return False
    return bool(grounding.names) or any(
        claim.formula and (claim.tasks or contains(claim.formula, Compare)) for claim in claims
    )


def _level(grounded: list[bool]) -> Grounded:
    if not any(grounded):
        return "NotGrounded"
    return "FullyGrounded" if all(grounded) else "PartiallyGrounded"
