"""Export of a plan, consistency of its requirements, prompts and test scaffolds."""

from __future__ import annotations

from collections.abc import Iterator

from veriplan import (
    Cache,
    Change,
    Command,
    Finding,
    Plan,
    RequirementResult,
    Rule,
    Settings,
    hookimpl,
)
from veriplan.model import Model
from veriplan_ir._consistency import CONSISTENCY
from veriplan_ir._constraint_hooks import (  # noqa: F401
    veriplan_check_constraints,
    veriplan_rules_of_constraints,
    veriplan_translate_constraints,
)
from veriplan_ir._export import EXPORT
from veriplan_ir._prompt import PROMPT
from veriplan_ir._scaffold import SCAFFOLD


@hookimpl
def veriplan_commands() -> Iterator[Command]:
    yield CONSISTENCY
    yield EXPORT
    yield PROMPT
    yield SCAFFOLD


@hookimpl
def veriplan_parse(change: Change) -> Plan | None:
    if not (change.file and change.file.path.lower().endswith((".yaml", ".yml", ".json"))):
        return None
    from veriplan_ir._export.read import read_ir  # noqa: PLC0415

    return read_ir(change, change.file)


@hookimpl
def veriplan_review(
    model: Model, results: tuple[RequirementResult, ...], settings: Settings, cache: Cache
) -> Iterator[Finding]:
    if any(result.verdict == "violated" for result in results):
        from veriplan_ir._consistency.review import contradictions  # noqa: PLC0415

        yield from contradictions(model.plan, results, settings.timeout, cache)


@hookimpl(specname="veriplan_rules")
def veriplan_rules_of_consistency() -> Iterator[Rule]:
    from veriplan_ir._consistency.review import CONTRADICTION  # noqa: PLC0415

    yield CONTRADICTION


@hookimpl
def veriplan_settings() -> None:
    """This plugin has no settings, so a section of its name is refused."""
