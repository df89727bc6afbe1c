"""What a requirement promises outside its own sentences: in its scenarios, or as a whole."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from veriplan import Directory, Passage, Refusal, Requirement, Scenario, Statement
from veriplan_plans.markdown.sentences import sentences
from veriplan_plans.sentences.patterns import lazy
from veriplan_plans.sentences.reader import is_whole_form, may_name_a_task, read_sentence
from veriplan_plans.sentences.slips import find_torn_keyword

_KEYWORD = lazy(r"[*_]*(given|when|if|then|and|but)(?:\b|(?=_))[*_]*[:：]?[*_]*\s*", re.IGNORECASE)
_VERB = lazy(
    r"(?<= )(?:(?:does|do|will) (?=not )|will |(?=(?:never |always )?"
    r"(?:runs?|starts?|begins?|completes?|finish(?:es)?|succeeds?)\b)|(?:is|are)(?= ))",
    re.IGNORECASE,
)
_INTRODUCES = lazy(
    r"[:：][*_ ]*$"
    r"|\b(?:this|these|following|the) (?:\w+ )?(?:formula[es]?|invariants?)\b"
    r"|\b(?:this|these|following|as follows)(?: (?:\w+ )?(?:propert|rule|holds?)\w*)?\W*$"
    r"|\b(?:block|propert\w+|rules?|claims?|as \w+) below\b"
    r"|^\W*(?:the plan|every run|all runs) (?:shall|must|should)\b"
    r"|^\W*(?:it|this|the following) (?:shall|must|should) (?:always )?(?:hold|be (?:so|true))\b",
    re.IGNORECASE,
)
_MODAL = lazy("SHALL|MUST|SHOULD")
_CAN_HAPPEN = ("together", "reachable")


def with_implied(requirement: Requirement, directory: Directory) -> Requirement:
    """Add the steps that are claims about tasks.

    A body with no English keyword promises something too, which no such claim stands for.
    """
    found = [it for each in requirement.scenarios for it in _in_scenario(each, directory)]
    own = requirement.statements
    if (found or own) and all(each.formula for each in own) and not requirement.optional:
        said = [sentence for paragraph in requirement.body for sentence in sentences(paragraph)]
        if said and not any(introduces(it) or read_sentence(it, directory) for it in said):
            text = " ".join(said[0].text.split())
            found.append(Statement(text, said[0].location, behavioural=True))
    if not found:
        return requirement
    optional = requirement.optional and not any(each.binding for each in found)
    statements = (*own, *(replace(each, implied=True) for each in found))
    return replace(requirement, statements=statements, optional=optional)


def whole_sentences(paragraph: Passage, directory: Directory) -> list[Passage]:
    """Split a paragraph, but not at a stray full stop in the middle of a form."""
    found, reads = list(sentences(paragraph)), partial(is_whole_form, directory=directory)
    for at in reversed(range(1, len(found))) if may_name_a_task(paragraph.text) else ():
        first, second = found[at - 1 : at + 1]
        if not _MODAL.search(first.text) or not _MODAL.search(second.text):
            joined = f"{first.text} {second.text}"
            if not reads(first.text) and find_torn_keyword(joined, reads):
                found[at - 1 : at + 1] = [replace(first, text=joined)]
    return found


def introduces(sentence: Passage) -> bool:
    """Whether a sentence leads in to the formula block below it."""
    return bool(_INTRODUCES.search(sentence.text))


def _in_scenario(scenario: Scenario, directory: Directory) -> Iterator[Statement]:
    conditions: list[str] = []
    outcome = False
    if not any(map(may_name_a_task, (scenario.title, *(it.text for it in scenario.steps)))):
        return
    for step in scenario.steps:
        for line in _lines(step):
            keyword = _KEYWORD.match(line.text)
            word = keyword[1].lower() if keyword else ""
            if word == "if" and read_sentence(line, directory):
                keyword, word = None, ""
            outcome = word == "then" or (outcome and word not in ("given", "when", "if"))
            words = line.cut(keyword.end(), len(line.text)) if keyword else line
            said = whole_sentences(words, directory)
            claims = [_claim(each, conditions, directory, outcome=outcome) for each in said]
            yield from filter(None, claims)
            if not outcome and not any(claims):
                conditions.append(" ".join(words.text.split()).rstrip(".,"))
    place = scenario.location
    title = Passage(scenario.title, place.file, ((0, place.line, place.column),))
    if (titled := read_sentence(title, directory)) and titled.forms:
        yield from filter(None, [_claim(title, conditions, directory, outcome=False)])


def _lines(step: Passage) -> Iterator[Passage]:
    """Split a paragraph at each line that opens with a keyword in capitals or in bold."""
    cuts = [it.start() for it in re.finditer(r"\n(?:\*\*|(?:GIVEN|WHEN|THEN|AND) )", step.text)]
    cuts = [at for at in cuts if _KEYWORD.match(step.text, at + 1)]
    return map(step.cut, (0, *cuts), (*cuts, len(step.text)))


def _claim(
    sentence: Passage, conditions: list[str], directory: Directory, *, outcome: bool
) -> Statement | None:
    """Read a step alone, or else as what follows from a WHEN about a task's outcome."""
    text = " ".join(sentence.text.split())
    statement = read_sentence(sentence, directory)
    if not statement and outcome:  # OpenSpec's steps need no SHALL.
        text = _VERB.sub(lambda it: "SHALL be" if it[0] in ("is", "are") else "SHALL ", text, 1)
        statement = read_sentence(replace(sentence, text=text), directory)
        statement = statement if statement and not statement.refusal else None
    if statement and outcome and not (statement.forms or statement.refusal):
        joined = (replace(sentence, text=f"IF {each} THEN {text}") for each in conditions)
        read = (read_sentence(each, directory) for each in joined)
        statement = next((each for each in read if each and each.forms), None)
    if not statement or not (statement.forms or statement.refusal):
        return None
    can_happen = any(form.kind in _CAN_HAPPEN for form in statement.forms)
    if can_happen and any(map(may_name_a_task, conditions)):
        # What is true of every run is true under any condition. What can happen need not be.
        reason = "that it can happen at all does not show that it can under its WHEN"
        refusal = Refusal(reason, "Say it in the requirement's body, or write a formula.")
        return replace(statement, forms=(), behavioural=False, refusal=refusal)
    return replace(statement, behavioural=False, proviso=" and ".join(conditions) or None)
