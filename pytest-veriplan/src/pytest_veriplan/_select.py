"""Which requirements pytest's arguments ask for, and which tests those bring with them."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import pytest

from pytest_veriplan._items import Item, RequirementItem
from veriplan.layout import layouts_of, target_of
from veriplan.wording import folded

_BY_TITLE = "veriplan:this-title"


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


def names_only_tests(config: pytest.Config, root: Path) -> bool:
    """Tell whether each argument is a test's node id, as from an editor's run button."""
    given = config.args_source is pytest.Config.ArgsSource.ARGS
    return given and all("::" in it for it in config.args) and not spec_arguments(config, root)


def bringing_tests(config: pytest.Config, arguments: Sequence[Argument]) -> list[Argument]:
    """Pick those that bring their linked tests. Beside paths to tests, only a node id does."""
    return [each for each in arguments if each.name or len(arguments) == len(config.args)]


def linked_to(items: Iterable[Item], tests: Iterable[pytest.Item]) -> list[pytest.Item]:
    wanted = {link.test for item in items for link in item.links}
    return [test for test in tests if test.nodeid in wanted]


def linked_from(tests: Iterable[pytest.Item], items: Iterable[Item]) -> list[Item]:
    named = {each.nodeid for each in tests}
    requirements = (each for each in items if isinstance(each, RequirementItem))
    return [each for each in requirements if any(link.test in named for link in each.links)]


@contextmanager
def titles_as_keywords(
    config: pytest.Config, items: Sequence[Item], tests: Sequence[pytest.Item]
) -> Iterator[None]:
    """While `-k` selects, let it take a whole title, and match a test by its requirement's."""
    given: str = config.option.keyword
    requirements = [each for each in items if isinstance(each, RequirementItem)] if given else []
    whole = folded(given)
    named = [it for it in requirements if whole in map(folded, (it.name, it.requirement.id))]
    if named and not given.isidentifier():  # To pytest, it is an error or means something else.
        for each in (*named, *linked_to(named, tests)):
            each.extra_keyword_matches.add(_BY_TITLE)
        config.option.keyword = _BY_TITLE
    else:
        # A word after `not` is left alone: `not slow` must keep the tests of "Slow clients".
        words = takewhile(lambda word: word != "not", re.findall(r"[^\s()]+", given))
        for word in {*words} - {"and", "or"}:
            matching = (each for each in requirements if word.lower() in each.name.lower())
            for test in linked_to(matching, tests):
                test.extra_keyword_matches.add(word)
    try:
        yield
    finally:
        config.option.keyword = given
