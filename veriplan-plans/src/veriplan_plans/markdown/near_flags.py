"""Slips for the notes and markers that name no task: `(stop on failure)`, `[alway]`, `(retry: 2)`.

Such a note is a few words that fill one part of some brackets. So `(always use TLS)` is only text.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from veriplan.wording import within_edits
from veriplan_plans.markdown.notes import FLAGS, MOST_RETRIES
from veriplan_plans.sentences.patterns import lazy

_CAUSES = "onfailure onfail onfails onerror onerr iffails iffailed ifitfails ifthisfails".split()
_SPELLINGS = {
    **{verb + cause: FLAGS[0] for verb in ("stop", "abort", "halt") for cause in _CAUSES},
    **{"continue" + cause: FLAGS[1] for cause in _CAUSES},
    **{cause + verb: FLAGS[0] for verb in ("stop", "abort", "halt") for cause in _CAUSES},
    **{cause + verb: FLAGS[1] for verb in ("continue", "ignore") for cause in _CAUSES},
    "failfast": FLAGS[0],
    **dict.fromkeys(("allowfailure", "ignorefailure"), FLAGS[1]),
    **dict.fromkeys(("always", "alwaysrun", "alwaysruns", "runalways", "ifalways"), FLAGS[2]),
}
"""With those of GitHub Actions, GitLab and their like."""
_WORDS = frozenset({"aways", "allays", "always on", "retires"})
_NUMBERS = "zero one two three four five six seven eight nine ten".split()
_RETRIES = ("retries", "retry", "maxretries")
_TRIES = ("attempts", "tries", "maxattempts", "maxtries")

_GROUP = lazy(r"[(\[{][^()\[\]{}\n]{2,400}(?:[)\]}](?![(\[])|$)|\S{2,32}[)\]}]", re.MULTILINE)
_ITEM = lazy(r"[^()\[\]{};,]+")
_SETTING = lazy(r"[:=] ?(?:true|yes|on|false|no|off)\W*$")
_COUNT = lazy(r"\W*([a-z _-]{4,12}?)\W*(\d{1,9})(?: ?x| times)?\W*|\W*(\d{1,9}) (retries)\W*")
_BARE = lazy(r"(?<![\w/-])(stop|continue)[-_]on[-_]failure[\s.]*$", re.MULTILINE)


def near_flags(text: str) -> Iterator[tuple[tuple[int, int], str]]:
    """Find slips in text whose notes are gone and whose code is hidden. Give what each meant."""
    text, done = text.replace("İ", "I").lower().replace("always()", "always  "), 0
    for group in _GROUP.finditer(text):
        items = list(_ITEM.finditer(text, *group.span()))
        for item in items:
            # Among English, as in "(never, sometimes, always)", the word is English too.
            english = bool(items[1:]) and ":" not in group[0] and ";" not in group[0]
            meant = "always" if group[0] == "[finally]" else _meant(item[0].strip())
            if meant and not (english and meant == "always"):
                if group[0][0] in "([{" or meant != "always":
                    done = group.end()
                    yield item.span(), meant
    if bare := _BARE.search(text, done):
        yield bare.span(), f"{bare[1]}-on-failure"


@lru_cache(maxsize=4096)
def _meant(words: str) -> str | None:
    if len(words) > 32 or words in _WORDS:
        return None
    if count := _COUNT.fullmatch(words):
        key, number = re.sub("[^a-z]", "", count[1] or count[4]), int(count[2] or count[3])
        if key in _TRIES and ":" in words:
            return f"retries: {min(max(number - 1, 0), MOST_RETRIES)}"
        if key in _RETRIES or within_edits(key, "retries", 1) or sorted(key) == sorted("retries"):
            return f"retries: {min(number, MOST_RETRIES)}"
        return None
    if (spelt := re.fullmatch(r"retries ?: ?(\w+)", words)) and spelt[1] in _NUMBERS:
        return f"retries: {_NUMBERS.index(spelt[1])}"
    letters = re.sub("[^a-z]", "", _SETTING.sub("", words))
    near = (
        flag
        for spelling, flag in _SPELLINGS.items()
        if within_edits(letters, spelling, 2 if spelling.endswith("failure") else 0)
        or (spelling == "always" and within_edits(letters, spelling, 1))
    )
    return _SPELLINGS.get(letters) or next(near, None)
