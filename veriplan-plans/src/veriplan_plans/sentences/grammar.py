"""How wordings combine into sentences. Every parse is found, and each accounts for every word.

    sentence   clause, and more after `and`, `but` or a semicolon; then perhaps a reason
    clause     [links ,] (tasks SHALL predicates | someone SHALL action links
                          | event SHALL effect | frame)
    predicate  [NOT] [be able to] (verb | predicate wording | phrase about the software) links
    event      tasks [state] | event wording

Each method yields what it can read at a position, with the position after it.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, TypeVar

from veriplan_plans.sentences.amounts import count_of, durations
from veriplan_plans.sentences.matching import Node, trie
from veriplan_plans.sentences.opaque import OPAQUE
from veriplan_plans.sentences.phrases import is_agent, is_noun_phrase, is_reason, own_phrase_end
from veriplan_plans.sentences.syntax import Clause, Condition, Event, Joint, Link, Parse, Tasks
from veriplan_plans.sentences.tokens import REF
from veriplan_plans.sentences.wordings import Role
from veriplan_plans.sentences.words import DETERMINERS, KEYWORDS, LOGIC, MODALS, NEGATIONS, WHEN

T = TypeVar("T")
_Found = Iterator[tuple[T, int]]

_MOST_STEPS = 50_000
_MOST_CLAUSES = 16
_MOST_LINKS = 6
_LONGEST_NAME = 10
_NEAR_AN_END = 8
"""A list can give way to the next clause only so near to either of its ends."""
_QUANTIFIERS: dict[str, Joint] = {
    "all": "all",
    "both": "all",
    "each": "each",
    "every": "each",
    "any": "any",
    "either": "any",
    "one": "any",
    "neither": "none",
    "none": "none",
    "no": "none",
}
_COMMAS: dict[str, Joint] = {
    ", and": "all",
    "and": "all",
    "&": "all",
    "as well as": "all",
    ", or": "any",
    "or": "any",
    ", nor": "none",
    "nor": "none",
    ",": "unsaid",
}
_ARROWS = ("- >", "-- >", "= >", "→", "⇒", ", then", "then", ", and then", "and then")
_STEPS = (*_ARROWS, ", followed by", "followed by", ", and finally", "and finally", ", finally")
_ADVERBS = NEGATIONS | {"always", "only", "also", "still", "ever", "then", "already", "eventually"}
_ADVERBS |= {"all", "both", "each"}
_ABLE = ("be able to", "be allowed to", "be free to", "be permitted to")
_OWN_START = ("starting", "its start", "its own start", "it starts", "being started")
_PLAN = Tasks((), "all", "plan")


class _TooLongError(Exception):
    """The sentence has too many partial parses to go through."""


@lru_cache(maxsize=1024)
def parses(words: tuple[str, ...]) -> tuple[Parse, ...]:
    """Parse a sentence's words. Most claims of a large plan differ only in their tasks."""
    try:
        return tuple(dict.fromkeys(Grammar(words).sentence()))
    except _TooLongError:
        return ()


class Grammar:
    def __init__(self, words: tuple[str, ...]) -> None:
        self.words = words
        self._steps = 0
        self._matches: dict[tuple[Role, int], list[tuple[Link, int]]] = {}
        self._lists: dict[int, list[tuple[Tasks, int]]] = {}

    def word(self, at: int) -> str:
        return self.words[at] if at < len(self.words) else ""

    def _past(self, at: int, *phrases: str) -> Iterator[int]:
        """Yield the position after each phrase that comes next. An empty one always does."""
        for phrase in phrases:
            if not phrase:
                yield at
            elif phrase.startswith(self.word(at) or "\n"):
                words = tuple(phrase.split())
                if self.words[at : at + len(words)] == words:
                    yield at + len(words)

    def _skip(self, at: int, *phrases: str) -> int:
        return next(self._past(at, *phrases), at)

    def _step(self) -> None:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise _TooLongError

    def match(self, role: Role, at: int) -> list[tuple[Link, int]]:
        """Find the wordings of a role that start here."""
        if (role, at) not in self._matches:
            self._matches[role, at] = []
            self._matches[role, at] = list(dict.fromkeys(self._walk(trie(role), at, ())))
        return self._matches[role, at]

    def _walk(self, node: Node, at: int, slots: tuple[Any, ...]) -> _Found[Link]:
        for sense in node.senses:
            yield Link(sense, slots), at
        if at < len(self.words):
            if following := node.edges.get(self.words[at]):
                yield from self._walk(following, at + 1, slots)
            for name, following in node.slots:
                for value, end in getattr(self, f"_slot_{name}")(at):
                    yield from self._walk(following, end, (*slots, value))

    # Tasks

    def tasks(self, at: int) -> list[tuple[Tasks, int]]:
        if at not in self._lists:
            self._lists[at] = []
            self._lists[at] = [*self._quantified(at), *self._at_large(at)]
        return self._lists[at]

    _slot_tasks = tasks

    def _at_large(self, at: int) -> _Found[Tasks]:
        """Read `any other task` or `the whole plan`."""
        for (sense, slots, _), end in self.match("name", at):
            scope = slots[0] if slots else _PLAN
            if sense == "plan":
                yield _PLAN, end
            elif scope.extent in ("named", "plan"):
                joint: Joint = _QUANTIFIERS.get(sense.partition("-")[0], "all")
                yield Tasks(scope.places, joint, "later" if "later" in sense else "others"), end

    def _quantified(self, at: int) -> _Found[Tasks]:
        """Read `both A and B`, `any task in phase 2` or `all phase 2 tasks`."""
        at = self._skip(at, "at least") if self.word(at + 2) == "one" else at
        said = _QUANTIFIERS.get(self.word(at))
        start = self._skip(at + 1, "one of", "of") if said else at
        inner = self._skip(self._skip(start, "the", "a"), "tasks", "task", "steps", "step")
        members = self.word(inner - 1) in ("tasks", "task", "steps", "step") and inner > start
        if members:
            said = said or ("any" if self.word(start) == "a" else None)
            start = self._skip(inner, "in", "of", "from", "within")
        for (places, joint, _), end in self._list(start):
            noun = self._skip(end, "tasks", "task", "steps")
            # `any of A and B` means any, and `none of A or B` none; `both A or B` means nothing.
            if (said in ("all", "each") and joint == "any") or (joint == "none" and said != joint):
                continue
            extent = "members" if members or noun > end or (said and not places[1:]) else "named"
            yield Tasks(places, said or joint, extent), noun  # type: ignore[arg-type]

    def _list(self, at: int) -> _Found[Tasks]:
        """Read a list, and each shorter one that it starts with."""
        places: list[int] = []
        stops: list[tuple[int, Joint, int]] = []
        joint: Joint = "unsaid"
        while item := self._item(at):
            places += item[0]
            stops.append((len(places), joint, item[1]))
            comma = next((each for each in _COMMAS if any(self._past(item[1], each))), None)
            # In `A, and B SHALL ...`, B begins a new clause. Only a longer list has that comma.
            if comma is None or (comma == ", and" and len(stops) == 1):
                break
            if joint not in ("unsaid", _COMMAS[comma]):
                break
            joint, at = _COMMAS[comma], item[1] + len(comma.split())
        del stops[_NEAR_AN_END:-_NEAR_AN_END]
        for size, joint, end in stops:
            yield Tasks(tuple(places[:size]), joint), end

    def _item(self, at: int) -> tuple[list[int], int] | None:
        """Read `T2.1`, `the parser (T2.1)` or `(T2.1, T2.2)`."""
        start = at + (self.word(at) == "the")
        if self.word(start) == REF:
            return [start], start + 1 + (self.word(start + 1) == OPAQUE)
        ahead = self.words[at : at + _LONGEST_NAME]
        if "(" not in ahead or ((size := ahead.index("(")) and not is_noun_phrase(ahead[:size])):
            return None
        end = at + size + 1
        while self.word(end) in (REF, ",", "and"):
            end += 1
        places = [place for place in range(at + size, end) if self.words[place] == REF]
        return (places, end + 1) if places and self.word(end) == ")" else None

    def _slot_chain(self, at: int) -> _Found[tuple[Tasks, ...]]:
        """Read `A, B, C`, or lists with arrows between them."""
        chain: list[Tasks] = []
        at = self._skip(at, "first")
        while found := [each for each in self.tasks(at) if each[0].extent != "others"]:
            for tasks, end in found:
                yield (*chain, tasks), end
            tasks, end = max(found, key=lambda each: each[1])
            if (at := self._skip(end, *_STEPS)) == end:
                return
            chain.append(tasks)

    def _slot_arrows(self, at: int) -> _Found[tuple[Tasks, ...]]:
        return (found for found in self._slot_chain(at) if found[0][1:])

    # Events and amounts

    def events(self, at: int) -> _Found[Event]:
        self._step()
        for (sense, slots, _), end in self.match("event", at):
            yield Event(slots[0], sense), end
        for tasks, end in self.tasks(at):
            yield Event(tasks), end
            floated = self.word(end) in ("all", "both", "each") and tasks.joint != "any"
            whole = tasks._replace(joint="all") if floated and tasks.joint == "unsaid" else tasks
            start = end + floated
            if modal := self.word(start) in MODALS:
                start = self._skip(start + 1, "all", "both", "each")
            for state, stop in self._states(start, modal=modal):
                # In `AFTER A and B SHALL run BEFORE C`, the second SHALL starts a clause.
                if not modal or self.word(stop) in ("", ",", "and", ";"):
                    yield Event(whole, state), stop

    def _states(self, at: int, *, modal: bool) -> _Found[str]:
        found = [(link.sense, end) for link, end in self.match("state", at)]
        for link, end in self.match("verb", at) if modal else ():
            if state := {"complete": "done", "succeed": "succeeded"}.get(link.sense):
                found.append((state, end))
        yield from found
        # With no SHALL, a phrase of its own (`T2.3 writes the rows`) must look like a verb.
        if (modal or self.word(at).endswith("s")) and (stop := own_phrase_end(self.words, at)):
            if all(stop > end for _, end in found):
                yield "own", stop

    def _slot_event(self, at: int, *earlier: Event, joint: str = "") -> _Found[Condition]:
        """Read `A`, or `A completes and B succeeds`."""
        for event, end in self.events(at):
            if earlier and not event.state:
                continue
            events = (*earlier, event)
            yield Condition(events, joint == "or"), end
            word = self.word(end)
            if event.state and word in ("and", "or") and joint in ("", word):
                if len(events) < _MOST_CLAUSES:
                    yield from self._slot_event(end + 1, *events, joint=word)
                for (sense, _, _), stop in self.match("state", end + 1) if word == "or" else ():
                    yield Condition((*events, Event(event.tasks, sense)), True), stop

    def _slot_moment(self, at: int) -> _Found[Event]:
        yield from self.events(at)
        for end in self._past(at, "the start", "start", "kickoff", "kick-off", "plan start"):
            yield Event(_PLAN, "started"), end
        for end in self._past(at, *_OWN_START):
            yield Event(Tasks(()), "started"), end

    def _slot_time(self, at: int) -> _Found[float]:
        return durations(self.words, at)

    def _slot_n(self, at: int) -> _Found[int]:
        if count := count_of(self.word(at)):
            yield count, at + 1

    # Clauses

    def link(self, at: int) -> _Found[Link]:
        start = self._skip(self._skip(at, "strictly"), "only")
        only = start > at and self.words[start - 1] == "only"
        for link, end in self.match("link", start):
            yield link._replace(only=only), end

    def _links(self, at: int, negated: bool, *earlier: Link) -> _Found[tuple[Link, ...]]:
        """`NOT X or Y` forbids both. `NOT X and Y` may forbid only the two together."""
        self._step()
        yield earlier, at
        joints = ("or", "nor", ", or", ", nor") if negated else ("and", "but", ", and", ", but")
        plain = ("", ",") if not (negated and earlier) else ()
        for start in self._past(at, *plain, *(joints if earlier else ())):
            for link, end in self.link(start) if len(earlier) < _MOST_LINKS else ():
                yield from self._links(end, negated, *earlier, link)

    def _adverbs(self, at: int) -> tuple[frozenset[str], int] | None:
        end = at
        while self.word(end) in _ADVERBS:
            end += 1
        said = self.words[at:end]
        # `NOT ALWAYS`, `NOT only` and `NOT NEVER` all differ from NOT.
        if not NEGATIONS.isdisjoint(said) and len(set(said) - {"ever", "also", "both"}) > 1:
            return None
        return (frozenset(said), end) if sum(map(NEGATIONS.__contains__, said)) < 2 else None

    def _finish(self, clause: Clause, adverbs: frozenset[str], at: int) -> _Found[Clause]:
        """Read a clause's links, and apply the adverbs that came before its verb."""
        negated = not NEGATIONS.isdisjoint(adverbs)
        subject = clause.subject
        if subject.joint == "none":
            if negated:
                return
            negated, subject = True, subject._replace(joint="each")
        elif "each" in adverbs:
            subject = subject._replace(joint="each")
        for found, end in self._links(at, negated and clause.verb != "skip"):
            links = clause.links + found
            if "only" in adverbs:
                if len(links) != 1:
                    continue
                links = (links[0]._replace(only=True),)
            if negated and "both" in adverbs and [it.sense for it in links] != ["together"]:
                continue
            links += (Link("always"),) * ("always" in adverbs)
            links += (Link("anyway"),) * ("still" in adverbs)
            yield clause._replace(subject=subject, links=links, negated=negated), end

    def _predicate(self, subject: Tasks, first: int) -> _Found[Clause]:
        if not (found := self._adverbs(first)):
            return
        adverbs, at = found
        start = self._skip(at, *_ABLE)
        clause = Clause(subject, "own", able=start > at)
        for (sense, _, _), end in self.match("verb", start):
            yield from self._finish(clause._replace(verb=sense), adverbs, end)
        wordings = self.match("predicate", start)
        for link, end in wordings:
            yield from self._finish(clause._replace(verb="predicate", links=(link,)), adverbs, end)
        # After a bare `and`, only an article shows that `update the index` is a verb and object.
        if self.word(first - 1) in ("and", "but") and self.word(start + 1) not in DETERMINERS:
            return
        if not wordings and (own := own_phrase_end(self.words, start)):
            if all(own > stop for _, stop in self.match("verb", start)):
                yield from self._finish(clause, adverbs, own)

    def _predicates(self, subject: Tasks, at: int, *earlier: Clause) -> _Found[tuple[Clause, ...]]:
        """Read `wait for A and SHALL precede C`."""
        for clause, end in self._predicate(subject, at):
            clauses = (*earlier, clause)
            yield clauses, end
            for start in self._past(end, "and", "but", ", and", ", but"):
                again = self._skip(start, "it", "they")
                if len(clauses) >= _MOST_LINKS:
                    return
                if self.word(again) in MODALS and (again == start or self.word(start) != "it"):
                    yield from self._predicates(subject, again + 1, *clauses)
                elif not clause.negated and not clause.able:
                    yield from self._predicates(subject, start, *clauses)

    def _actions(self, at: int, *earlier: Clause) -> _Found[tuple[Clause, ...]]:
        """Read `run A and skip B`."""
        for clauses, end in self._action(at):
            done = (*earlier, *clauses)
            yield done, end
            if self.word(end) == "and" and len(done) < _MOST_LINKS and not done[-1].negated:
                yield from self._actions(end + 1, *done)

    def _action(self, at: int, *, nobody: bool = False) -> _Found[tuple[Clause, ...]]:
        """Read what someone SHALL do to tasks."""
        if not (found := self._adverbs(at)) or (nobody and found[0]):
            return
        adverbs, at = (frozenset({"not"}), at) if nobody else found
        start = self._skip(at, *_ABLE)
        for (sense, (*slots, target), _), end in self.match("action", start):
            tasks, verb = target, sense
            if slots:
                if not adverbs:
                    yield (Clause(tasks, "start", (Link(sense, tuple(slots)),)),), end
                continue
            if sense == "wait":
                tasks, state = target.events[0]
                verb = {None: "complete", "done": "complete", "succeeded": "succeed"}.get(state, "")
                if target.events[1:] or not verb or adverbs:
                    continue
            if tasks.joint == "any" and not NEGATIONS.isdisjoint(adverbs):
                tasks = tasks._replace(joint="each")
            for clause, stop in self._finish(Clause(tasks, verb, able=start > at), adverbs, end):
                if sense != "wait" or [it.sense for it in clause.links] == ["before"]:
                    yield (clause,), stop
        for start in self._past(at, "ensure", "ensure that", "make sure", "guarantee that"):
            for subject, end in self.tasks(start) if not adverbs else ():
                yield from self._predicates(subject, self._skip(end, "does", "do"))

    def _effect(self, cause: Event, at: int) -> _Found[tuple[Clause, ...]]:
        """Read what `a failure of A` SHALL do. `NOT prevent B` is `B SHALL run even if`."""
        negated = self.word(at) in NEGATIONS
        for (sense, (tasks,), _), end in self.match("effect", self._skip(at + negated, "always")):
            if tasks.joint == "any" and negated:
                tasks = tasks._replace(joint="each")  # noqa: PLW2901
            if not negated or sense == "prevent":
                link = Link("not-prevented" if negated else "if", (Condition((cause,)),))
                verb = "skip" if sense == "prevent" and not negated else "run"
                yield (Clause(tasks, verb, (link,)),), end

    def _main(self, at: int) -> _Found[tuple[Clause, ...]]:
        """Read a clause without what stands before its subject."""
        self._step()
        if self.word(self._skip(at, "never")) in MODALS:
            yield from self._inverted(at)
            return
        for subject, end in self.tasks(at):
            floated = self.word(end) in ("all", "both", "each") and len(subject.places) > 1
            modal = self._skip(end + floated, "always")
            if self.word(modal) in MODALS:
                each = subject._replace(joint="each") if self.word(end) == "each" else subject
                always = (Link("always"),) * (modal > end + floated)
                for (first, *rest), stop in self._predicates(each, modal + 1):
                    yield (first._replace(links=first.links + always), *rest), stop
        modal = next((it for it in range(at, len(self.words)) if self.words[it] in MODALS), at)
        if self.word(at) == REF and self.word(at + 1) in MODALS:
            return
        if is_agent(self.words[at:modal]):
            yield from self._actions(modal + 1)
        elif self.words[at:modal] in (("nobody",), ("no", "one")):
            yield from self._action(modal + 1, nobody=True)
        for event, end in self.events(at):
            if end == modal and event.state in ("failed", "succeeded", "done"):
                yield from self._effect(event, modal + 1)
        for frame, end in self.match("frame", at):
            yield (Clause(Tasks(()), "frame", (frame,)),), end

    def _inverted(self, at: int) -> _Found[tuple[Clause, ...]]:
        """Read the end of `Only after A SHALL B start`, or `Never SHALL A be skipped`."""
        never = self.word(at) == "never"
        for subject, end in self.tasks(at + 1 + never) if at or never else ():
            if not never:
                yield from self._predicates(subject, end)
            elif subject.joint != "none":
                yield from self._predicates(subject._replace(joint="none"), end)

    def _fronted(self, at: int) -> _Found[tuple[Link, ...]]:
        """Read `IF A fails THEN`, `ALWAYS` or `Before B starts,`."""
        for link, end in self.link(at):
            for start in self._past(end, ", then", "then", ",", ":", ""):
                bare = link.slots and self.words[end - 1] == REF and start == end
                if not bare or self.word(end) in MODALS:
                    yield (link,), start
                    if link.sense == "always":
                        yield from (((link, *more), stop) for more, stop in self._fronted(start))

    def sentence(
        self, at: int = 0, shared: tuple[Link, ...] = (), earlier: tuple[Clause, ...] = ()
    ) -> Iterator[Parse]:
        """A condition at the front covers each clause up to the next one, or to a semicolon."""
        for fronted, start in (((), at), *self._fronted(at)):
            if self.word(start) in MODALS and not any(link.only for link in fronted):
                continue
            for own, end in self._main(start):
                if shared and not fronted and any(_limits(clause) for clause in own):
                    continue  # The condition may or may not reach this far.
                links = fronted or shared
                clauses = earlier + tuple(
                    it if _is_otherwise(it) else it._replace(links=links + it.links) for it in own
                )
                yield from self._rest(end, links, clauses)

    def _rest(
        self, at: int, shared: tuple[Link, ...], clauses: tuple[Clause, ...]
    ) -> Iterator[Parse]:
        rest = self.words[at:]
        if not rest or is_reason(rest):
            yield Parse(clauses)
            return
        for start in self._past(at, "and", ", and", "but", ", but", ";", "; and", ", while", ","):
            apart = ";" in self.words[at:start]
            if self.words[start - 1] == "," and self.word(start) != "otherwise":
                continue
            if len(clauses) < _MOST_CLAUSES:
                yield from self.sentence(start, () if apart else shared, clauses)
            if (apart or not shared) and _is_about_software(self.words[start:]):
                yield Parse(clauses, behavioural=True)


def _is_otherwise(clause: Clause) -> bool:
    return any(link.sense == "otherwise" for link in clause.links)


def _limits(clause: Clause) -> bool:
    return bool(clause.links) and not _is_otherwise(clause)


def _is_about_software(words: tuple[str, ...]) -> bool:
    """Accept a closing clause with a subject and a SHALL of its own, about the software alone."""
    modal = next((at for at, word in enumerate(words) if word in MODALS), 0)
    if not modal or REF in words[1:] or not (LOGIC | KEYWORDS).isdisjoint(words):
        return False
    if words[0] in (REF, "it", "they", "so"):
        return own_phrase_end(words, modal + 1) == len(words)
    return (WHEN | {"task", "tasks", "else", "step", "steps"}).isdisjoint(words)
