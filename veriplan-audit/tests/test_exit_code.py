"""Checks that hide a failure, with the real shell as the judge."""

import shutil
import subprocess

import pytest

from veriplan_audit._contract import Check

HIDING = [
    "work || true",
    "set -e; work || true",
    "test -d . || exit 1; work || true",
    'bash -c "set -o pipefail; work | tee log" || true',
    "trap 'rm -f x' EXIT; work; echo done",
    "set -e; work || exit 0",
    "set -e; work | tee log",
    "set -u; work; printf done",
    "set -e; set +e; work; printf done",
    "set -e; work && printf ok; printf done",
    "(set -e); work; printf done",
    "set -e; (work; printf done) || exit 1",
    "set -o pipefail; work | cat || exit 0",
    "set -o pipefail; bash -c 'work | cat'",
    "test -d . || exit 1; work | cat",
    "bash -ec 'work || true'",
    "bash -x -c 'work | cat'",
    "(work || exit 1); printf done",
    "(work || exit 1) | cat",
    "work || { printf bad; }",
    "work; code=$?",
    "work; cd .",
    "work |& cat",
    "work | sort -u",
    "work | sed s/q1/x/",
    "work | sed 1q",
    "trap 'exit 0' EXIT; work",
    "echo ok | cat",
    "CI=1 true",
    "if work; then echo ok; else echo bad; fi",
    "if ! work; then echo bad; fi",
    "if work; then :; elif false; then exit 1; fi",
    "for each in a b; do work || echo bad; done",
    "for each in 1 2; do work && break; sleep 0; done",
    "check() { work || true; }; check",
    "check() { work; return 0; }; set -e; check && echo ok",
    "case a in a) work || true;; esac",
]
SOUND = [
    "set -e; work; echo done",
    "set -e; work; printf done",
    "set -euo pipefail; work | tee log; printf done",
    "bash -eo pipefail -c 'work | cat; printf done'",
    "work || exit 1; printf done",
    "work || exit; printf done",
    "work || (printf bad; exit 1)",
    "work || { printf bad; exit 1; }; printf done",
    "work && exit 1 || exit 0",
    "work; code=$?; printf done; exit $code",
    "trap 'rm -f x' EXIT; work",
    "trap 'exit 1' ERR; work; printf done",
    'bash -c "diff /dev/null <(work | sort)"',
    "work > >(cat)",
    "work | sort -c",
    "work | sort -uC",
    "work | sort --check=quiet",
    "work | sed '/b/q1'",
    "work | sed -n -e '/b/{p;Q 2}'",
    "if work; then echo ok; else exit 1; fi",
    "if ! work; then echo bad; exit 1; fi; echo ok",
    "for each in a b; do work $each || exit 1; done",
    "set -e; for each in a b; do work $each; done",
    "for each in 1 2; do work && exit 0; done; exit 1",
    "bad=0; for each in a b; do work $each || bad=1; done; exit $bad",
    "check() { work || return 1; echo ok; }; check",
    "case a in a) work;; esac",
    "! work; test $? = 1",
]


@pytest.mark.parametrize("command", [*HIDING, *SOUND])
def test_what_proves_nothing(command):
    assert (Check(command).flaw is None) == (command in SOUND)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize("command", [*HIDING, *SOUND])
def test_the_shell_agrees(command, tmp_path):
    def passes(body):
        script = f"work() {{ {body}; }}; export -f work; {command}"
        ran = subprocess.run(["bash", "-c", script], cwd=tmp_path, capture_output=True, check=False)
        return ran.returncode == 0

    assert (passes("true") and passes("echo b; echo a; false")) == (command not in SOUND)


def test_an_expected_failure_can_be_forced_too():
    assert Check("work; exit 1", exit_code=1).flaw
    assert Check("work", exit_code=1).flaw is None


def test_a_loop_over_cases_may_not_forget_a_failure():
    assert Check('for file in a b; do work "$file"; done').flaw
    assert Check('for file in a; do work "$file"; done').flaw is None
    assert Check("until work; do sleep 1; done").flaw is None


@pytest.mark.parametrize(("opening", "closing"), [("( ", " )"), ("{ ", "; }"), ("$(", ")")])
def test_nesting_is_read_as_far_as_anyone_writes_it(opening, closing):
    assert Check(f"{opening * 20}work{closing * 20} | cat").flaw
    assert Check(f"{opening * 2000}work{closing * 2000}").flaw is None
    assert Check(f"{opening * 2000}work").flaw is None
