"""Running `veriplan export` on files."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from veriplan import InputError, printable
from veriplan.cli import chosen_verifiers, complain, write_output
from veriplan.parsing import MAX_FILE_BYTES
from veriplan_ir._consistency.script import smt_script
from veriplan_ir._export.dump import dump
from veriplan_ir._export.ir import as_ir


def run(args: Namespace) -> int:
    """Write nothing unless every change can be exported."""
    verifiers = list(chosen_verifiers(args))
    if not verifiers:
        raise InputError("there is no active change to export", "Name one, or openspec/specs.")
    texts: dict[Path, str] = {}
    for verifier in verifiers:
        # Not the plan's name, which an IR file is free to choose.
        name = Path(verifier.plan.change.folder).name or verifier.plan.name
        folder = args.output / name if len(verifiers) > 1 else args.output
        if folder / "ir.yaml" in texts:
            raise InputError(f"two of these changes are called `{name}`", "Export them one by one.")
        texts[folder / "ir.yaml"] = dump(as_ir(verifier))
        texts[folder / "consistency.smt2"] = smt_script(verifier, args.plugins)
    for path, text in texts.items():
        write_output(text, path)
        write_output(f"Wrote {printable(path.as_posix())}\n", None)
        if path.suffix == ".yaml" and len(text.encode(errors="replace")) > MAX_FILE_BYTES:
            complain(
                f"{path} is over {MAX_FILE_BYTES // 10**6} MB, too large to be read back",
                "Check the change itself, or split it into several.",
            )
    return 0
