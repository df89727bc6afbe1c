"""The frame that every command runs in: its options, its streams, and the guard on its writes."""

from __future__ import annotations

import io
import os
import shlex
import sys
import threading
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import NoReturn, TextIO, TypeVar

from veriplan._data.extras import Command, Extension
from veriplan._data.finding import UNREAD_KINDS, Finding
from veriplan._data.report import Style
from veriplan._data.settings import PROFILES
from veriplan._data.source import InputError
from veriplan._engine.project import verifiers
from veriplan._engine.verifier import Verifier
from veriplan._files.writer import Guard, guarded, write_file
from veriplan._plugins import PluginError, Plugins
from veriplan._version import __version__
from veriplan.layout import (
    Target,
    active_changes,
    everything_in,
    find_change,
    find_root,
    find_targets,
    layouts,
)
from veriplan.reporting import fit, printable
from veriplan.wording import listing

_CHOICES = ("profile", "checker", "stage", "require_tests", "compare", "cache")
_PROFILE_HELP = {
    "strict": "every requirement must name tasks and say when (the default)",
    "moderate": "only warn of requirements that name no task",
    "lax": "accept any plan, and check the claims that it has",
}


def add_target_options(parser: ArgumentParser) -> None:
    """Add `TARGET...` and `--change`."""
    parser.add_argument(
        "targets",
        nargs="*",
        default=[],  # Without one, older Pythons call it required.
        metavar="TARGET",
        help="a change's name or folder, a file in one, or a project (default: all active changes)",
    )
    parser.add_argument(
        "--change", action="append", default=[], metavar="NAME", help="only the change of this name"
    )


def add_profile_options(parser: ArgumentParser) -> None:
    """Add `--strict`, `--moderate` and `--lax`."""
    group = parser.add_mutually_exclusive_group()
    for profile in PROFILES:
        group.add_argument(
            f"--{profile}",
            dest="profile",
            action="store_const",
            const=profile,
            help=_PROFILE_HELP[profile],
        )


def add_junit_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--junit",
        action="extend",
        nargs="+",
        default=[],
        metavar="FILE",
        help="JUnit XML files, whose linked tests count as evidence",
    )


def add_cache_option(parser: ArgumentParser) -> None:
    """Add `--no-cache`."""
    advice = "neither read nor write the answers kept in .veriplan/cache"
    parser.add_argument("--no-cache", dest="cache", action="store_false", default=None, help=advice)


def add_format_option(parser: ArgumentParser) -> None:
    """Add `--format text|json`."""
    advice = "text (the default), or json for programs"
    parser.add_argument("--format", choices=("text", "json"), default="text", help=advice)


def add_output_option(parser: ArgumentParser) -> None:
    """Add `-o FILE`, for `write_output`."""
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write to this file")


def chosen_settings(args: Namespace) -> dict[str, object]:
    return {key: getattr(args, key, None) for key in _CHOICES}


def chosen_targets(args: Namespace) -> list[Target]:
    """Find the changes that `TARGET...` and `--change` stand for."""
    touched: list[Target] | None = getattr(args, "touched", None)  # A commit hook's choice.
    if touched is not None:
        return touched
    cwd = Path.cwd()
    if not args.change:
        return find_targets(args.targets, cwd)
    places = args.targets or [cwd]
    roots = dict.fromkeys(find_root(cwd / place) for place in places if (cwd / place).exists())
    if not roots or None in roots:
        find_targets(args.targets, cwd)  # Its error says best what is wrong with the path.
        raise InputError("--change needs a project", "Give the project's folder.")
    projects = list(filter(None, roots))
    return [each for name in dict.fromkeys(args.change) for each in _changes_named(name, projects)]


def _changes_named(name: str, roots: list[Path]) -> list[Target]:
    """Of several projects, one that has the change is enough."""
    found, faults = [], []
    for root in roots:
        try:
            found.append(find_change(name, root))
        except InputError as error:
            if error.location:  # The folder could not be read, so it may have the change.
                raise
            faults.append(error)
    if not found:
        raise faults[0]
    return found


def chosen_verifiers(args: Namespace) -> Iterator[Verifier]:
    """Make a verifier for each change that the options stand for.

    Raise `InputError` at a change with unread text of a kind that the command `rests_on`.
    """
    kinds = getattr(args, "rests_on", UNREAD_KINDS)

    def whole(verifier: Verifier) -> Verifier:
        verifier.require(*kinds)
        return verifier

    found = verifiers(chosen_targets(args), chosen_settings(args), args.plugins)
    return map(whole, found) if kinds else found


def as_argument(target: Target) -> str:
    """Write what finds a change from the working directory, quoted for a shell."""
    here, name = find_root(Path.cwd()), str(target.folder)
    if here and target in active_changes(here):
        name = target.folder.name
    else:
        with suppress(ValueError):  # It is on another drive.
            name = os.path.relpath(name)
    if name.startswith("-"):
        name = str(target.folder)
    return shlex.quote(name) if os.name == "posix" else f'"{name}"'


def name_one(targets: Iterable[Target]) -> str:
    """Ask for one of several changes."""
    return f"Name one: {listing(list(map(as_argument, targets)), 'or')}."


_USUAL_WIDTH = 80


def complain(message: str, *advice: str) -> None:
    with suppress(OSError):
        lines = map(printable, (f"veriplan: {message}", *(f"  {line}" for line in advice)))
        print(*lines, sep="\n", file=sys.stderr)


def terminal_width(stream: TextIO) -> int | None:
    """Measure the terminal behind a stream; None for a pipe or a file."""
    if not stream.isatty() or os.environ.get("TERM") == "dumb":
        return None
    with suppress(OSError, ValueError):
        return os.get_terminal_size(stream.fileno()).columns or _USUAL_WIDTH
    return _USUAL_WIDTH


def stdout_style(*, verbose: bool) -> Style:
    width = terminal_width(sys.stdout)
    return Style(verbose, colour=bool(width) and not os.environ.get("NO_COLOR"), width=width)


def write_output(text: str, path: Path | None) -> None:
    """Write output as UTF-8. With no path, or `-`, write to standard output.

    Raise `InputError` for a file that this command has read, or one that is part of a plan.
    """
    if path is None or str(path) == "-":
        # Reports other than text are UTF-8 by their own rules, whatever the locale says.
        if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
            sys.stdout.reconfigure(encoding="utf-8", errors="replace")
        sys.stdout.write(text)
        return
    write_file(path, text.encode(errors="replace"))


_ERASE = "\r\x1b[K"


@contextmanager
def progress(status: Callable[[], str], delay: float = 1.0) -> Iterator[None]:
    """Show `status()` on stderr once the work has taken `delay` seconds, and erase it after.

    Nothing is shown unless stderr is a terminal.
    """
    width = terminal_width(sys.stderr)
    if width is None:
        yield
        return
    finished = threading.Event()

    def show() -> None:
        with suppress(OSError):
            if finished.wait(delay):
                return
            for tick in count():
                line = f"{status()} ({delay + tick / 4:.0f} s)"
                sys.stderr.write(_ERASE + fit(printable(line), width - 1))
                sys.stderr.flush()
                if finished.wait(1 / 4):
                    break
            sys.stderr.write(_ERASE)
            sys.stderr.flush()

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()


T = TypeVar("T")


def command_guard(plugins: Plugins) -> Guard:
    def warn(root: Path, contents: Mapping[str, bytes]) -> None:
        for warning in edit_warnings(root, contents, plugins):
            complain(*warning.splitlines())

    return Guard(partial(_plan_files, plugins), warn)


def edit_warnings(root: Path, contents: Mapping[str, bytes], plugins: Plugins) -> list[str]:
    """Ask what would break if these files, named from `root`, held these bytes."""
    return _ask(plugins, "veriplan_before_edit", str, root=root, contents=contents)


def _ask(plugins: Plugins, hook: str, kind: type[T], **arguments: object) -> list[T]:
    """A plugin that cannot answer stops the write."""
    faults: list[Finding] = []
    answers = [answer for _, answer in plugins.gather(hook, kind, faults, **arguments)]
    if faults:
        raise InputError(faults[0].message, faults[0].fix or "", faults[0].location)
    return answers


def _plan_files(plugins: Plugins, output: Path, near: Iterable[Path]) -> Iterator[Path]:
    """Read the plans: whatever that opens is theirs, even a file that turns out to be damaged."""
    reading = command_guard(plugins)
    targets: set[Target] = set()
    with suppress(InputError):  # It may be in a change that is in no project.
        folder = next(filter(Path.exists, output.parents))
        targets.update(find_targets([folder], folder))
    for root in set(filter(None, map(find_root, {path.parent for path in (output, *near)}))):
        targets.update(everything_in(root))
        for layout in (each for each in layouts() if each.holds(root)):
            targets.update(layout.active(root))  # Even those that the project does not check.
            yield from layout.kept_files(root, output)
    for loose in (each for each in targets if each.folder == each.root):
        yield from loose.layout.kept_files(loose.root, output)
    for target in targets:
        with guarded(reading):
            change = target.read()
        yield from _ask(plugins, "veriplan_plan_files", Path, change=change)
    yield from map(Path, reading.inputs)


_INTERRUPTED = 130
_GROUPS = ("every day", "prove the work", "improve a plan", "share and connect")


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message, f"See `{self.prog} --help`.")


def _parser(plugins: Plugins) -> ArgumentParser:
    parser = _Parser(
        prog="veriplan",
        description="Give every requirement of a plan a verdict, with evidence.",
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("-V", "--version", action="version", version=f"veriplan {__version__}")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True, help="one of those below")
    groups: dict[str, list[str]] = {title: [] for title in _GROUPS}
    faults: list[Finding] = []
    extensions = list(plugins.gather("veriplan_extensions", Extension, faults))
    for plugin, command in plugins.gather("veriplan_commands", Command, faults):
        if command.name in subparsers.choices:
            continue
        groups.setdefault(command.group, []).append(f"\n  {command.name:12} {command.help}")
        examples = "".join(f"\n  {line}" for line in command.example.splitlines())
        subparser = subparsers.add_parser(
            command.name,
            description=command.help,
            epilog=examples and f"examples:{examples}",
            formatter_class=RawDescriptionHelpFormatter,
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
    parser.epilog = "\n\n".join(f"{title}:{''.join(own)}" for title, own in groups.items() if own)
    return parser


def _proceed(extensions: Sequence[Extension], args: Namespace) -> int:
    if extensions:
        return int(extensions[0].around(args, partial(_proceed, extensions[1:])))
    return int(args.run(args))


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit code."""
    argv = sys.argv[1:] if argv is None else argv
    plugins = None
    try:
        plugins = Plugins()
        if not argv and plugins.implementers("veriplan_tracer") and find_root(Path.cwd()):
            argv = ["status"]
        args, unknown = _parser(plugins).parse_known_args(argv)
        if "late_targets" in args and not any(each.startswith("-") for each in unknown):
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
    extensions = plugins.gather("veriplan_extensions", Extension, []) if plugins else ()
    asked = (it.error_code for _, it in extensions if it.command in argv[:1])
    return next(filter(None, (ask(argv) for ask in asked if ask)), 2)
