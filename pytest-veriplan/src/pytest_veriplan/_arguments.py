"""Arguments that name specs, requirements and plans."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

import pytest

from pytest_veriplan._items import Item
from veriplan.layout import layouts_of, target_of


class Argument(NamedTuple):
    text: str
    path: Path
    name: str
    """All that follows the first `::`. pytest would split a title at `::` and `[`."""

    @property
    def may_hold_tests(self) -> bool:
        return not self.name and self.path.is_dir()


def spec_arguments(config: pytest.Config, root: Path) -> list[Argument]:
    """Pick the command's arguments that are plans, or folders or Markdown files among them."""
    if config.args_source is not pytest.Config.ArgsSource.ARGS:
        return []
    found, homes = [], [root / each.home for each in layouts_of(root)]
    for text in config.args:
        file, _, name = text.partition("::")
        path = Path(os.path.abspath(config.invocation_params.dir / file))
        is_plan = path.suffix.lower() == ".md" or ((it := target_of(path)) and it.folder == path)
        if any(map(path.is_relative_to, homes)) and (
            os.path.isdir(path) or (is_plan and os.path.isfile(path))
        ):
            found.append(Argument(text, path, name))
    return found


def narrow(items: Sequence[Item], arguments: Sequence[Argument]) -> list[Item]:
    """Keep the items that the arguments name; all of them, if there are no arguments."""
    if not arguments:
        return list(items)
    by_path: defaultdict[Path, dict[str, Item]] = defaultdict(dict)
    for item in items:
        by_path[item.path][item.name] = item
    wanted: set[Item] = set()
    for text, path, name in arguments:
        if not name:
            below = [named for each, named in by_path.items() if each.is_relative_to(path)]
            wanted.update(item for named in below for item in named.values())
        elif name in by_path[path]:
            wanted.add(by_path[path][name])
        else:
            near = get_close_matches(name, by_path[path], n=1, cutoff=0)
            fix = f'Did you mean "{near[0]}"?' if near else "This run collects nothing there."
            raise pytest.UsageError(f"not found: {text}\n  {fix}")
    return [item for item in items if item in wanted]
