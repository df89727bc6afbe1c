"""`veriplan explain`: what a code means, or how a sentence is read."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import cast

from veriplan import Change, Command, Finding, InputError, Settings, Verifier, hookimpl
from veriplan.cli import chosen_verifiers, complain, stdout_style
from veriplan.wording import did_you_mean


def _arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "words",
        nargs="*",
        metavar="CODE|SENTENCE",
        help="a finding's code, or a sentence in quotes (default: list the codes)",
    )
    parser.add_argument(
        "--change",
        action="append",
        default=[],
        metavar="NAME",
        help="also give the sentence's verdict on this change",
    )
    parser.set_defaults(targets=[])


def _run(args: Namespace) -> int:
    words = " ".join(args.words).split()
    # Chinese and Japanese sentences have no spaces, and no code has their letters.
    if len(words) > 1 or not "".join(words).isascii():
        return _sentence(" ".join(words), args)
    if args.change:
        example = 'veriplan explain "T1.1 SHALL complete BEFORE T1.2." --change NAME'
        raise InputError("--change needs a sentence", f"For example: {example}")
    return _code("".join(words), args)


def _code(code: str, args: Namespace) -> int:
    from veriplan_plans.explain.pages import describe_rule, list_rules  # noqa: PLC0415

    faults: list[Finding] = [it for it in args.plugins.findings() if it.severity == "blocker"]
    rules = args.plugins.rules(faults)
    for fault in faults:
        complain(fault.message)
    style = stdout_style(verbose=True)
    if not code:
        print(list_rules(rules.values(), style), end="")
        return 2 if faults else 0
    folded = {name.casefold(): rule for name, rule in rules.items()}
    bare = code.strip("[]")  # As a report prints it.
    if not (rule := rules.get(bare) or folded.get(bare.casefold())):
        advice = did_you_mean(bare, rules), "`veriplan explain` lists the codes."
        raise InputError(f"no plugin describes the code `{bare}`", " ".join(filter(None, advice)))
    print(describe_rule(rule, style), end="")
    return 0


def _sentence(sentence: str, args: Namespace) -> int:
    from veriplan_plans.explain.pages import describe_sentence  # noqa: PLC0415

    def added(change: Change | None) -> Change:
        found = args.plugins.first(
            "veriplan_add_sentence", Change, sentence=sentence, change=change
        )
        if not found:
            fix = "Leave out --change." if change else "Install veriplan-plans."
            raise InputError("no installed plugin can add a sentence to this plan", fix)
        return cast("Change", found[0])

    verifiers = [
        Verifier(added(each.plan.change), each.settings, args.plugins)
        for each in (chosen_verifiers(args) if args.change else ())
    ]
    codes = []
    for verifier in verifiers or [Verifier(added(None), Settings(stage="grounding"), args.plugins)]:
        result = verifier.result(verifier.plan.requirements[-1])
        change = verifier.plan.change if args.change else None
        style = stdout_style(verbose=True)
        text, code = describe_sentence(result, verifier.findings, change, style)
        print(text, end="")
        codes.append(code)
    return max(codes)


@hookimpl
def veriplan_settings() -> None:
    """This plugin has no settings, so a section of its name is refused."""


@hookimpl
def veriplan_commands() -> Command:
    return Command(
        "explain",
        "explain a finding's code, or read a sentence back",
        _run,
        _arguments,
        'veriplan explain unknown-task\nveriplan explain "T1.1 SHALL complete BEFORE T1.2."',
        rests_on=(),
        group="every day",
    )
