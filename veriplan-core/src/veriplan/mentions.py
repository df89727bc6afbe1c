"""Where a change writes the ids of its tasks, and how to rename one."""

from veriplan_plans.fix.mentions import Mention, mentions
from veriplan_plans.fix.rename import rename

__all__ = ["Mention", "mentions", "rename"]
