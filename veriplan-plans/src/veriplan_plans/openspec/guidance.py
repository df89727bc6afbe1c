"""What OpenSpec's prompts should teach, and merging it into a config with the user's values kept.

The tests check every example in backquotes.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from veriplan_plans.openspec.yaml_edit import (
    ConfigError,
    Node,
    extend,
    fill,
    overwrite,
    parse,
    remove,
    with_line,
)

MARK = "(veriplan) "
"""Starts each rule and each line of context that is ours to update."""

CONTEXT = (
    "Plans here are checked by veriplan, which proves that the order of work in tasks.md keeps "
    "the promises in the specs. Once specs and tasks are written, run veriplan check --moderate "
    "and fix what it reports. Fix a violated claim in the tasks, never by weakening the claim."
)

RULES = {
    "proposal": (
        "Name what would do harm if the work ran in the wrong order, overlapped or failed halfway.",
    ),
    "specs": (
        "Turn each such risk into a claim, a sentence in the body of a requirement that names "
        "tasks by id: a backup before a migration, a rollback on failure. Write only claims that "
        "matter, never filler that restates the task list. A plan with no such risk needs none.",
        "Order: `T1.1 SHALL succeed BEFORE T1.2 starts.` If a failure need not stop the later "
        "task: `T2.2 SHALL complete BEFORE T2.3 starts.`",
        "Failure: `IF T1.2 fails THEN T1.3 SHALL run.` `IF T1.2 fails THEN T2.1 SHALL NOT run.`",
        "Overlap: `T2.1 SHALL run CONCURRENTLY WITH T2.2.` "
        "`AT MOST ONE of T2.2, T2.3 SHALL be active.`",
        "Plain wordings are read too: `T1.2 SHALL run only if T1.1 passes.` "
        "`T1.1 (back up) SHALL never be skipped.` A few of the task's words after its id keep the "
        "claim from sliding to another task. After moving tasks, run veriplan renumber.",
        "Write one claim a sentence, name each step in it by id, and give its reason in a sentence "
        "without SHALL. Leave requirements about the software's behaviour as they are, with no "
        "task ids: tests decide those.",
        "Give every scenario a WHEN, and a THEN that says SHALL.",
    ),
    "tasks": (
        "Give every task a unique id, under a numbered heading: `- [ ] 1.1 Back up the database`. "
        "Then go back to the specs, and make each claim name the right ids.",
        "Tasks run in file order, even after a failure. End a task with a note to run it only if "
        "another succeeded, `(needs: 1.1)`, only if another failed, `(on-failure: 1.2)`, or "
        "just later, `(after: 2.1, 2.2)`. A claim that says succeed or fails takes such a note. "
        "Several notes share one pair of parentheses, split by a semicolon.",
        "To stop at a failure, write `(stop-on-failure)` on a task, or `[stop-on-failure]` on a "
        "heading or the title: all that waits for the failed task is skipped, but for rollback "
        "steps and tasks with `(always)`. Put a rollback under a heading with `[on-failure: 2]`, "
        "and chain with `needs` those of its steps that must not run if the one before failed. A "
        "step with a fallback takes `(continue-on-failure)`, the fallback an on-failure note, and "
        "the step after both `(needs: 1.1 or 1.2)`. `(unless: 5.1)` skips a task if 5.1 ran, and "
        "`(retries: 2)` allows three tries.",
        "End a heading with `[concurrent]` if its tasks may overlap, and with `[after: 1]` if it "
        "waits for that phase instead of the one above. Put `[P]` after the ids of neighbouring "
        "tasks that may overlap.",
    ),
}


MAX_CONTEXT_BYTES = 50 * 1024  # OpenSpec drops the whole of a longer context.
_BY_HAND = "Run `veriplan init` in an empty folder, and copy the guidance from there."


def merge(text: str, context: str, rules: Mapping[str, Sequence[str]]) -> str:
    """Put one line of context and some rules in a config. Raise `ConfigError` if that is unsafe."""
    before = parse(text)
    _check_shape(before, rules)
    try:
        text = _merge_rules(_merge_context(_unshare(text, rules), MARK + context), rules)
        after = parse(text).value
    except ConfigError as error:
        raise _unsafe() from error
    if _theirs(after, rules) != _theirs(before.value, rules):
        raise _unsafe()
    if (excess := len(after["context"].encode(errors="replace")) - MAX_CONTEXT_BYTES) > 0:
        raise ConfigError(
            "with the guidance, `context` would pass 50 KB, and OpenSpec would ignore all of it",
            f"Shorten it by {excess:,} bytes.",
            (before.get("context") or before).start,
        )
    return text


def _unsafe() -> ConfigError:
    return ConfigError("cannot add to this YAML without changing your values", _BY_HAND, 0)


def _ours(line: str) -> bool:
    return line.startswith(MARK)


def _prose(context: str) -> str:
    return "\n".join(line for line in context.split("\n") if not _ours(line)).rstrip("\n")


def _theirs(config: Any, artifacts: Mapping[str, object]) -> object:
    """Leave out the guidance, and tell no difference between absent and empty."""
    config = dict(config or {})
    context, rules = config.pop("context", None), dict(config.pop("rules", None) or {})
    for name in artifacts:
        rules[name] = [rule for rule in rules.get(name) or () if not _ours(rule)]
    return list(config.items()), _prose(context or ""), rules


def _check_shape(top: Node, artifacts: Mapping[str, object]) -> None:
    def expect(node: Node | None, kind: type, name: str, shape: str) -> None:
        if node and not isinstance(node.value, kind | None):
            message = f"{name} is not {shape}, so OpenSpec ignores it"
            raise ConfigError(message, f"Make it {shape}.", node.start)

    expect(top, dict, "this file", "a set of keys and values")
    expect(top.get("context"), str, "`context`", "text")
    expect(rules := top.get("rules"), dict, "`rules`", "a list for each artifact")
    for name in artifacts if rules and rules.value else ():
        assert rules
        node = rules.get(name) or Node(rules.value.get(name), rules.start, rules.end)
        expect(node, list, f"`rules.{name}`", "a list")
        for index, rule in enumerate(node.value or ()):
            if not isinstance(rule, str):
                message = f"a rule for `{name}` is not text, so OpenSpec ignores them all"
                place = node.children[index] if node.children else node
                raise ConfigError(message, "Put it in quotes.", place.start)


def _unshare(text: str, artifacts: Mapping[str, object]) -> str:
    """Write out each alias that shares a value which is about to grow."""
    while True:
        top = parse(text)
        rules = top.get("rules")
        places = [top.get("context"), rules, *(rules and rules.get(name) for name in artifacts)]
        edited = [node for node in places if node]
        anchors = {node.anchor for node in edited if node.style != "*"}
        shared = [
            node
            for node in top.walk()
            if node.style == "*" and (node.anchor in anchors or node in edited)
        ]
        if not shared:
            return text
        for node in reversed(shared):
            text = overwrite(text, node, node.value)


def _merge_context(text: str, line: str) -> str:
    top = parse(text)
    if top.value is None:
        return fill(text, None, top, {"context": line})
    if not (node := top.get("context")):
        return extend(text, top, {"context": line})
    if node.value is None:
        return fill(text, top, node, line)
    old = list(filter(_ours, node.value.split("\n")))
    if old == [line]:
        return text
    theirs = _prose(node.value)
    for edited in with_line(text, top, node, line, old):
        with suppress(ConfigError):
            value = parse(edited).value.get("context")
            if isinstance(value, str) and _prose(value) == theirs:
                if list(filter(_ours, value.split("\n"))) == [line]:
                    return edited
    return overwrite(text, node, f"{theirs}\n\n{line}" if theirs else line)


def _merge_rules(text: str, rules: Mapping[str, Sequence[str]]) -> str:
    for name, lines in rules.items():
        wanted = [MARK + line for line in lines]
        text = _merge_list(text, name, wanted)
        merged = (parse(text).value.get("rules") or {}).get(name)
        if not isinstance(merged, list) or [each for each in merged if _ours(str(each))] != wanted:
            raise _unsafe()
    return text


def _merge_list(text: str, name: str, wanted: list[str]) -> str:
    top = parse(text)
    if not (rules := top.get("rules")):
        return extend(text, top, {"rules": {name: wanted}})
    if rules.value is None:
        return fill(text, top, rules, {name: wanted})
    if not (node := rules.get(name)):
        return extend(text, rules, {name: wanted})
    if node.value is None:
        return fill(text, rules, node, wanted)
    old = [index for index, rule in enumerate(node.value) if _ours(rule)]
    # Edit from the end, so that the earlier offsets stay true.
    if missing := wanted[len(old) :]:
        text = extend(text, node, missing)
    for index in reversed(old[len(wanted) :]):
        text = remove(text, node, index)
    for index, rule in reversed(list(zip(old, wanted, strict=False))):
        if node.value[index] != rule:
            text = overwrite(text, node.children[index], rule)
    return text
