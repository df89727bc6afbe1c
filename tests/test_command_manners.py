"""The commands are one product: each shows an example, and a flag means one thing."""

import argparse
import shlex
from collections import defaultdict
from itertools import takewhile

import pytest

from promises.surface import commands
from veriplan.cli import main

COMMANDS = commands()

DIFFERENT = {
    "--output": "a folder where a command writes several files, and else a file",
    "--manual": "`link` takes the reason, and `run` has it from the task's bullet",
    "--since": "the Stop hook can find its own commit",
}


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_examples_that_the_command_accepts(name):
    parser = COMMANDS[name]
    examples = parser.format_help().partition("\nexamples:\n")[2].splitlines()
    ours = [line.partition(f"veriplan {name}") for line in examples]
    assert any(found for _, found, _ in ours)
    for _, found, rest in ours:
        if found:
            words = takewhile(lambda word: word not in ("|", ">"), shlex.split(rest, comments=True))
            assert parser.parse_args([*words]).run


def test_a_flag_has_one_shape_everywhere():
    shapes, spellings = defaultdict(set), defaultdict(set)
    for parser in COMMANDS.values():
        # A flag that the help leaves out is an older spelling, as `audit --junit` is.
        for action in (each for each in parser._actions if each.help != argparse.SUPPRESS):
            for flag in action.option_strings:
                spellings[flag].add(tuple(action.option_strings))
                shape = type(action), action.nargs, action.const, action.metavar
                shapes[action.option_strings[-1]].add(shape)
    assert [flag for flag, found in spellings.items() if len(found) > 1] == []
    assert {flag for flag, found in shapes.items() if len(found) > 1} == DIFFERENT.keys()


@pytest.mark.parametrize("flag", ["--change", "--no-cache", "--strict", "--moderate", "--lax"])
def test_a_shared_flag_is_explained_in_the_same_words(flag):
    actions = [action for parser in COMMANDS.values() for action in parser._actions]
    helps = {action.help for action in actions if flag in action.option_strings}
    assert len(helps - {"also give the sentence's verdict on this change"}) == 1


def test_an_audit_of_an_unsealed_change_advises_only_a_seal(project, cli):
    project("- [ ] 1.1 Build\n")
    ran = cli("audit")
    assert ran.code == 2
    assert "run `veriplan seal`" in ran.out
    assert "restore" not in ran.out


def test_help_leads_with_the_everyday_commands(capsys):
    with pytest.raises(SystemExit):
        main(["--help"])
    first = capsys.readouterr().out.partition("--version")[2].split("\n\n")[1].splitlines()
    names = [line.split()[0] for line in first[1:]]
    assert (first[0], names[:4]) == ("every day:", ["status", "coverage", "link", "check"])
