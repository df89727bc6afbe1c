"""The `veriplan` command."""

from __future__ import annotations

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from functools import partial
from typing import NoReturn

from veriplan._cli.guard import command_guard
from veriplan._cli.streams import complain, in_pre_commit
from veriplan._data.command import Command, Extension
from veriplan._data.finding import Finding
from veriplan._data.source import InputError
from veriplan._engine.plugins import PluginError, Plugins
from veriplan._files.guard import guarded
from veriplan._version import __version__

_INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message, f"See `{self.prog} --help`.")


def _parser(plugins: Plugins) -> argparse.ArgumentParser:
    parser = _Parser(
        prog="veriplan",
        description="Give every requirement of an OpenSpec plan a verdict, with evidence.",
        epilog="example: veriplan check",
        allow_abbrev=False,
    )
    parser.add_argument("-V", "--version", action="version", version=f"veriplan {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    faults: list[Finding] = []
    extensions = list(plugins.gather("veriplan_extensions", Extension, faults))
    for plugin, command in plugins.gather("veriplan_commands", Command, faults):
        if command.name in subparsers.choices:
            continue
        examples = "".join(f"\n  {line}" for line in command.example.splitlines())
        subparser = subparsers.add_parser(
            command.name,
            help=command.help,
            description=command.help,
            epilog=examples and f"examples:{examples}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,  # Else each new flag could break a script that shortens an old one.
        )
        subparser.set_defaults(run=command.run, plugins=plugins, refuse=subparser.error)
        added = [(name, each) for name, each in extensions if each.command == command.name]
        subparser.set_defaults(rests_on=command.rests_on, extensions=[each for _, each in added])
        parts: list[tuple[str, Command | Extension]] = [(plugin, command), *added]
        for owner, part in parts:
            try:
                if part.arguments:
                    part.arguments(subparser)
            except Exception as error:  # noqa: BLE001
                problem = f"raised {type(error).__name__}: {error} in the command `{command.name}`"
                faults.append(PluginError(owner, problem).finding)
                subparser.set_defaults(run=lambda _: 2, extensions=[])
    for fault in faults:
        complain(fault.message)
    return parser


def _proceed(extensions: Sequence[Extension], args: argparse.Namespace) -> int:
    if extensions:
        return int(extensions[0].around(args, partial(_proceed, extensions[1:])))
    return int(args.run(args))


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit code."""
    argv = sys.argv[1:] if argv is None else argv
    try:
        args, unknown = _parser(Plugins()).parse_known_args(argv)
        if "pre_commit" in args and not any(each.startswith("-") for each in unknown):
            # pre-commit appends its paths, though `args:` may hold a target and then a flag.
            args.targets, unknown = [*args.targets, *unknown], []
        if unknown:  # The command's own help lists its flags, and the program's does not.
            args.refuse(f"unrecognized arguments: {' '.join(unknown)}")
        with guarded(command_guard(args.plugins)):
            code = _proceed(args.extensions, args)
        sys.stdout.flush()
    except InputError as error:
        place = f"{error.location}: " if error.location else ""
        complain(place + error.message, *error.fix.splitlines())
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        complain("the output was closed before all of it was written")
    except OSError as error:
        complain(f"{error.filename or 'output'}: {error.strerror or error}")
    except KeyboardInterrupt:
        return _INTERRUPTED
    except Exception as error:
        if os.environ.get("VERIPLAN_DEBUG"):
            raise
        advice = "Nothing was verified. VERIPLAN_DEBUG=1 shows where, for a bug report."
        complain(f"internal error: {type(error).__name__}: {error}", advice)
    else:
        return code
    return 1 if "check" in argv[:1] and in_pre_commit("--pre-commit" in argv) else 2


def run() -> NoReturn:
    """Be the whole process."""
    # A plan is many small objects with no cycles, which the collector would only scan in vain.
    gc.set_threshold(200_000, 50, 1000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    sys.exit(main())
