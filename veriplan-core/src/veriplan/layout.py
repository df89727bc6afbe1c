"""Finding projects and their plans, through the layouts that plugins give."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cache
from itertools import islice
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Literal

from veriplan._data.finding import Finding, input_finding
from veriplan._data.source import Change, InputError
from veriplan._files.settings import listed_layouts
from veriplan._files.settings import looks_like_settings as looks_like_settings  # noqa: PLC0414
from veriplan._files.settings import settings_name as settings_name  # noqa: PLC0414
from veriplan._files.settings import stray_settings as stray_settings  # noqa: PLC0414
from veriplan._files.text import Tree as Tree  # noqa: PLC0414
from veriplan._files.text import unreadable
from veriplan._plugins import Plugins
from veriplan.wording import did_you_mean, listing

if TYPE_CHECKING:
    from veriplan._data.plan import Plan
    from veriplan._data.settings import Profile, Settings


Neighbours = Callable[[Change, str], Sequence[Change]]
Copier = Callable[[Path, Sequence[str], Path, Callable[[PurePath], bool]], bool]
"""Copies from a folder the wanted files at or below some names, to another. False if none."""

_MAX_DEPTH = 3
_MAX_FOLDERS = 5000
_NO_SPECS = ".no-specs"
"""Stands for the standing specs of a project whose formats have none. It reads as empty."""


@dataclass(frozen=True, slots=True)
class Target:
    """A change on disk."""

    root: Path
    """The project's folder; for a change outside any project, its own folder."""
    folder: Path
    """The change's folder, or the one file that holds the whole plan."""

    @property
    def layout(self) -> Layout:
        owners = (each for each in layouts() if each.target_of(self.folder) == self)
        return next(owners, None) or default_layout()

    @property
    def standing(self) -> bool:
        """Whether this is no change, but the project's standing specs."""
        return self.folder in (self.root / (it.standing or _NO_SPECS) for it in (*layouts(), _BARE))

    @property
    def archived(self) -> bool:
        archive = self.layout.archive
        return bool(archive) and self.folder.parent == self.root / archive

    @property
    def code_root(self) -> Path:
        """`root`; but if the project around the working directory points to it, that project."""
        with suppress(InputError):
            if (here := _root_above(Path.cwd())) and follow(here) == self.root:
                return here
        return self.root

    def shown(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def read(self, unsaved: Mapping[Path, str] | None = None) -> Change:
        """Read the change's files. What cannot be read goes into its `errors`.

        `unsaved` gives texts, by absolute path, that stand in for files. Those need not exist.
        """
        if self.folder == self.root / _NO_SPECS:
            return Change("specs", _NO_SPECS, self.root, standing=True)
        layout = self.layout
        try:
            change = layout.read(self, Tree(self.root, unsaved or {}))
        except InputError as error:
            change = Change(self.folder.stem, self.shown(self.folder), self.root, errors=(error,))
        return replace(change, layout=layout.name)


class Layout:
    """Where one format keeps its plans. `Layout("todo", "plans/*.todo")` is a whole one.

    `plans` is the path of each plan's file or folder from the project's root. Its first part is a
    fixed folder, and the others may have wildcards. A subclass overrides what else differs.
    """

    settings = "veriplan.yaml"
    """The project's settings file. This path and the next two start from the root."""
    archive = ""
    """The folder of finished plans, if the format has one."""
    standing = ""
    """The folder of the requirements that outlive their plans, if the format has one."""
    tasks = ""
    """The name of the task file, where a plan is a folder."""
    files: tuple[str, ...] = ()
    """The names of all the usual files in such a folder."""
    default = False
    """This format reads the plans that no other claims. A project that holds it is checked in no
    other format, unless its settings list that under `layouts`."""
    start = ""
    """The command that makes a new project."""
    new = ""
    """The command that makes a new plan."""
    skip_specs = ""
    """How an author says that a plan needs no requirements, if the format has a way."""

    def __init__(self, name: str, plans: str, profile: Profile = "strict") -> None:
        self.name = name
        self.plans = plans
        self.profile = profile
        """The profile of these plans, unless the user chooses one."""
        self.home = plans.partition("/")[0]
        """The folder that editors and commit hooks watch, beside the settings."""

    def holds(self, root: Path) -> bool:
        """Whether this folder is a project of this format."""
        return any(root.glob(self.plans))

    def follow(self, root: Path) -> Path:
        """Give the project that keeps this one's plans."""
        return root

    def require_code(self, root: Path) -> None:
        """Raise `InputError` if this project holds plans alone, and no code to run checks on."""

    def active(self, root: Path) -> list[Target]:
        """List a project's plans. Raise `InputError` if a folder cannot be read."""
        return self._matching(root, self.plans)

    def archived(self, root: Path) -> list[Target]:
        return self._matching(root, f"{self.archive}/*") if self.archive else []

    def before_archiving(self, folder: str) -> str:
        """Give the folder that a plan had while it was active, so that a baseline still fits."""
        return folder

    def target_of(self, path: Path) -> Target | None:
        """Find the plan that a path is or lies in, by the path alone: a file may be gone."""
        for pattern in filter(
            None, (self.standing, self.archive and f"{self.archive}/*", self.plans)
        ):
            parts = pattern.split("/")
            for at in reversed(range(1, len(path.parts) - len(parts) + 1)):
                if all(map(_fits, path.parts[at:], parts)):
                    return Target(Path(*path.parts[:at]), Path(*path.parts[: at + len(parts)]))
        return None

    def root_of(self, path: Path) -> Path | None:
        """Find the project whose verdicts a file could change, even if the file is gone."""
        if target := self.target_of(path):
            return target.root
        return path.parent if looks_like_settings(path.name) and self.holds(path.parent) else None

    def proves_project(self, path: Path) -> Path | None:
        """Like `root_of`, but only for a file that shows that its project is a real one."""
        return self.root_of(path)

    def find(self, path: Path) -> list[Target] | None:
        """Find the plans that a path on the command line stands for, if it is this format's."""
        if target := self.target_of(path):
            return [target]
        for root in path.parents:
            if (root / self.plans).is_relative_to(path) and self.holds(root):
                return self.active(root)
        return None

    def adopt(self, path: Path, root: Path | None) -> Target | None:
        """Take a path that no format has found as a plan. `root` is the project around it."""
        return None

    def read(self, target: Target, tree: Tree) -> Change:
        """Read a plan through `tree`: one file as `file`, or a folder's files as `others`."""
        path = target.folder
        whose = path.stem, target.shown(path), target.root
        if not os.path.isdir(path):
            return Change(*whose, file=tree.read(path))
        errors: list[InputError] = []
        others = tuple(map(tree.read, tree.files_below(path, errors)))
        return Change(path.name, *whose[1:], others=others, errors=tuple(errors))

    def copy(self, target: Target, to: Target, copy: Copier) -> bool:
        """Copy what reading a plan needs, as `diff` does from a commit. False if it is absent."""
        return copy(target.folder.parent, [target.folder.name], to.folder.parent, lambda _: True)

    def settings_file(self, root: Path) -> str | None:
        """Find the settings. Raise `InputError` at any other file that was meant as that."""
        folder = self.settings.rpartition("/")[0]
        try:
            name = settings_name(os.listdir(root / folder), folder)
        except OSError as error:
            raise unreadable(error, folder or ".") from error
        return name and Path(folder, name).as_posix()

    def project_findings(self, root: Path) -> Iterable[Finding]:
        """Find what is wrong with a whole project. Each of its plans reports that."""
        return ()

    def findings(self, plan: Plan, settings: Settings, neighbours: Neighbours) -> Iterable[Finding]:
        """Report what could not be read, and whatever breaks the format's own rules."""
        return map(input_finding, plan.change.errors)

    def refusals(self, change: Change, neighbours: Neighbours) -> Sequence[Finding] | None:
        """List why the format's tool would not archive a plan today; None if it has no such step.

        Raise `InputError` where a file that would decide it cannot be read.
        """
        return None

    def neighbours(self) -> Neighbours:
        """Make a reader of what other plans say of a capability. It may remember what it read."""
        return lambda _change, _capability: ()

    def kept_files(self, root: Path, output: Path) -> Iterable[Path]:
        """Yield the files that `output` must not replace, beyond those that reading plans opens."""
        yield root / self.settings
        if (target := self.target_of(output)) and target.folder == output:
            yield output

    def sample(self, name: str, tasks: str, rules: Sequence[str]) -> Change:
        """Make a change for `veriplan.testing`, whose documents are named from its folder."""
        raise InputError("no installed format makes plans for tests", "Install veriplan-plans.")

    def known_verdicts(self) -> Iterable[tuple[str, str, Literal["holds", "violated"]]]:
        """Yield tasks and a rule for `sample`, with the verdict that every checker must give."""
        raise InputError("no installed format makes plans for tests", "Install veriplan-plans.")

    def _matching(self, root: Path, pattern: str) -> list[Target]:
        found = [root]
        for part in pattern.split("/"):
            if set("*?[").isdisjoint(part):
                found = [it / part for it in found if os.path.lexists(it / part)]
            else:
                found = [
                    it / each for it in found for each in _names(root, it) if _fits(each, part)
                ]
        return [Target(root, each) for each in found]


_BARE = Layout("", _NO_SPECS)


def _fits(name: str, pattern: str) -> bool:
    return fnmatchcase(name, pattern) and name.startswith(".") == pattern.startswith(".")


def _names(root: Path, folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError as error:
        raise unreadable(error, folder.relative_to(root).as_posix()) from error


@cache
def layouts() -> tuple[Layout, ...]:
    """List the installed layouts, the default first. No setting turns one off."""
    faults: list[Finding] = []
    found = [each for _, each in Plugins().gather("veriplan_layouts", Layout, faults)]
    if faults:  # Its plans would go unchecked.
        raise InputError(faults[0].message, faults[0].fix or "")
    return tuple(sorted(found, key=lambda each: (not each.default, each.name)))


def default_layout(name: str = "") -> Layout:
    """Give the layout of this name, or else the one for plans that no layout claims."""
    named = (each for each in layouts() if each.name == name)
    return next(named, None) or next((each for each in layouts() if each.default), _BARE)


def layouts_of(root: Path) -> list[Layout]:
    """List the formats in which a project is checked. The first says where its settings are."""
    held = [each for each in layouts() if each.holds(root)]
    if not (held[1:] and held[0].default):
        return held
    listed = listed_layouts(root, held[0].settings_file(root), [each.name for each in layouts()])
    return [each for each in held if each.default or each.name in listed]


def absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))


def follow(root: Path) -> Path:
    """Give the project that keeps this one's plans, which is nearly always itself."""
    return next((each.follow(root) for each in layouts() if each.holds(root)), root)


def find_root(start: Path) -> Path | None:
    """Find the project at or above a path, or the one that it points to."""
    root = _root_above(start)
    return root and follow(root)


def _root_above(start: Path) -> Path | None:
    start = absolute(start)
    for wanted in ([each for each in layouts() if each.default], layouts()):
        for folder in (start, *start.parents):
            if any(each.holds(folder) for each in wanted):
                return folder
    return None


def target_of(path: Path) -> Target | None:
    """Find the change, or the standing specs, that hold a file. Neither need be on disk."""
    return next(filter(None, (each.target_of(path) for each in layouts())), None)


def active_changes(root: Path) -> list[Target]:
    root = follow(root)
    return [target for each in layouts_of(root) for target in each.active(root)]


def archived_changes(root: Path) -> list[Target]:
    root = follow(root)
    return [target for each in layouts_of(root) for target in each.archived(root)]


def standing_specs(root: Path) -> Target:
    root = follow(root)
    return Target(
        root, root / next((it.standing for it in layouts_of(root) if it.standing), _NO_SPECS)
    )


def everything_in(root: Path) -> list[Target]:
    specs = standing_specs(root)
    return [*active_changes(root), *archived_changes(root), *[specs] * specs.folder.exists()]


def find_targets(targets: Sequence[str | os.PathLike[str]], cwd: Path) -> list[Target]:
    """Find the changes that names and paths stand for; with none, all active ones around `cwd`."""
    if not targets:
        root = find_root(cwd)
        return active_changes(root) if root else _at_path(absolute(cwd))
    return list(dict.fromkeys(each for target in targets for each in _find(target, cwd)))


def _find(target: str | os.PathLike[str], cwd: Path) -> list[Target]:
    root, text = _root_above(cwd), os.fspath(target)
    is_name = isinstance(target, str) and Path(text).name == text
    if (
        root
        and is_name
        and (named := [it for it in active_changes(root) if it.folder.name == text])
    ):
        return named
    for path in (absolute(cwd / text), absolute(cwd / text.replace("\\", "/"))):
        if os.path.lexists(path):
            return _at_path(path)
    if not (root and is_name):
        raise InputError(f"{text} does not exist", "Give a change's name, or a path to a project.")
    return [find_change(text, root)]


def find_change(name: str, root: Path) -> Target:
    """Find a change by its name: an active one, or else an archived one."""
    active = active_changes(root)
    for target in (*active, *archived_changes(root)):
        path = target.folder
        bare = path.stem if os.path.isfile(path) else path.name
        if name in (bare, path.name) or (target.archived and name == "/".join(path.parts[-2:])):
            return target
    names = [target.folder.name for target in active]
    choices = f"The active changes are {listing(names)}." if names else "It has no active changes."
    raise InputError(f"the project has no change `{name}`", did_you_mean(name, names) or choices)


def _at_path(path: Path) -> list[Target]:
    root = _root_above(path)
    if root == path:
        return active_changes(path)
    for layout in layouts():
        if (found := layout.find(path)) is not None:
            return found
    if layouts_of(path):
        return active_changes(path)
    if adopted := next(filter(None, (each.adopt(path, root) for each in layouts())), None):
        return [adopted]
    if root:
        message = f"{path.relative_to(root).as_posix()} is not part of a change"
        raise InputError(message, "Give a change's name or folder, or the project's folder.")
    raise no_project(path)


def no_project(path: Path) -> InputError:
    """Say that there is no project at or above a path, and what to do."""
    if not layouts():
        for broken in (each for each in Plugins().findings() if each.code == "plugin-failed"):
            return InputError(broken.message, broken.fix or "")
        fix = "Run `pip install veriplan-plans`, or `pip install veriplan` for everything."
        return InputError("no plan format is installed", fix)
    start = "".join(f", or make one with `{each.start}`" for each in layouts()[:1] if each.start)
    fix = f"Run veriplan inside a project, give the path to one{start}."
    if below := projects_below(path):
        fix = f"Give one or more of the projects below it: {below}."
    signs = ((it.name, f"{it.home}/ folder" if it.default else it.plans) for it in layouts())
    kinds = " or ".join(f"{name} project (no {sign})" for name, sign in signs)
    return InputError(f"there is no {kinds} at or above {path}", fix)


def projects_below(top: Path) -> str:
    """Look a few levels down, so that the top of a monorepo can name its projects."""
    return ", ".join(f"`{each.as_posix()}`" for each in _projects_below(top))


def _projects_below(top: Path) -> Iterator[Path]:
    for folder, below, _ in islice(os.walk(top), _MAX_FOLDERS):
        place = Path(folder).relative_to(top)
        homes = {it.home for it in layouts() if it.home in below and it.holds(Path(folder))}
        if homes and place.parts:
            yield place
        wanted = (
            it for it in below if not it.startswith(".") and it not in (*homes, "node_modules")
        )
        below[:] = sorted(wanted) if len(place.parts) < _MAX_DEPTH else []
