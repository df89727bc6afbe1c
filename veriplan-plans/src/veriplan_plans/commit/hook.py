"""What a commit touches, the hook's short report, and whether the commit may go ahead."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from veriplan import (
    ChangeReport,
    ClaimResult,
    Finding,
    InputError,
    Report,
    Style,
    headline,
    protect,
    render,
)
from veriplan.cli import chosen_targets, complain
from veriplan.layout import (
    Target,
    absolute,
    active_changes,
    everything_in,
    find_root,
    layouts,
    layouts_of,
    standing_specs,
)
from veriplan.reporting import TONES, Page, by_project, write_project_name
from veriplan_plans.bulk import whole_projects
from veriplan_plans.commit.files import Commit, find_commit


class _Scope(NamedTuple):
    named: list[Target]
    """What the user asked for."""
    projects: dict[Path, list[Path]]
    """The other projects to check, each with the files that narrow it. No file stands for all."""

    def targets(self, move: Callable[[Path], Path], *, whole: bool) -> list[Target]:
        found = [Target(move(each.root), move(each.folder)) for each in self.named]
        for root, files in self.projects.items():
            found += everything_in(move(root)) if whole else _touched(move(root), map(move, files))
        return list(dict.fromkeys(found))


@contextmanager
def hook_options(given: Namespace, *, on_disk: bool = False) -> Iterator[Namespace]:
    """Give the options with the hook's choice of changes, read as committed unless `on_disk`."""
    args, files = _without_appended(given)
    commit = find_commit(Path.cwd()) if args.pre_commit and not args.stdin else None
    scope = _scope(args, files, commit)
    if scope is None:
        yield args
    elif on_disk or not commit:
        args.touched = scope.targets(Path, whole=args.all)
        yield args
    else:
        roots = [*scope.projects, *(each.root for each in scope.named)]
        places = [*_watched(roots), *(each.folder for each in scope.named)]
        places += [absolute(args.baseline)] if args.baseline and roots else []
        with commit.checked_out(list(dict.fromkeys(places))) as top:
            move = partial(commit.moved, top=top)
            if top != commit.top:
                edits = " and unstaged edits" if commit.under_way else ""
                complain(f"note: untracked files{edits} were left out of this check")
                for each in scope.named:
                    _committed(each.folder, move)
                args.baseline = args.baseline and _committed(args.baseline, move)
            args.touched = scope.targets(move, whole=args.all)
            if roots and not args.touched:
                complain("there are no active changes, so nothing was checked")
            yield args


def _committed(path: Path, move: Callable[[Path], Path]) -> Path:
    """Find the copy of an input, and keep output off the original too."""
    protect(path)
    if not (twin := move(absolute(path))).exists():
        raise InputError(f"{os.path.relpath(path)} is not in the commit", "Add it with `git add`.")
    return twin


def _without_appended(given: Namespace) -> tuple[Namespace, list[Path]]:
    """Take out the paths that pre-commit appends, which a final `--junit` takes for its own."""
    args = copy(given)
    strays = [each for each in given.junit[1:] if _is_appended(each) and not _is_junit(each)]
    appended = dict.fromkeys([*filter(_is_appended, given.targets), *strays])
    args.targets = [each for each in given.targets if each not in appended]
    args.junit = [each for each in given.junit if each not in appended]
    return args, [absolute(Path(each)) for each in appended]


def _is_appended(name: str) -> bool:
    is_entry = os.path.isfile(name) or os.path.islink(name) or os.path.exists(f"{name}/.git")
    path = Path(name)
    fits = (
        any(each.home in path.parts[:-1] for each in layouts() if each.default)
        and not path.is_absolute()
    )
    return is_entry and (fits or _project_of(absolute(path)) is not None)


def _is_junit(name: str) -> bool:
    path = Path(name)
    return path.suffix.lower() == ".xml" and path.is_file() and b"testsuite" in path.read_bytes()


def _scope(args: Namespace, files: list[Path], commit: Commit | None) -> _Scope | None:
    """Choose what the hook checks. None leaves the choice to the usual rules."""
    if args.stdin:
        return None
    roots = _projects(files, commit)
    if args.change and not args.all:
        args.targets = args.targets or list(map(str, roots))
        return _Scope(chosen_targets(args), {})
    if args.all:
        if args.targets or args.change or not roots:
            roots = whole_projects(args)
        return _Scope([], {root: [] for root in roots})
    named = chosen_targets(args) if args.targets else []
    staged = commit.staged if commit else []
    if commit and commit.under_way and not args.targets:
        # pre-commit lists no deleted file. A push stages nothing, and so checks everything.
        files = [*files, *staged, *_through_links(commit, roots)] if staged else []
    projects: dict[Path, list[Path]] = {}
    for path in files:
        if (root := _project_of(path)) in roots and root:
            projects.setdefault(root, []).append(path)
    if args.targets:
        return _Scope(named, projects)
    if args.junit or not (projects or staged):  # A failed test may bear on any change.
        return _Scope([], {root: [] for root in projects or roots}) if roots else None
    if not projects:
        homes = " or ".join(f"{each.home}/" for each in layouts())
        complain(f"skipped, as no plan under {homes} is staged")
    return _Scope([], projects)


def _projects(files: list[Path], commit: Commit | None) -> list[Path]:
    """Find the projects that git knows, around the working directory or below it."""
    if not commit:
        return _projects_among(files)
    cwd = Path.cwd()
    root = find_root(cwd)
    base = root if root and root.is_relative_to(commit.top) else cwd
    tracked = [path for each in layouts() for path in commit.files(each.home)]
    known = [each for each in (*tracked, *commit.staged) if each.is_relative_to(base)]
    return _projects_among([*files, *known])


def _through_links(commit: Commit, roots: list[Path]) -> Iterator[Path]:
    """Give the names that staged files have in a project which links to them."""
    for link, target in commit.links(_watched(roots)).items():
        yield from (
            link / it.relative_to(target) for it in commit.staged if it.is_relative_to(target)
        )


def _watched(roots: Iterable[Path]) -> list[Path]:
    """List the places that hold these projects' plans and settings."""
    names = {it for each in layouts() for it in (each.home, *_settings_names(each.settings))}
    tops = sorted({name.partition("/")[0] for name in names})
    return [root / name for root in roots for name in tops]


def _settings_names(path: str) -> tuple[str, str]:
    return path, path.removesuffix(".yaml") + ".yml"


def _project_of(path: Path) -> Path | None:
    return next(filter(None, (each.root_of(path) for each in layouts())), None)


def _projects_among(paths: Iterable[Path]) -> list[Path]:
    found = (each.proves_project(path) for path in paths for each in layouts())
    return list(dict.fromkeys(filter(None, found)))


def _touched(root: Path, paths: Iterable[Path]) -> list[Target]:
    """Find what some files of a project bear on. Where that is nothing, take all that is active."""
    places = {place for path in paths for place in (path, *path.parents)}
    active, specs = active_changes(root), standing_specs(root)
    settings = {root / it for each in layouts_of(root) for it in _settings_names(each.settings)}
    found = [each for each in active if settings & places or each.folder in places]
    if specs.folder in places and os.path.isdir(specs.folder):
        found.append(specs)
    return found or active or ([specs] if (read := specs.read()).specs or read.errors else [])


def hook_text(report: Report, style: Style, args: Namespace) -> str | None:
    """Give a line for each change that is in order, and the usual report for the others."""
    if args.verbose or not (report.changes or args.touched == []):
        return None
    parts = []
    for name, changes in by_project(report).items():
        page = Page(style)
        write_project_name(page, name)
        for change in (each for each in changes if not each.exit_code):
            mark, words = headline(change)
            page.line(f"Plan: {change.name} — ", f"{mark} {words}", tone=TONES.get(mark, "bold"))
        faulty = tuple(each for each in changes if each.exit_code)
        if name or len(faulty) < len(changes):
            parts.append(str(page))
        if faulty:
            parts.append(render(Report(faulty), "text", style, args.plugins))
    return "".join(parts)


def hook_code(report: Report) -> int:
    """Stop a commit for whatever fails a check, but for a missing checker or a spent budget."""
    if any(_without_excused(each).exit_code for each in report.changes):
        return 1
    if report.exit_code:
        complain("warning: not every claim was checked as asked, but the commit may go ahead")
    return 0


def _without_excused(change: ChangeReport) -> ChangeReport:
    requirements = tuple(
        replace(item, claims=tuple(each for each in item.claims if not _excused(each)))
        for item in change.requirements
    )
    findings = tuple(it for it in change.findings if it.severity == "blocker" or not _excused(it))
    return replace(change, requirements=requirements, findings=findings, checker_missing=False)


def _excused(result: ClaimResult | Finding) -> bool:
    return result.verdict == "unchecked" and result.doubt in ("over-budget", "no-checker")
