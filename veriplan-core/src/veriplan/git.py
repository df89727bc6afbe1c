"""For plugins that ask git about a project."""

from veriplan._files.git import GitError, ask_git, came_with_checkout

__all__ = ["GitError", "ask_git", "came_with_checkout"]
