"""A report as JSON values. `report.schema.json` describes them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from veriplan._data.claim import Step
from veriplan._data.finding import Finding
from veriplan._data.report import ChangeReport, ClaimResult, Link, Report, RequirementResult
from veriplan._data.source import Location
from veriplan.logic import show
from veriplan.model import Model
from veriplan.reporting import assumptions, unverified
from veriplan.wording import project_names

SCHEMA_VERSION = 1

_Object = dict[str, Any]
_WHY_NOT = {True: "Convertibility check failed", False: "A claim was not decided"}


def as_data(report: Report, *, verbose: bool = False) -> _Object:
    if len(report.changes) == 1:
        (only,) = report.changes
        return _change(only) | ({"convertibility_report": _convertibility(only)} if verbose else {})
    invalid = [change.name for change in report.changes if change.exit_code]
    names = project_names(each.plan.change.root for each in report.changes)
    changes = [
        _change(each) | ({"project": name} if (name := names.get(each.plan.change.root)) else {})
        for each in report.changes
    ]
    return {
        "schema_version": SCHEMA_VERSION,
        "changes": changes,
        "all_valid": not invalid,
        "invalid_changes": invalid,
    }


def _change(change: ChangeReport) -> _Object:
    model = change.model
    return {
        "schema_version": SCHEMA_VERSION,
        "plan_name": change.name,
        "name": change.name,
        "folder": change.plan.change.folder,
        "phase": change.settings.stage,
        "profile": change.settings.profile,
        "convertible": not change.blocked,
        "valid": change.valid,
        "exit_code": change.exit_code,
        "backend": change.checker,
        "total_constraints": len(change.constraints),
        "satisfied_constraints": change.count("holds"),
        "violations": [
            _violation(model, item, result)
            for item in change.requirements
            for result in item.claims
            if result.verdict == "violated" and result.claim.binding
        ]
        + [_broken_note(model, each) for each in change.findings if each.verdict == "violated"],
        "tasks": [_task(model, position) for position in range(len(model.plan.tasks))],
        "requirements": [_requirement(model, item) for item in change.requirements],
        "findings": [
            {**_finding(each), "trace": _trace(model, each.trace)} if each.trace else _finding(each)
            for each in change.findings
        ],
        "assumptions": assumptions(change),
        "unverified": unverified(change),
        **({"marked_behavioural": change.marked} if change.marked else {}),
        **({"skip_reason": _WHY_NOT[change.blocked]} if change.exit_code == 2 else {}),
        **({} if change.baselined is None else {"baselined": change.baselined}),
        **({"comparison": _comparison(change)} if change.settings.compare else {}),
    }


def _convertibility(change: ChangeReport) -> _Object:
    """Give the findings again, in the shape that the Rust tool's users read."""
    lists: dict[str, list[_Object]] = {"blockers": [], "warnings": [], "info": []}
    for it in change.findings:
        entry = {"severity": it.severity, "check": it.code, "element": it.requirement or "Plan"}
        lists[it.severity if it.severity == "info" else f"{it.severity}s"].append(
            entry | {"location": str(it.location or ""), "detail": it.message, "fix": it.fix}
        )
    status = "ConvertibleWithWarnings" if lists["warnings"] else "Convertible"
    fixes = [each["fix"] for each in lists["blockers"] if each["fix"]]
    return {
        "status": "Blocking" if change.blocked else status,
        **lists,
        "rephrase_directives": fixes,
    }


def _comparison(change: ChangeReport) -> list[_Object]:
    return [
        {
            "requirement": item.id,
            "formula": result.claim.formula and show(result.claim.formula),
            "verdicts": {each.checker: each.verdict for each in result.opinions if each.verdict},
            "declined": [each.checker for each in result.opinions if not each.verdict],
            "seconds": {each.checker: round(each.seconds, 6) for each in result.opinions},
        }
        for item in change.requirements
        for result in item.claims
        if result.opinions
    ]


def _place(location: Location | None) -> _Object:
    return {"file": location and location.file, "line": location and location.line}


def _task(model: Model, position: int) -> _Object:
    task, phase = model.plan.tasks[position], model.plan.directory.phase(position)
    return {
        "id": task.id,
        "text": task.text,
        "phase": phase.heading,
        "phase_id": phase.id,
        "checked": task.checked,
        **_place(task.location),
        "waits_for": list(model.waits_for[position]),
        "subtasks": [each.id for each in task.subtasks],
    }


def _violation(model: Model, item: RequirementResult, result: ClaimResult) -> _Object:
    claim = result.claim
    named = [at for name in claim.tasks for at in model.members(name)]
    phases = dict.fromkeys(model.plan.directory.phase(at).heading for at in named)
    return {
        "constraint_id": item.id,
        "requirement_statement": claim.text,
        "ltl": show(claim.formula) if claim.formula else "",
        "category": claim.category,
        "suggested_fix": result.fix.text if result.fix else "",
        "state": result.reason or "",
        "plan": model.plan.name,
        "req_source": str(claim.location),
        **({"task_source": str(model.plan.tasks[named[0]].location)} if named else {}),
        **({"phase_context": ", ".join(phases)} if named else {}),
    }


def _broken_note(model: Model, finding: Finding) -> _Object:
    return {
        "constraint_id": f"{finding.code}::{finding.location}",
        "requirement_statement": finding.message,
        "ltl": "",
        "category": "conditional",
        "suggested_fix": finding.fix or "",
        "state": finding.message,
        "plan": model.plan.name,
    }


def _trace(model: Model, steps: Sequence[Step]) -> list[_Object]:
    """A line alone is enough, unless the plan has several task files."""
    tasks, several = model.plan.tasks, model.plan.change.more_tasks
    return [
        {"task": tasks[at].id, "status": status, "line": tasks[at].location.line}
        | ({"file": tasks[at].location.file} if several else {})
        for at, status in steps
    ]


def _requirement(model: Model, item: RequirementResult) -> _Object:
    return {
        "id": item.id,
        "title": item.title,
        **_place(item.requirement.location),
        "grounding": item.grounding,
        "verdict": item.verdict,
        "claims": [_claim(model, result) for result in item.claims],
        "tests": list(map(link_data, item.tests)),
    }


def link_data(link: Link) -> _Object:
    """Give a linked test as the JSON reports do."""
    why = {"reason": link.reason or link.predates or None, "smoke": link.smoke or None}
    fate = {"outcome": link.outcome, "checked": link.checked}
    return {"name": link.test, "scenario": link.scenario, **fate, **why}


def _claim(model: Model, result: ClaimResult) -> _Object:
    claim, cause, fix = result.claim, result.cause, result.fix
    return {
        "text": claim.text,
        "line": claim.location.line,
        "binding": claim.binding,
        "category": claim.category,
        "reading": claim.reading or None,
        "formula": claim.formula and show(claim.formula),
        "verdict": result.verdict,
        "evidence": result.evidence,
        "checker": result.checker,
        "reason": result.reason,
        "tasks": list(claim.tasks),
        "trace": _trace(model, result.trace),
        "trace_abridged": result.abridged,
        "cause": cause and {"text": cause.text, **_place(cause.location)},
        "fix": fix and {"text": fix.text, **_place(fix.location), "tried": bool(fix.edits)},
    }


def _finding(finding: Finding) -> _Object:
    return {
        "code": finding.code,
        "severity": finding.severity,
        "evidence": finding.evidence,
        **_place(finding.location),
        "column": finding.location and finding.location.column,
        "message": finding.message,
        "fix": finding.fix,
        "requirement": finding.requirement,
        **({"verdict": finding.verdict} if finding.verdict else {}),
    }
