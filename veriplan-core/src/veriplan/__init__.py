"""Give every requirement of an OpenSpec plan a verdict, with evidence.

    report = veriplan.check("path/to/project")

The public API is what this module exports, and the modules whose names have no underscore.
"""

from veriplan._data.agent import AgentFile
from veriplan._data.attempt import Attempt
from veriplan._data.claim import VERDICTS, Checker, Claim, Grounding, Outcome, Step, Verdict
from veriplan._data.command import Command, Extension
from veriplan._data.directory import Directory, UnresolvedError
from veriplan._data.finding import Doubt, Evidence, Finding, Severity, Unread, input_finding
from veriplan._data.fixes import Cause, Fix, Fixer, TextEdit, Trial, apply_edits, edited_change
from veriplan._data.limits import MAX_FILE_BYTES, MAX_NESTING, MAX_TASKS
from veriplan._data.links import Fate, Link, Resolution, StoredResults, Tracer, weigh
from veriplan._data.names import Ref
from veriplan._data.plan import Plan
from veriplan._data.report import (
    ChangeReport,
    ClaimResult,
    Opinion,
    Report,
    RequirementResult,
    Style,
)
from veriplan._data.requirements import (
    CodeBlock,
    Form,
    Operation,
    Refusal,
    Requirement,
    Retired,
    Scenario,
    Statement,
)
from veriplan._data.rule import Rule
from veriplan._data.settings import Budget, Profile, Section, Settings
from veriplan._data.source import Change, Document, InputError, Location, Passage, UnplannedError
from veriplan._data.tasks import ORDER_KEYS, Note, Phase, Task
from veriplan._engine.api import (
    check,
    linked_report,
    only_root,
    render,
    save_links,
    stored_results,
    verifiers,
)
from veriplan._engine.plugins import Plugins
from veriplan._engine.project import Project
from veriplan._engine.tested import with_tests
from veriplan._engine.verifier import Verifier
from veriplan._files.cache import Cache
from veriplan._files.guard import not_inputs, protect
from veriplan._files.lock import locked
from veriplan._files.rewrite import original_bytes, rewritten
from veriplan._files.sections import written_as
from veriplan._files.store import FOLDER, store, stored, write_private
from veriplan._files.text import (
    as_document,
    as_written,
    decoded,
    read_bytes,
    read_document,
    text_of,
    unreadable,
)
from veriplan._files.writer import ChangedError, append_file, edit_files, write_atomically
from veriplan._files.yaml import SCALARS, YamlFile, compose_yaml, load_yaml, yaml_events, yaml_value
from veriplan._report.claims import explain, explain_findings
from veriplan._report.scope import (
    assumptions,
    headline,
    merged_findings,
    unusual_findings,
    unverified,
)
from veriplan._report.terminal import printable
from veriplan._version import __version__
from veriplan.hookspecs import hookimpl
from veriplan.layout import Layout, Target, find_root, find_targets

__all__ = [
    "FOLDER",
    "MAX_FILE_BYTES",
    "MAX_NESTING",
    "MAX_TASKS",
    "ORDER_KEYS",
    "SCALARS",
    "VERDICTS",
    "AgentFile",
    "Attempt",
    "Budget",
    "Cache",
    "Cause",
    "Change",
    "ChangeReport",
    "ChangedError",
    "Checker",
    "Claim",
    "ClaimResult",
    "CodeBlock",
    "Command",
    "Directory",
    "Document",
    "Doubt",
    "Evidence",
    "Extension",
    "Fate",
    "Finding",
    "Fix",
    "Fixer",
    "Form",
    "Grounding",
    "InputError",
    "Layout",
    "Link",
    "Location",
    "Note",
    "Operation",
    "Opinion",
    "Outcome",
    "Passage",
    "Phase",
    "Plan",
    "Plugins",
    "Profile",
    "Project",
    "Ref",
    "Refusal",
    "Report",
    "Requirement",
    "RequirementResult",
    "Resolution",
    "Retired",
    "Rule",
    "Scenario",
    "Section",
    "Settings",
    "Severity",
    "Statement",
    "Step",
    "StoredResults",
    "Style",
    "Target",
    "Task",
    "TextEdit",
    "Tracer",
    "Trial",
    "UnplannedError",
    "Unread",
    "UnresolvedError",
    "Verdict",
    "Verifier",
    "YamlFile",
    "__version__",
    "append_file",
    "apply_edits",
    "as_document",
    "as_written",
    "assumptions",
    "check",
    "compose_yaml",
    "decoded",
    "edit_files",
    "edited_change",
    "explain",
    "explain_findings",
    "find_root",
    "find_targets",
    "headline",
    "hookimpl",
    "input_finding",
    "linked_report",
    "load_yaml",
    "locked",
    "merged_findings",
    "not_inputs",
    "only_root",
    "original_bytes",
    "printable",
    "protect",
    "read_bytes",
    "read_document",
    "render",
    "rewritten",
    "save_links",
    "store",
    "stored",
    "stored_results",
    "text_of",
    "unreadable",
    "unusual_findings",
    "unverified",
    "verifiers",
    "weigh",
    "with_tests",
    "write_atomically",
    "write_private",
    "written_as",
    "yaml_events",
    "yaml_value",
]
