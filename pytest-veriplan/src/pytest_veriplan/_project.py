"""Opening the project that pytest's options choose."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest

import veriplan
from veriplan.layout import layouts, layouts_of, no_project


@contextmanager
def usage_errors() -> Iterator[None]:
    try:
        yield
    except veriplan.InputError as error:
        lines = map(veriplan.printable, f"veriplan: {error}".split("\n"))
        raise pytest.UsageError("\n".join(lines)) from error


def open_project(config: pytest.Config) -> veriplan.Project:
    """Open the project with the hooks of the conftest files that are loaded by now."""
    loaded = config.pluginmanager.list_name_plugin()
    conftests = [each for name, each in loaded if each and name.endswith("conftest.py")]
    choices = {name: _choice(config, name) for name in ("profile", "checker", "require_tests")}
    with usage_errors():
        project = veriplan.Project(root_of(config), choices, veriplan.Plugins(conftests))
        _named_changes(config, project)  # A wrong name is refused before any worker starts.
    return project


def chosen_verifiers(config: pytest.Config, project: veriplan.Project) -> list[veriplan.Verifier]:
    with usage_errors():
        named = [project.verifier(target) for target in _named_changes(config, project)]
        return named or [*project.changes, project.standing]


def _named_changes(config: pytest.Config, project: veriplan.Project) -> list[veriplan.Target]:
    names = _choice(config, "change")
    return veriplan.find_targets(names, project.root) if names else []


def _choice(config: pytest.Config, name: str) -> Any:
    """An option beats its ini key. None leaves the choice to the project's own settings."""
    try:
        value = config.getoption(f"veriplan_{name}") or config.getini(f"veriplan_{name}")
    except (TypeError, ValueError) as error:
        raise pytest.UsageError(f"veriplan_{name}: {error}") from error
    return None if value == "" else value


def root_of(config: pytest.Config) -> Path:
    here = config.invocation_params.dir
    if not layouts():
        raise no_project(here)
    if given := _choice(config, "root"):
        ini = None if config.getoption("veriplan_root") else config.inipath
        root: Path = (ini.parent if ini else here) / given
        if layouts_of(root):
            return veriplan.find_root(root) or root
        problem = f"{root} has no " + " or ".join(f"{each.home}/ folder" for each in layouts())
    elif found := veriplan.find_root(here) or veriplan.find_root(config.rootpath):
        return found
    else:
        problem = no_project(here).message
    raise veriplan.InputError(problem, "Set veriplan_root to the project's folder.")
