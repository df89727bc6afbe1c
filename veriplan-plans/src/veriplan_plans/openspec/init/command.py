"""`veriplan init`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from veriplan import AgentFile, Command, InputError, edit_files, printable
from veriplan.cli import complain, patch, write_output
from veriplan.layout import find_root, projects_below
from veriplan_plans.openspec.config import follow_store

if TYPE_CHECKING:
    from veriplan import Finding, Plugins
    from veriplan_plans.openspec.init.update import Update


def _arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "dir",
        nargs="?",
        type=Path,
        metavar="DIR",
        help="the project (default: the one around here)",
    )
    parser.add_argument("--dry-run", action="store_true", help="show the diff, and write nothing")
    parser.add_argument(
        "--agent", action="store_true", help="also install a coding agent's skills and hooks"
    )


def _root(folder: Path | None) -> Path:
    if folder is None:
        root = find_root(Path.cwd())
        # A new, empty project at the top of a monorepo would pass every check.
        if root is None and (below := projects_below(Path.cwd())):
            fix = f"Give one of the projects below it: {below}. To start one here, give `.`."
            raise InputError("this folder is not an OpenSpec project", fix)
        return root or Path.cwd()
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder", "Give the project's folder.")
    folder = folder.resolve()
    inside = folder.name == "openspec" and not (folder / "openspec").is_dir()
    return follow_store(folder.parent if inside else folder)


def _agent_updates(root: Path, plugins: Plugins) -> list[Update]:
    from veriplan_plans.openspec.init.agent import plan_agent_updates  # noqa: PLC0415

    faults: list[Finding] = []
    files = [file for _, file in plugins.gather("veriplan_agent_files", AgentFile, faults)]
    if faults:
        raise InputError(faults[0].message, faults[0].fix or "", faults[0].location)
    return plan_agent_updates(root, files)


def _show(updates: list[Update]) -> None:
    for update in updates:
        if update.after == update.before:
            complain(f"{update.name} is up to date")
        else:
            write_output(patch(update.name, update.before, update.after), None)


def _write(root: Path, updates: list[Update], config: Update) -> None:
    changed = [update for update in updates if update.after != update.before]
    edit_files(root, {update.name: update.versions for update in changed})
    for update in updates:
        path = root / update.name
        if update in changed:
            print(printable(f"Wrote {'the guidance to ' if update is config else ''}{path}."))
        else:
            print(printable(f"{path} is up to date."))
    if config in changed:
        print("Add the claims that matter to a change, then run `veriplan check --moderate`.")


def _run(args: Namespace) -> int:
    from veriplan_plans.openspec.init.config import plan_update  # noqa: PLC0415

    root = _root(args.dir)
    config = plan_update(root)
    updates = [config, *(_agent_updates(root, args.plugins) if args.agent else ())]
    if config.encoding != "utf-8":
        complain(f"{config.name}: OpenSpec cannot read {config.encoding}", "Save it as UTF-8.")
    if args.dry_run:
        _show(updates)
    else:
        _write(root, updates, config)
    return 0


INIT = Command(
    name="init",
    help="teach OpenSpec's prompts the forms that veriplan reads, in openspec/config.yaml",
    run=_run,
    arguments=_arguments,
    example="veriplan init\nveriplan init --agent\nveriplan init path/to/project --dry-run",
)
