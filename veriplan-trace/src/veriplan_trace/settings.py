"""The setting `tests`: how a project runs its tests, and where that leaves their results."""

from __future__ import annotations

from glob import glob
from pathlib import Path
from typing import NamedTuple, cast

from veriplan import Section, Settings

SECTION = Section("tests", {"command": str, "junit": list})


class Runner(NamedTuple):
    command: str
    """For a shell in the code's folder. Empty if the settings give none."""
    junit: tuple[str, ...]
    """The JUnit files that it writes, from that folder. They may have wildcards."""

    def results(self, root: Path) -> list[Path]:
        """List the JUnit files that exist."""
        names = (name for each in self.junit for name in glob(each, root_dir=root, recursive=True))
        return sorted({root / name for name in names})


def runner_of(settings: Settings) -> Runner:
    section = settings.sections.get(SECTION.name, {})
    return Runner(str(section.get("command", "")), (*cast("list[str]", section.get("junit", ())),))
