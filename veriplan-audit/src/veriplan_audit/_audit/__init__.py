"""`veriplan audit`. This module only declares the command, so that loading it is cheap."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from veriplan import Command
from veriplan.cli import add_cache_option, add_format_option, add_target_options


def _arguments(parser: ArgumentParser) -> None:
    add_target_options(parser)
    add = parser.add_argument
    add("--expect-seal", metavar="DIGEST", help="fail unless this approved seal is still in force")
    add_format_option(parser)
    add("--write-junit", type=Path, metavar="FILE", help="also write the results as JUnit XML")
    add_cache_option(parser)


def _run(args: Namespace) -> int:
    from veriplan_audit._audit.command import run  # noqa: PLC0415

    return run(args)


AUDIT = Command(
    name="audit",
    help="prove that the work was done: verify the seal and the log, and run every check again",
    run=_run,
    arguments=_arguments,
    example='veriplan audit\nveriplan audit rollout --expect-seal "$DIGEST" --write-junit out.xml',
    rests_on=(),  # It reports unread text itself, in each of its formats.
)
