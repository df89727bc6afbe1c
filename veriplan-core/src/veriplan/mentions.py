"""Where a change writes the ids of its tasks, and how to rename one."""

from veriplan._mend.mentions import Mention, mentions
from veriplan._mend.rename import rename

__all__ = ["Mention", "mentions", "rename"]
