"""Git answers alike from a shell and from a hook."""

import subprocess

import pytest

from veriplan.git import GitError, ask_git


@pytest.fixture
def repository(tmp_path, monkeypatch):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / "app").mkdir()
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    "variables", [{}, {"GIT_DIR": ".git"}, {"GIT_DIR": ".git", "GIT_WORK_TREE": "."}]
)
def test_a_subfolder_is_not_taken_for_the_top(repository, monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert ask_git(repository / "app", "rev-parse", "--show-prefix") == b"app/\n"


def test_a_failure_differs_from_a_missing_git(repository, monkeypatch):
    with pytest.raises(GitError, match="revision") as failed:
        ask_git(repository, "rev-parse", "--verify", "HEAD")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(GitError, match="cannot be started") as absent:
        ask_git(repository, "status")
    assert (failed.value.missing, absent.value.missing) == (False, True)
