"""From the options of `veriplan simulate` to its output."""

from __future__ import annotations

import json
import re
import shlex
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize

from veriplan import Directory, InputError, Ref, UnresolvedError, find_targets
from veriplan.cli import chosen_targets, chosen_verifiers, name_one, write_output
from veriplan.wording import read_id
from veriplan_sim._simulate.each_failure import each_failure
from veriplan_sim._simulate.inputs import Inputs, read_inputs, with_history
from veriplan_sim._simulate.report import Result, as_data, as_text, gantt
from veriplan_sim._simulate.runs import Single, goal_wording, play, read_goal
from veriplan_sim._simulate.sample import sample
from veriplan_sim._tools import read_odds

_MOST_RUNS = 10_000_000
_ID = re.compile(r"[0-9][0-9.]*[a-z]?")
_SUFFIXES = {".json": "json", ".mmd": "mermaid", ".mermaid": "mermaid"}


def run(args: Namespace) -> int:
    form = args.format or _SUFFIXES.get(args.output.suffix.lower() if args.output else "", "text")
    _check_sampling(args, form)
    try:
        inputs = _chosen_inputs(args)
    except InputError:
        _refuse_late_target(args.fail)
        raise
    goal, wording = read_goal(inputs, args.goal), args.goal or goal_wording(inputs.model)
    result: Result
    if args.runs:
        result = sample(inputs, goal, args.runs, args.seed or 0)
    else:
        result = each_failure(inputs, goal) if args.each_failure else play(inputs, goal)
    if form == "json":
        output = json.dumps(as_data(inputs, result, wording), ensure_ascii=False) + "\n"
    elif form == "mermaid" and isinstance(result, Single):
        output = gantt(inputs, result)
    else:
        output = as_text(inputs, result, wording)
    write_output(output, args.output)
    return 0


def _check_sampling(args: Namespace, form: str) -> None:
    if args.each_failure and args.runs is not None:
        raise InputError("--each-failure samples nothing", "Leave out --runs or --each-failure.")
    if args.each_failure and form == "mermaid":
        raise InputError("a Gantt chart shows one run", "Use --fail ID, or text or json.")
    if args.runs is None:
        if args.seed is not None or args.success is not None:
            raise InputError("--seed and --success are for sampled runs", "Add --runs 10000.")
    elif not 1 <= args.runs <= _MOST_RUNS:
        raise InputError(f"--runs is {args.runs}", f"Give a number from 1 to {_MOST_RUNS:,}.")
    elif (args.seed or 0) < 0:
        raise InputError(f"--seed is {args.seed}", "Give a whole number, 0 or more.")
    elif form == "mermaid":
        raise InputError("a Gantt chart shows one run", "Leave out --runs, or use text or json.")


def _chosen_inputs(args: Namespace) -> Inputs:
    odds = 1.0 if args.success is None else read_odds(args.success)
    if odds is None:
        message = f"--success: `{args.success}` is not a probability"
        raise InputError(message, "Write odds from 0% to 100%, as in --success 90%.")
    found = chosen_targets(args)
    if len(found) != 1:
        fix = name_one(found) if found else "Name a change's folder."
        raise InputError(f"simulate takes one change, and found {len(found)}", fix)
    verifier = next(chosen_verifiers(args))
    inputs = read_inputs(verifier)
    if args.history:
        inputs = with_history(inputs, args.plugins.without(verifier.settings.disable))
    failing = set(_tasks_named(verifier.plan.directory, args.fail))
    return replace(inputs, default_odds=odds, failing=failing)


def _refuse_late_target(failing: Sequence[str]) -> None:
    """`--fail` takes every word after it, a target too."""
    for word in filter(_is_target, failing):
        ids = [each for each in failing if each != word] or ["ID"]
        command = shlex.join(["veriplan", "simulate", word, "--fail", *ids])
        message = f"--fail takes tasks, and `{word}` is a target"
        raise InputError(message, f"The target goes before --fail: {command}")


def _is_target(word: str) -> bool:
    try:
        return not _ID.fullmatch(read_id(word)) and bool(word and find_targets([word], Path.cwd()))
    except InputError:
        return False


def _tasks_named(directory: Directory, options: Sequence[str]) -> Iterator[int]:
    """Find the tasks that run for each task, range, group or phase in `--fail`."""
    for item in filter(str.strip, normalize("NFKC", ",".join(options)).split(",")):
        ends = [read_id(end) for end in item.split("-", 1)]
        if not (ends[0][:1].isdigit() or ends[0].startswith("phase ")):
            fix = "Write it as --fail 1.2. A target goes before --fail."
            raise InputError(f"--fail: `{item.strip()}` is not a task's id", fix)
        try:
            yield from directory.all_members(directory.resolve(Ref(*ends)))
        except UnresolvedError as error:
            raise InputError(f"--fail: {error.message}", error.fix) from error
