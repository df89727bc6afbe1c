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


@pytest.mark.parametrize("opening", ["(", "{ ", "$("])
def test_deep_nesting_is_read(opening):
    assert Check(f"work | cat; printf {opening * 2000}").flaw
    assert Check(f"{opening * 2000}work").flaw is None
