"""For plugins that add commands: the options and the manners that all commands share."""

from veriplan._cli.advice import as_argument, name_one
from veriplan._cli.checking import whole_projects
from veriplan._cli.guard import edit_warnings
from veriplan._cli.main import main
from veriplan._cli.options import (
    add_cache_option,
    add_format_option,
    add_junit_option,
    add_output_option,
    add_profile_options,
    add_target_options,
    chosen_settings,
    chosen_targets,
    chosen_verifiers,
)
from veriplan._cli.patch import patch
from veriplan._cli.progress import progress
from veriplan._cli.streams import complain, in_pre_commit, is_set, stdout_style, write_output
from veriplan._report.claims import MARKS, write_findings

__all__ = [
    "MARKS",
    "add_cache_option",
    "add_format_option",
    "add_junit_option",
    "add_output_option",
    "add_profile_options",
    "add_target_options",
    "as_argument",
    "chosen_settings",
    "chosen_targets",
    "chosen_verifiers",
    "complain",
    "edit_warnings",
    "in_pre_commit",
    "is_set",
    "main",
    "name_one",
    "patch",
    "progress",
    "stdout_style",
    "whole_projects",
    "write_findings",
    "write_output",
]
