"""Regular expressions that are compiled when first used.

A plan needs few of the readers' patterns, and compiling all of them would slow every start.
"""

from __future__ import annotations

import re
from typing import cast


class _Lazy:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern = pattern
        self._flags = flags

    def __getattr__(self, name: str) -> object:
        """Keep what was asked for, so that the next use costs no more than with a real pattern."""
        value = vars(self)[name] = getattr(re.compile(self.pattern, self._flags), name)
        return value


def lazy(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Stand in for `re.compile`. Call the result's methods; do not pass it to those of `re`."""
    return cast("re.Pattern[str]", _Lazy(pattern, flags))
