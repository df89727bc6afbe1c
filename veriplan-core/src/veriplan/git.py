"""For plugins that ask git about a project."""

from veriplan._files.git import GitError, ask_git

__all__ = ["GitError", "ask_git"]
