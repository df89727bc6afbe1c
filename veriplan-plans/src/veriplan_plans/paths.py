"""The files that a task names, and which of them it writes, to judge by its words."""

from __future__ import annotations

import re
from collections.abc import Iterator

from veriplan import Task
from veriplan.wording import narrow
from veriplan_plans.sentences.patterns import lazy

_SUFFIXES = (
    "astro bicep c cc cfg cjs conf cpp cs cshtml csproj css csv dart ex exs fs gd go gradle "
    "graphql h hpp html ini java js json jsx kt kts less lock lua md mdx mjs mts php prisma "
    "properties proto ps1 py razor rb rs rst scala scss sh sql svelte swift tf toml ts tsx txt vue "
    "xaml xml yaml yml zig"
)
_PART = r"(?:[A-Za-z0-9_.@$+~-]|\[[\w.]+\]|\([\w-]+\)(?=/))+"
_PATH = lazy(
    rf"(?<![A-Za-z0-9_/\\.*{{}}<>@$~+\]-])/?(?:{_PART}[/\\])*"
    rf"(?:{_PART}\.(?:{'|'.join(_SUFFIXES.split())})|Dockerfile|Makefile|\.gitignore|\.env\.example)"
    r"(?![A-Za-z0-9_/(*-]|\.[A-Za-z0-9])"
)
_LIBRARY = lazy(r"(?i)(?:node|next|nuxt|vue|react|express|nest|chart|three|d3|pdf|ethers)\.js")
_FOLDER = lazy(r"(?<![\w/.:-])(?:[\w.@-]+/)+(?:[\w@-]+(?=`))?(?![\w.\[(])")
_IN_FOLDER = lazy(r"`? (?:in|under|inside|for) `?((?:[\w.@-]+/)+[\w@-]*)(?![\w./])")
_EVERYWHERE = lazy(
    r"(?i)(?:index|__init__|mod|lib|main|page|route|layout|readme|package|tsconfig|types|cargo"
    r"|conftest|build\.gradle|strings)\.\w+"
)
"""The names that many folders of one project have."""
_TEST_FILE = lazy(r"(?i:(?:^|[/_.-])(?:tests?|specs?|e2e)[/_.-])|Tests?[./]|\.rs$")
"""Rust keeps unit tests in the file that they test."""
_PLAN_FILE = lazy(
    r"(?:^|/)(?:spec|plan|tasks|research|data-model|quickstart|design|requirements)\.md$"
    r"|(?:^|/)contracts/"
)

_WRITE = (
    r"add|append|build|change|configure|convert|create|define|delete|document|edit|enhance|expand"
    r"|export|extend|extract|fix|generate|implement|insert|integrate|migrate|modify|move|record"
    r"|refactor|register|remove|rename|replace|rewrite|set up|update|wire|write"
)
_LEAD = r"(?:\[[^\]]{0,20}\]|[\W_]|and |then |also )*"
_WRITES = lazy(rf"{_LEAD}(?:{_WRITE})\b", re.IGNORECASE)
_CREATES = lazy(rf"{_LEAD}create\b", re.IGNORECASE)
_NEW_FOLDER = lazy(rf"{_CREATES.pattern} (?:the )?`((?:[\w.@-]+/)+)`", re.IGNORECASE)
"""A task that makes a folder may name the files that it puts there from that folder."""
_THEN_WRITES = lazy(rf"\b(?:and|then|by) (?:{_WRITE})\b", re.IGNORECASE)
_ONLY_LOOKS = lazy(
    rf"{_LEAD}(?:manually )?(?:analy[sz]e|audit|check|compare|confirm|ensure|examine|execute"
    r"|identify|inspect|inventory|load|measure|parse|read|re-?run|review|run|scan|search|study"
    r"|validate|verify|运行|验证|检查|确认|執行|驗證)(?![a-z])",
    re.IGNORECASE,
)
_TESTS = lazy(rf"{_LEAD}(?:(?:write|add|create) )?(?:[\w-]+ ){{0,2}}tests?\b", re.IGNORECASE)
_RECORDS = lazy(r"(?i)\b(?:update|document|record|write|capture|create|append|note)\b")

# Each of these matches the words just before a path.
_NOUN = r"(?:(?:the|a|an|new|existing|root|file|module|current) )*$"
_SOURCE = lazy(
    r"\b(?:from|per|see|like|as|using|uses?|via|against|with|by|on|for|of|than|e\.g\.,?|cf\.?"
    r"|follow(?:s|ing)?|match(?:es|ing)?|mirror(?:s|ing)?|extends|extending|referenc\w+|reads?"
    r"|reading|imports?|importing|loads?|loading|calls?|calling|runs?|running|reus\w+|replacing"
    r"|(?:according|similar|refer|link|links|linking|pointing|compared) to"
    r"|(?:as|defined|described|documented|specified|listed|found|used|shown|patterns?) in"
    rf"|参考|参照|根据|基于):? ?{_NOUN}",
    re.IGNORECASE,
)
_DESTINATION = lazy(
    rf"(?:\b(?:in|into|to|at|under|inside|within|{_WRITE})|\b(?:files?|path|location):|→|->)"
    rf" ?{_NOUN}",
    re.IGNORECASE,
)
_LISTED = lazy(r" ?(?:\([^()]*\))? ?(?:,|,? ?and(?: in)?|&|\+|和|与|及) ?")
_FILE_LABEL = lazy(r"[\W_]*(?:(?:test|target|new) )?(?:files?|path|location)\W*:", re.IGNORECASE)
_CLAUSE = lazy(r"(?:`[^`]*`|(?!; |(?<!e\.g)(?<!i\.e)\. [A-Z]| [—–] |。).)+")
_REACH = 60


def written_files(task: Task) -> list[str]:
    """List the files that a task seems to write. One in a `writes` note is decided elsewhere."""
    declared = {plain_path(it) for note in task.notes if note.key == "writes" for it in note.items}
    return [name for name, written in named_files(task).items() if written and name not in declared]


def named_files(task: Task) -> dict[str, bool]:
    """Map each file that a task's line or bullets name to whether the task writes it."""
    found: dict[str, bool] = {}
    tests = bool(_TESTS.match(task.text))
    made = _NEW_FOLDER.match(task.text)
    for at, text in enumerate((task.text, *(each.text for each in task.bullets))):
        if "." in text or "file" in text:
            folder = made[1] if made and at and _CREATES.match(text) else ""
            for path, written in _in_text(" ".join(narrow(text).split()), opens=not at):
                name = path if path.partition("/")[0] in folder.split("/")[:1] else folder + path
                is_subject = tests and not _TEST_FILE.search(name)
                found[name] = found.get(name, False) or (written and not is_subject)
    for note in (each for each in task.notes if each.key in ("reads", "writes")):
        found.update(
            (name, note.key == "writes") for it in note.items if (name := plain_path(it)) in found
        )
    return found


def plain_path(path: str) -> str:
    return path.strip(" `").replace("\\", "/").removeprefix("./").removeprefix("/")


def _in_text(text: str, *, opens: bool) -> Iterator[tuple[str, bool]]:
    """A task's line writes the first file that it does not give as a source, or list of such.

    What follows that, in a later clause or a bullet, writes a file only if it says so.
    """
    searching = opens and not _ONLY_LOOKS.match(text)
    for clause in (each[0] for each in _CLAUSE.finditer(text)):
        says_so = bool(_WRITES.match(clause) or _FILE_LABEL.match(clause))
        end, written, done = 0, False, False
        for path in _PATH.finditer(clause):
            before = re.sub(r"[`*\"']", "", clause[end : path.start()])
            near = before[-_REACH:]
            if _THEN_WRITES.search(before):
                says_so, done = True, False
            if not (end and _LISTED.fullmatch(before)):
                aimed = bool(_DESTINATION.search(near))
                inside = clause.count("(", 0, path.start()) > clause.count(")", 0, path.start())
                alone = near.endswith("(") and clause[path.end() :].lstrip("`").startswith(")")
                written = (
                    not (done or _SOURCE.search(near) or _in_command(clause, path))
                    and (searching or (says_so and aimed))
                    and (not inside or alone or (aimed and searching))
                )
            end = path.end()
            if name := _name(path, text):
                own = written and (not _PLAN_FILE.search(name) or _records(clause, near))
                searching, done = searching and not own, done or own
                yield name, own


def _records(clause: str, before: str) -> bool:
    """Whether a task edits one of the plan's own documents, which it far more often only cites."""
    return bool(_RECORDS.search(clause[:_REACH]) and _DESTINATION.search(before))


def _in_command(clause: str, path: re.Match[str]) -> bool:
    """Whether a path follows other words in a code span, as in `pytest tests/test_a.py`."""
    opened = clause.count("`", 0, path.start()) % 2
    return bool(opened and " " in clause[clause.rfind("`", 0, path.start()) : path.start()])


def _name(path: re.Match[str], text: str) -> str | None:
    """Give a path in one spelling; None if it is no file, or could be that of several folders."""
    name = plain_path(path[0])
    if _LIBRARY.fullmatch(name) or name.startswith("@") or "..." in name.replace("[...", ""):
        return None
    if (folder := _IN_FOLDER.match(path.string, path.end())) and not name.startswith(folder[1]):
        return f"{folder[1].rstrip('/')}/{name}"
    return None if _EVERYWHERE.fullmatch(name) and _FOLDER.search(text) else name
