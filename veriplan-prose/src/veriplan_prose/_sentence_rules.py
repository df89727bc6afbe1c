"""The rules on how a sentence is built: its voice, its number of duties, and its length."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from veriplan_prose._reading import WORD, Advice, Context, Preview, Rule, Sentence, words

# prose-passive: passive voice, where it hides who has a duty or puts the actor last.

# Only verbs that someone must do. "Is required" and "is based on" describe a state.
_REGULAR = """
    add apply approve archive audit back block cache call capture check clean clear collect
    compute configure convert copy create delete deploy detect discard display document drop emit
    encrypt enforce evaluate execute export generate handle implement import inject install
    invalidate invoke load log merge migrate monitor move notify parse perform persist print
    process produce publish record redact refresh register reject remove render replace report
    resolve restart restore retry return review rotate save schedule sign start stop store test
    track trigger update upload validate verify
"""
_IRREGULAR = {
    "built": "build", "chosen": "choose", "dropped": "drop", "emitted": "emit", "logged": "log",
    "read": "read", "run": "run", "sent": "send", "shown": "show", "stopped": "stop",
    "written": "write",
}  # fmt: skip


def _participle(verb: str) -> str:
    return _y_as_i(verb).removesuffix("e") + "ed"


def _third_person(verb: str) -> str:
    stem = _y_as_i(verb)
    return stem + ("es" if stem.endswith(("i", "ss", "sh")) else "s")


def _y_as_i(verb: str) -> str:
    """Before an ending, "copy" becomes "copi", but "deploy" stays."""
    return re.sub(r"(?<=[^ao])y$", "i", verb)


_VERBS = {_participle(verb): verb for verb in _REGULAR.split()} | _IRREGULAR
_PASSIVE = re.compile(
    r"\b(?:(?P<modal>(?:shall|must|should)(?:\s+not|\s+never)?)"
    r"\s+be|is|are)\s+(?:\w+ly\s+)?(?P<verb>\w+)(?![\w-])",
    re.IGNORECASE,
)
_ACTOR = re.compile(
    r"\s+by\s+((?:the|an?|each)\s+(?:[\w-]+\s+){0,2}?[\w-]+)"
    r"(?=\s*(?:[,.;)]|$)|\s+(?:before|after|when|within|on|in|at)\b)"
)
# In a design, whoever carries out the plan does these, so the actor is known.
_AUTHORING = words("add build document implement migrate move remove replace run test update")
_BY = re.compile(r"\bby\b")
_SUBORDINATE = re.compile(
    r"\b(?:that|which|when|if|what|whether|how|where|until|unless)\b", re.IGNORECASE
)


def _passive_cue(preview: Preview) -> bool:
    found = preview.words
    if "be" not in found and "by" not in found:
        return False
    return any(
        word in _VERBS and ("be" in found[max(at - 2, 0) : at] or found[at + 1 : at + 2] == ["by"])
        for at, word in enumerate(found)
    )


def _find_passive(sentence: Sentence, _: Context) -> Iterator[Advice]:
    text = sentence.text
    for found in _PASSIVE.finditer(text):
        if not (verb := _VERBS.get(found["verb"].lower())):
            continue
        floor = max(found.start() - 200, 0)
        start = max(floor, *(text.rfind(mark, floor, found.start()) + 1 for mark in ",;:("))
        subject = sentence.quote(start, found.start())
        if not subject or _SUBORDINATE.search(text, start, found.start()):
            continue
        subject = re.sub(r"^(?:(?:and|but|so) )?(The |An? |All |Each |Every )?", _lower, subject)
        phrase, modal = sentence.quote(*found.span()), " ".join((found["modal"] or "").split())
        if actor := _ACTOR.match(text, found.end()):
            name = sentence.quote(*actor.span(1))
            action = f"{modal} {verb}" if modal else _third_person(verb)
            message = f'"{phrase}" is passive, and puts the actor last'
            yield Advice(
                *found.span(), message, f'Start with the actor: "{name} {action} {subject}".'
            )
        elif " " in modal or (sentence.zone == "document" and verb in _AUTHORING):
            continue  # "SHALL NOT be deleted" binds every actor alike.
        elif modal and not _BY.search(text, found.end(), found.end() + 80):
            message = f'"{phrase}" is passive, and does not say who acts'
            directive = f'Name the component or person: "<actor> {modal} {verb} {subject}".'
            yield Advice(*found.span(), message, directive)


def _lower(article: re.Match[str]) -> str:
    return (article[1] or "").lower()


PASSIVE = Rule(
    code="prose-passive",
    reason="A duty with no actor belongs to nobody, so no task builds it and no test looks for it.",
    bad="The token SHALL be validated.",
    good="The gateway SHALL validate the token.",
    zones=("requirement", "document"),
    find=_find_passive,
    cue=_passive_cue,
)


# prose-one-instruction: several duties, or several pieces of work, in one sentence.

_WORK = words("""
    add build configure create define delete deploy document extend extract fix implement install
    migrate move publish refactor remove rename replace restart rewrite send update wire write
""")
# These are nouns as often, as in "the install and update paths", so they need an article after.
_ALSO_NOUNS = words(
    "build deploy document extract fix install move publish restart update wire write"
)
_OPENERS = words("run back set")
_ARTICLES = words("the a an all each every its their")
_PRONOUNS = words("it them")
_JOINT = re.compile(r"(?:[,;]|\b(?:and|then))\s+(?:(?:and|then|also)\s+){0,2}(?=(\w+)\s+(\S+))")
_MODAL = re.compile(r"\b(?:SHALL|MUST|shall|must)\b")
# A short prohibition at the end, "and SHALL NOT crash", only bounds the duty before it.
_LIMIT = re.compile(r"\s+NOT(?:\s+\S+){1,5}\s*$", re.IGNORECASE)
_DUTY_JOINT = re.compile(r";|\b(?:and|but|while)\b")
_ASIDE = re.compile(r"\([^()]*\)")
_SHOWN = 4


def _work(text: str) -> Iterator[tuple[int, int]]:
    """Yield the joint before each further imperative that has an object of its own."""
    first = WORD.search(text)
    if not first or first[0].lower() not in _WORK | _OPENERS:
        return
    for joint in _JOINT.finditer(text):
        verb, after = joint[1], joint[2].rstrip(".,;")
        if verb not in _WORK or after in _PRONOUNS or joint.start() <= first.end() + 1:
            continue
        if verb not in _ALSO_NOUNS or after in _ARTICLES or joint[0].split()[-1] in ("then", ";"):
            yield joint.span()


def _duties(text: str) -> Iterator[tuple[int, int]]:
    """Yield the joint before each further SHALL or MUST."""
    for earlier, later in pairwise(_MODAL.finditer(text)):
        if earlier[0].isupper() != later[0].isupper() or _LIMIT.match(text, later.end()):
            continue
        if joints := list(_DUTY_JOINT.finditer(text, earlier.end(), later.start())):
            yield next((each for each in joints if each[0] == ";"), joints[-1]).span()


def _instructions_cue(preview: Preview) -> bool:
    if preview.zone == "task":
        return sum(word in _WORK or word in _OPENERS for word in preview.words) > 1
    return preview.words.count("shall") + preview.words.count("must") > 1


def _find_instructions(sentence: Sentence, _: Context) -> Iterator[Advice]:
    text = _ASIDE.sub(lambda found: " " * len(found[0]), sentence.text)
    is_task = sentence.zone == "task"
    if not (joints := list(_work(text) if is_task else _duties(text))):
        return
    between = pairwise([(0, 0), *joints, (len(text), len(text))])
    parts = [f'"{sentence.quote(left[1], right[0])}"' for left, right in islice(between, _SHOWN)]
    listed = "; ".join(parts) + ("; and the rest" if len(joints) >= _SHOWN else "")
    unit = "task" if is_task else "sentence, with its subject and any condition"
    start = len(text) - len(text[joints[0][1] :].lstrip())
    message = f"this sentence gives {len(joints) + 1} instructions"
    yield Advice(start, start, message, f"Give each its own {unit}: {listed}.")


INSTRUCTIONS = Rule(
    code="prose-one-instruction",
    reason="One tick or one verdict cannot say that half of a sentence is done.",
    bad="The API SHALL log the call and SHALL return the id.",
    good="The API SHALL log the call. The API SHALL return the id.",
    zones=("requirement", "task"),
    find=_find_instructions,
    cue=_instructions_cue,
)


# prose-length: sentences too long to hold in mind.

_CLAUSE = re.compile(r"(?:;|,(?=\s+(?:and|but|so|while|which|including)\b)|—)\s*")
_PHRASE = re.compile(r"\b(?=(?:when|unless|before|after|without|so that|while|that|and)\s)")
_LEADING_ASIDE = re.compile(r"\s*\([^()]*[.!?]\)")
_SERIES = re.compile(r"(?<!\S)[^\s,]+,(?:(?:\s+[^\s,]+){1,4},){3}")


def _length_cue(preview: Preview) -> bool:
    words = preview.words if preview.text.isascii() else WORD.findall(preview.text)
    return len(words) > preview.max_words


def _find_length(sentence: Sentence, context: Context) -> Iterator[Advice]:
    # A whole sentence in parentheses comes joined to the next one, and is no part of its length.
    aside = _LEADING_ASIDE.match(sentence.text)
    text = " " * aside.end() + sentence.text[aside.end() :] if aside else sentence.text
    if len(text) <= 2 * context.max_words:  # Too short to be worth counting.
        return
    if (count := len(WORD.findall(text))) <= context.max_words:
        return
    joints = [each.end() for each in (list(_CLAUSE.finditer(text)) or _PHRASE.finditer(text))]
    if series := _SERIES.search(text):
        around = sentence.quote(series.start())
        directive = f'Turn the series around "{around}" into a bulleted list, one item a line.'
    elif joints:
        cut = min(joints, key=lambda offset: abs(offset - len(text) // 2))
        unit = "step" if sentence.zone == "step" else "sentence"
        directive = f'End before "{sentence.quote(cut)}", and say that in a {unit} of its own.'
    else:
        directive = f'Split "{sentence.quote()}" into sentences of one fact each.'
    start = len(text) - len(text.lstrip())
    message = f"this sentence has {count} words, and the limit is {context.max_words}"
    yield Advice(start, start, message, directive)


LENGTH = Rule(
    code="prose-length",
    reason="A long sentence hides conditions, and a test is likely to cover only some of them.",
    bad=(
        "The importer SHALL copy each row of the old table to the new table in the order of its "
        "key, and the copy keeps the old row until the nightly job has compared the two tables "
        "row by row."
    ),
    good="The importer SHALL copy each row in key order. The old row stays until the nightly job.",
    zones=("requirement", "step"),
    find=_find_length,
    cue=_length_cue,
)
