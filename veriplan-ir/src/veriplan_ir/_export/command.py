"""`veriplan export`: write each change's IR and SMT script."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from veriplan import MAX_FILE_BYTES, InputError, Plan, printable
from veriplan.cli import chosen_verifiers, complain, write_output
from veriplan.layout import default_layout
from veriplan.wording import project_names
from veriplan_ir._commands import require_folder
from veriplan_ir._consistency.solve import smt_script
from veriplan_ir._export.ir import as_ir
from veriplan_ir._export.records import dump


def run(args: Namespace) -> int:
    """Write nothing unless every change can be exported."""
    verifiers = list(chosen_verifiers(args))
    if not verifiers:
        specs = default_layout().standing
        raise InputError(
            "there is no active change to export", f"Name one{specs and ', or '}{specs}."
        )
    plans = [each.plan for each in verifiers]
    projects = project_names(each.change.root for each in plans)
    texts: dict[Path, str] = {}
    for verifier, folder in zip(verifiers, _folders(plans, projects, args.output), strict=True):
        require_folder(folder)
        if folder / "ir.yaml" in texts:
            message = f"two of these changes are called `{folder.name}`"
            raise InputError(message, "Export them one by one.")
        try:
            texts[folder / "ir.yaml"] = dump(as_ir(verifier))
        except InputError as error:
            project = projects.get(verifier.plan.change.root)
            message = f"{error.message} (project {project})" if project else error.message
            raise InputError(message, error.fix, error.location) from error
        texts[folder / "consistency.smt2"] = smt_script(verifier, args.plugins)
    for path, text in texts.items():
        _write_in_folder(text, path)
        write_output(f"Wrote {printable(path.as_posix())}\n", None)
        if path.suffix == ".yaml" and len(text.encode(errors="replace")) > MAX_FILE_BYTES:
            complain(
                f"{path} is over {MAX_FILE_BYTES // 10**6} MB, too large to be read back",
                "Check the change itself, or split it into several.",
            )
    return 0


def _folders(plans: Sequence[Plan], projects: dict[Path | None, str], output: Path) -> list[Path]:
    """Give each of several changes a folder, under its project's if two have one name."""
    if len(plans) == 1:
        return [output]
    # Not the plan's name, which an IR file is free to choose.
    names = [Path(each.change.folder).name or each.name for each in plans]
    if len({name.casefold() for name in names}) == len(names):
        return [output / name for name in names]
    # Projects on several drives are named by whole paths, which must not lead out of `output`.
    homes = [projects.get(each.change.root, "").replace(":", "").lstrip("/") for each in plans]
    return [output / home / name for home, name in zip(homes, names, strict=True)]


def _write_in_folder(text: str, path: Path) -> None:
    """Write a file whose name is not the user's to choose."""
    try:
        write_output(text, path)
    except InputError as error:
        raise InputError(error.message, "Give -o another folder.") from error
