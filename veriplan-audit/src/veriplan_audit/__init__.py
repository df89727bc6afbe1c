"""Sealed checks, an evidence log, audits and monitors of the work."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from veriplan import (
    AgentFile,
    Attempt,
    Change,
    Command,
    Finding,
    Link,
    Plan,
    Rule,
    Target,
    hookimpl,
)

if TYPE_CHECKING:
    from veriplan_audit._monitor.engine import Monitor, Notice, Standing

__all__ = ["Monitor", "Notice", "Standing"]


def __getattr__(name: str) -> object:
    """Load the monitor when it is asked for, as every command imports this module."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from veriplan_audit._monitor import engine  # noqa: PLC0415

    return getattr(engine, name)


@hookimpl
def veriplan_commands() -> tuple[Command, ...]:
    from veriplan_audit._commands import COMMANDS  # noqa: PLC0415

    return COMMANDS


@hookimpl
def veriplan_check(plan: Plan) -> Iterator[Finding]:
    from veriplan_audit._unread import unread_checks  # noqa: PLC0415

    return unread_checks(plan)


@hookimpl
def veriplan_rules() -> Iterator[Rule]:
    from veriplan_audit._unread import UNREAD_CHECK  # noqa: PLC0415

    yield UNREAD_CHECK


@hookimpl
def veriplan_history(change: Change) -> list[Attempt]:
    from veriplan_audit._evidence import attempts  # noqa: PLC0415

    return attempts(change)


@hookimpl
def veriplan_change_evidence(change: Change) -> Iterator[Link]:
    from veriplan_audit._evidence import audit_links  # noqa: PLC0415

    return audit_links(change)


@hookimpl
def veriplan_plan_files(change: Change) -> list[Path]:
    from veriplan_audit._seal.state import sealed_files  # noqa: PLC0415

    root = change.root
    return list(sealed_files(Target(root, root / change.folder))) if root else []


@hookimpl
def veriplan_before_edit(root: Path, contents: Mapping[str, bytes]) -> Iterator[str]:
    from veriplan_audit._seal.state import edit_warnings  # noqa: PLC0415

    return edit_warnings(root, contents)


@hookimpl
def veriplan_agent_files() -> tuple[AgentFile, ...]:
    from veriplan_audit._agent import AGENT_FILES  # noqa: PLC0415

    return AGENT_FILES
