"""Links that can be read without a run: the links file, and what tests' own source says.

for each in project_links(project).declared:
    print(each.link.requirement, each.link.test)
"""

from veriplan_trace.links._declared import Declared, ProjectLinks, project_links

__all__ = ["Declared", "ProjectLinks", "project_links"]
