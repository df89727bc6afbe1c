"""From the headings of a task list, with their numbers and markers, to phases."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate

from veriplan import (
    MAX_TASKS,
    ORDER_KEYS,
    Document,
    Finding,
    InputError,
    Location,
    Note,
    Phase,
    Ref,
    Rule,
    Unread,
)
from veriplan.wording import narrow, within_edits
from veriplan_plans.markdown.blocks import BOX, Block
from veriplan_plans.markdown.near_flags import near_flags
from veriplan_plans.markdown.notes import (
    MISSPELT_NOTE,
    ONLY_TEXT,
    at_odds,
    failure_note,
    order_note,
    read_targets,
)
from veriplan_plans.markdown.tasks import MISPLACED_TASK, Draft, Prose, checkbox, gather, id_of
from veriplan_plans.sentences.opaque import hide_code
from veriplan_plans.sentences.patterns import lazy

_NUMBER = lazy(
    r"(?:phase\s*(\d+[a-z]?)(?!\.\d)\b"
    r"|(\d{1,4})(?=[.):]?(?:\s|$)|[.,]\D))[\s.,):–—-]*",
    re.IGNORECASE,
)
_BRACKETS = lazy(r"\\?\[([^\[\]]*?)\\?\](?![(])")
_CONCURRENT = ("concurrent", "parallel")
_GUARDS = ("needs", "unless", "onfailure", "onfail", "onerror", "iffails", "iffailed")
_NAMES_A_STEP = lazy(r":.*\d|^\W*on.?fail\w*\W*$")
_CONCURRENT_WORD = lazy(r"\b(?:concurrent(?:ly)?|parallel)\b", re.IGNORECASE)
_WAITING = lazy(
    r"[(\[] ?(?:after|needs|depends(?: on)?|on.?failure|unless):? ?(?:phases? )?(?:t?\d|none\b)"
    r"|after ?: ?(?:\d|none\b)|\[ ?(?:after|needs|on-failure|unless) ?:(?![^\]]*\]\()",
    re.IGNORECASE,
)
_LIMIT = lazy(r"\[[^\[\]]{0,80}\b(?:concurrent|parallel) ?[:=]? ?\d+[^\[\]]{0,80}\]", re.IGNORECASE)
_MARKER_JOINT = lazy(r";|,(?= ?(?!and |or |phases? |tasks? |t\d)[a-z])")
_OTHER_MARKER = lazy(r"\[(?:p|unordered|any order)\]|(?:\s[-–—]+ |<)(?:concurrent|parallel)>?$")
"""Other ways to write `[concurrent]`, with a task's `[P]` among them."""
_BRACKETED = lazy(r"(?=[\[{]([^\]}]{1,60})|\(([^)]{1,60}))|(\S{1,20})[\]}]")


CONCURRENT_HINT = Rule(
    code="concurrent-hint",
    severity="info",
    cause="A heading has the word, but not the marker `[concurrent]`.",
    reason="Without the marker its tasks run one after another.",
    fix="Add the marker, if they can run at once.",
    place="tasks",
    bad="## 1. Concurrent work\n- [ ] 1.1 Build\n- [ ] 1.2 Ship",
    good="## 1. Work [concurrent]\n- [ ] 1.1 Build\n- [ ] 1.2 Ship",
)


@dataclass(slots=True)
class Section:
    """A heading, and what stands between it and the next."""

    location: Location
    level: int = 7
    heading: str = ""
    title: str = ""
    number: str | None = None
    concurrent: bool = False
    after: tuple[Ref, ...] | None = None
    notes: tuple[Note, ...] = ()
    """Those that it gives to each task under it. They do not make those one phase."""
    gives_notes: bool = False
    """Some task is there to take them."""
    block: Block | None = None
    remarks: list[Finding] = field(default_factory=list)
    slips: list[str] = field(default_factory=list)
    """What was probably meant as a marker, and why it is none."""
    covers: list[Location] = field(default_factory=list)
    """The tasks under it and under its subheadings."""
    above: tuple[Section, ...] = ()
    blocks: list[Block] = field(default_factory=list)
    drafts: list[Draft] = field(default_factory=list)

    @property
    def marked(self) -> bool:
        return self.concurrent or self.after is not None


def read_heading(block: Block) -> Section:
    text, location = narrow(block.source.text), block.source.location
    section = Section(location, block.level, block=block)
    pieces, done = [], 0
    # Markers are often set as code, to keep their brackets from looking like a link.
    unquoted = re.sub(r"`(\[[^`]{0,200}\])`", r" \1 ", text)
    for bracket in _BRACKETS.finditer(hide_code(unquoted)):
        if _read_markers(bracket[1].lower().strip(), section):
            pieces.append(unquoted[done : bracket.start()])
            done = bracket.end()
    rest = "".join((*pieces, unquoted[done:])) if pieces else text
    section.heading = " ".join(rest.replace("**", "").split())
    numbered = _NUMBER.match(section.heading)
    section.number = (numbered[1] or numbered[2]).lower() if numbered else None
    section.title = section.heading[numbered.end() if numbered else 0 :]
    section.slips += _near_markers(hide_code(section.heading.lower()))
    if not section.concurrent and not section.slips and _CONCURRENT_WORD.search(section.title):
        message = "this heading speaks of concurrency, but its tasks run one after another"
        fix = "If they may run at once, add [concurrent] to the heading."
        section.remarks.append(
            CONCURRENT_HINT.finding(message, location, fix, evidence="heuristic")
        )
    return section


def _near_markers(text: str) -> Iterator[str]:
    """Find a marker with a slip in its word, its colon or its brackets."""
    for found in _BRACKETED.finditer(text):
        words = found[found.lastindex or 0]
        # In square brackets the first word decides. `(parallel uploads)` is only a title.
        first = re.split(r"[\s:;,]", words.strip())[0] if found[1] else words
        spellings = (first, words, words.replace(":", ""), text[found.start() :][:20])
        for letters in (re.sub(r"[^a-z]", "", each.partition(":")[0]) for each in spellings):
            waits = within_edits(letters, "after", 1) and re.search(r"\d|no|:", words)
            if (
                waits
                or any(within_edits(letters, each, 2) for each in _CONCURRENT)
                or (
                    _NAMES_A_STEP.search(words)
                    and any(within_edits(letters, it, 1) for it in _GUARDS)
                )
            ):
                yield f"[{words.strip('[(')}] is not a marker, so it changes nothing"
    for (start, end), meant in near_flags(text):
        yield f'"{text[start:end].strip()}" is not read as [{meant}], so it changes nothing'
    if other := _OTHER_MARKER.search(text):
        yield f'"{other[0].strip()}" is not a marker of a heading, so it changes nothing'
    if _WAITING.search(text):
        yield "what this heading says it waits for is read as text, so it changes nothing"


def _read_markers(text: str, section: Section) -> bool:
    """Take in what one pair of brackets holds, if it holds nothing but markers."""
    concurrent, after, notes = False, None, section.notes
    for part in _MARKER_JOINT.split(" ".join(text.split())):
        key, _, value = map(str.strip, part.partition(":"))
        if key in _CONCURRENT and not value:
            concurrent = True
        elif key == "after" and (value == "none" or read_targets(value, phases=True)):
            after = read_targets(value, phases=True)
        elif (note := _marker_note(key, value, section.location)) and not at_odds((*notes, note)):
            notes += (note,)
        else:
            return False
    section.notes = notes
    section.concurrent |= concurrent
    if after is not None:
        section.after = (*(section.after or ()), *after)
    return True


def _marker_note(key: str, value: str, location: Location) -> Note | None:
    if key in ORDER_KEYS and key != "after":
        return order_note(key, value, location, heading=True)
    return failure_note(key, value, location)


def _hand_down(sections: Sequence[Section]) -> None:
    """Give each task the notes of the headings above it. The title's cover its whole file."""
    title = next((each for each in sections[1:2] if each.level == 1 and not each.number), None)
    shared: dict[tuple[Note, ...], tuple[Note, ...]] = {}
    for section in sections:
        around = [*section.above, section]
        if title and not title.drafts and all(each is not title for each in around):
            around.insert(0, title)
        notes = tuple(note for each in around for note in each.notes)
        notes = shared.setdefault(notes, notes)
        for draft in section.drafts:
            draft.markers = notes
        for each in around if section.drafts else ():
            each.gives_notes = True


_LIST_NUMBER = lazy(r"[ \t>]*(\d{1,9})[.)]")
_BOX_LINE = rf"^[ \t>]*(?:[-*+]|\d{{1,9}}[.)])[ \t]*{BOX.pattern}"
_SURE_TASK_LINE = lazy(rf"{_BOX_LINE}[ \t*]*(?:T\d|\d+\.\d)|^[-*+] {BOX.pattern}", re.MULTILINE)
"""A box with an id, or at the margin. Any other may be a step of the task above it."""
_WRITE_MARKER = (
    "Write [concurrent], [after: 1, 2], [after: none], [stop-on-failure], [always], [needs: 2] or "
    f"[on-failure: 1.3, 4] on its tasks' heading. {ONLY_TEXT}"
)


def refuse_too_many_tasks(document: Document) -> None:
    """Count without parsing, so that a plan far past the limit is refused at once."""
    if document.text.count("[") > MAX_TASKS:
        for count, found in enumerate(_SURE_TASK_LINE.finditer(document.text)):
            if count == MAX_TASKS:
                line = document.text.count("\n", 0, found.end()) + 1
                raise _too_many(Location(document.path, line))


def _too_many(location: Location) -> InputError:
    message = f"the plan passes the limit of {MAX_TASKS:,} tasks"
    return InputError(message, "Split it into several changes.", location)


def read_phases(
    files: Mapping[Document, Sequence[Block]], keys: frozenset[str]
) -> tuple[tuple[Phase, ...], list[Finding], list[Prose]]:
    """Read task files as one plan. A heading reaches no further than its own file."""
    everything: list[Section] = []
    for file, blocks in files.items():
        _hand_down(in_file := _sections(file, blocks))
        everything += in_file
    findings: list[Finding] = []
    sections = _fold_marked(everything, findings)
    prose: list[Prose] = []
    around = dict(_read_around(everything, findings, prose))
    numbers = {section.number for section in sections}
    taken = numbers | {outer.number for section in sections for outer in section.above}
    phases = []
    for position, section in enumerate(sections, 1):
        fallback = f'"{section.title}"' if str(position) in taken else str(position)
        near = around[section.location]
        phase = Phase(
            id=section.number or fallback,
            title=section.title,
            heading=section.heading,
            location=section.location,
            tasks=tuple(draft.finish(keys, near, prose) for draft in section.drafts),
            concurrent=section.concurrent,
            after=section.after,
            within=tuple(each.number for each in section.above if each.number),
        )
        phases.append(phase)
        findings += _misnumbered(phase, section)
    tasks = [each for phase in phases for task in phase.tasks for each in task.walk()]
    if len(tasks) > MAX_TASKS:
        raise _too_many(tasks[MAX_TASKS].location)
    return tuple(phases), findings, prose


def _sections(file: Document, blocks: Sequence[Block]) -> list[Section]:
    if not any(map(checkbox, blocks)):
        return _sections_of_headings(file.path, blocks)
    sections = [Section(Location(file.path))]
    for block in blocks:
        if block.kind == "heading" or _is_bold_task(block):
            _open(block if block.kind == "heading" else block._replace(level=6), sections)
        else:
            sections[-1].blocks.append(block)
    for section in sections:
        section.drafts, section.blocks = gather(section.blocks)
    sections = _fold_groups(sections)
    _number_by_list(file, [draft for section in sections for draft in section.drafts])
    return sections


def _open(heading: Block, sections: list[Section]) -> None:
    section = read_heading(heading)
    outer = (*sections[-1].above, sections[-1])
    section.above = tuple(each for each in outer if each.level < heading.level)
    sections.append(section)


def _is_bold_task(block: Block) -> bool:
    """Whether a paragraph is `**Task 1: Pack**`, which people write for a heading."""
    text = block.source.text
    bold = block.kind == "paragraph" and not block.level and text.startswith("**")
    return bool(bold and "\n" not in text and (found := id_of(block.source)) and found["noun"])


def _fold_groups(sections: list[Section]) -> list[Section]:
    """Make `### Task 1.1` above boxes with no ids a group of those boxes, in the section above."""
    ids = {found["id"] for each in sections for it in each.drafts if (found := it.numbered)}
    kept = sections[:1]
    for section in sections[1:]:
        if group := _as_group(section, ids):
            if section.drafts:
                group.subtasks = section.drafts
                group.checked = all(it.checked for it in section.drafts)
            for block in section.blocks:
                if block.kind != "paragraph":
                    kept[-1].blocks.append(block)
                elif block.opens_item and _is_above_boxes(block, section):
                    group.bullets.append(block.source)
                else:
                    group.asides.append(block.source)
            kept[-1].drafts.append(group)
        else:
            kept.append(section)
    return kept


def _is_above_boxes(block: Block, section: Section) -> bool:
    """A bullet below a box could be meant for that box, so it is not the heading's for certain."""
    return not section.drafts or block.source.location < section.drafts[0].location


def _as_group(section: Section, ids: Collection[str]) -> Draft | None:
    """Give the task that a heading is, if no box has its id and none under it has any."""
    plain = not (section.marked or section.notes)
    group = _heading_task(section.block) if section.block and plain else None
    name = group.numbered if group else None
    if not name or name["id"] in ids or any(draft.numbered for draft in section.drafts):
        return None
    # With no box under it, only `Task 1.1` or `T1.1` is one, in a file whose boxes have no ids.
    return group if section.drafts or (name["lead"] and not ids) else None


def _number_by_list(file: Document, drafts: Sequence[Draft]) -> None:
    """Take the numbers of `1. [ ] Pack` for ids, unless they restart or clash with other ids."""
    bare = [draft for draft in drafts if not draft.numbered]
    lines = file.text.split("\n") if bare else []
    items = (_LIST_NUMBER.match(lines[draft.location.line - 1]) for draft in bare)
    numbered = [(draft, item[1]) for draft, item in zip(bare, items, strict=True) if item]
    ids = [number for _, number in numbered]
    ids += [found["id"] for draft in drafts if numbered and (found := draft.numbered)]
    for draft, number in numbered if len(set(ids)) == len(ids) else ():
        draft.number = number


def _sections_of_headings(file: str, blocks: Sequence[Block]) -> list[Section]:
    """Read a file with no checkboxes, where the numbered headings are the tasks."""
    sections = [Section(Location(file))]
    open_drafts: list[Draft] = []
    for block in blocks:
        if block.kind == "paragraph" and open_drafts:
            draft = open_drafts[-1]
            (draft.bullets if block.opens_item else draft.asides).append(block.source)
        elif block.kind in ("paragraph", "indented"):
            sections[-1].blocks.append(block)
        elif block.kind == "heading":
            while open_drafts and open_drafts[-1].depth >= block.level:
                open_drafts.pop()
            if task := _heading_task(block):
                (open_drafts[-1].subtasks if open_drafts else sections[-1].drafts).append(task)
                open_drafts.append(task)
            elif not open_drafts:
                _open(block, sections)
    return sections


def _heading_task(block: Block) -> Draft | None:
    source = block.source
    if box := BOX.match(source.text):
        source = source.cut(box.end(), len(source.text))
    numbered = id_of(source)
    if numbered and (numbered["lead"] or "." in numbered["id"]):
        return Draft(source, block.level, checked=bool(box and box[1] in ("x", "X")))
    return None


def _fold_marked(sections: list[Section], findings: list[Finding]) -> list[Section]:
    """Keep the sections with tasks. A marker covers the tasks under subheadings too."""
    for section in sections:
        owner = next((outer for outer in section.above if outer.marked), None)
        for each in (*section.above, section):
            each.covers += (draft.location for draft in section.drafts)
        if owner and section.drafts:
            if _is_a_peer(section, owner):
                findings.append(_misplaced_heading(section, owner))
            owner.drafts += section.drafts
            section.drafts = []
        if owner and section.marked:
            findings.append(_nested_marker(section, owner))
    kept = [section for section in sections if section.drafts]
    # `# Phase 1 tasks` above `## 1. Set up` is a title, not a second phase 1.
    for section in kept:
        for outer in section.above:
            if _is_a_peer(section, outer):
                findings.append(_misplaced_heading(section, outer))
            if outer.number == section.number and not outer.drafts:
                outer.number = None
    return kept


NESTED_MARKER = Rule(
    code="nested-marker",
    severity="blocker",
    cause="A marked heading stands inside a marked phase.",
    reason=(
        "A marker covers the tasks under its subheadings, so a second one leaves their "
        "order in doubt."
    ),
    fix="Keep markers on one level of headings.",
    place="tasks",
    bad="## 1. Work [concurrent]\n### Apps [concurrent]\n- [ ] 1.1 Build\n- [ ] 1.2 Ship",
    good="## 1. Work [concurrent]\n### Apps\n- [ ] 1.1 Build\n- [ ] 1.2 Ship",
    lowest="blocker",
)


def _nested_marker(section: Section, owner: Section) -> Finding:
    message = f"this marker stands inside the marked phase on line {owner.location.line}"
    fix, unread = "Keep the markers on one level of headings.", Unread("order", ())
    return NESTED_MARKER.finding(message, section.location, fix, unread=unread)


def _is_a_peer(section: Section, outer: Section) -> bool:
    """Whether `### 2. Deploy`, with its task 2.1, stands inside `## 1. Prepare`, with its 1.1."""

    def numbers_its_tasks(each: Section) -> bool:
        first = each.number and each.drafts and each.drafts[0].numbered
        return bool(first and first["id"].startswith(f"{each.number}."))

    return section.number != outer.number and all(map(numbers_its_tasks, (section, outer)))


def _misplaced_heading(section: Section, outer: Section) -> Finding:
    message = f"phase {section.number} stands inside phase {outer.number}, for its heading's level"
    fix = "Give both headings as many `#`, or number its tasks as part of the outer phase."
    unread = Unread("order", (outer.covers[0], *section.covers))
    return MISPLACED_TASK.finding(message, section.location, fix, unread=unread)


def _read_around(
    sections: Sequence[Section], findings: list[Finding], prose: list[Prose]
) -> Iterator[tuple[Location, tuple[Location, ...]]]:
    """Take in the headings and the text between tasks. Yield the tasks near each heading."""
    covered = [tuple(section.covers) for section in sections]
    earlier = accumulate(covered, _or_else)
    later = list(accumulate(reversed(covered), _or_else))[::-1]
    for section, own, before, after in zip(sections, covered, earlier, later, strict=True):
        around = own or (*before[-1:], *after)
        yield section.location, around
        findings += section.remarks if own else ()
        idle = (section.marked and not own) or (section.notes and not section.gives_notes)
        if idle:
            section.slips.append("this heading has a marker, but no task is under it")
        is_title = section.level == 1 and not section.above and not section.number
        if section.slips and (own or idle or is_title):
            slip, place = section.slips[0], section.location
            unread = Unread("order", None if is_title and not own else around)
            fix = _WRITE_MARKER
            if limit := _LIMIT.search(section.heading):
                slip = f"{limit[0]} is refused: under a limit, a task's timing depends on others"
                fix = "Write [concurrent], and chain the tasks that must take turns with `after`."
            findings.append(MISSPELT_NOTE.finding(slip, place, fix, unread=unread))
        if section.block and not section.slips:
            heading = replace(section.block.source, text=section.title)
            prose.append(Prose(heading, "heading", own, around))
        prose += (
            Prose(block.source, "code" if block.kind == "indented" else "loose", own, around)
            for block in section.blocks
        )


def _or_else(last: tuple[Location, ...], own: tuple[Location, ...]) -> tuple[Location, ...]:
    return own or last


def _misnumbered(phase: Phase, section: Section) -> Iterator[Finding]:
    """OpenSpec wants a task's first number to be that of the heading which it stands under."""
    numbers = (*phase.within, *filter(None, [section.number]))
    for task in phase.tasks if numbers else ():
        if task.id and "." in task.id and task.id.partition(".")[0] not in numbers:
            message = f"{task.label} stands under the heading of phase {numbers[-1]}"
            fix = "Move it to its own phase, or renumber it. It runs where it stands."
            yield MISPLACED_TASK.finding(message, task.location, fix)
