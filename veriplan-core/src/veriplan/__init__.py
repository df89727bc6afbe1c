"""Give every requirement of an OpenSpec plan a verdict, with evidence.

    report = veriplan.check("path/to/project")

The public API is what this module exports, and the modules whose names have no underscore.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from veriplan._data.claim import (
        VERDICTS,
        Cause,
        Checker,
        Claim,
        Fix,
        Fixer,
        Grounding,
        Outcome,
        Step,
        Trial,
        Verdict,
    )
    from veriplan._data.extras import AgentFile, Attempt, Command, Extension
    from veriplan._data.finding import (
        Doubt,
        Evidence,
        Finding,
        Rule,
        Severity,
        Unread,
        input_finding,
    )
    from veriplan._data.plan import (
        CodeBlock,
        Form,
        Operation,
        Plan,
        Refusal,
        Requirement,
        Retired,
        Scenario,
        Statement,
    )
    from veriplan._data.report import (
        ChangeReport,
        ClaimResult,
        Fate,
        Link,
        Opinion,
        Report,
        RequirementResult,
        Resolution,
        StoredResults,
        Style,
        Tracer,
        weigh,
    )
    from veriplan._data.settings import Budget, Profile, Section, Settings
    from veriplan._data.source import (
        MAX_FILE_BYTES,
        MAX_NESTING,
        MAX_TASKS,
        Change,
        Document,
        InputError,
        Location,
        Passage,
        UnplannedError,
    )
    from veriplan._data.tasks import ORDER_KEYS, Directory, Note, Phase, Task, UnresolvedError
    from veriplan._engine.evidence import with_tests
    from veriplan._engine.project import (
        Project,
        check,
        linked_report,
        only_root,
        render,
        save_links,
        stored_results,
        verifiers,
    )
    from veriplan._engine.verifier import Verifier
    from veriplan._files.settings import written_as
    from veriplan._files.text import (
        as_document,
        as_written,
        decoded,
        read_bytes,
        read_document,
        text_of,
        unreadable,
    )
    from veriplan._files.writer import (
        ChangedError,
        append_file,
        edit_files,
        locked,
        not_inputs,
        protect,
        write_atomically,
        write_file,
    )
    from veriplan._plugins import Plugins
    from veriplan._version import __version__
    from veriplan.hookspecs import hookimpl
    from veriplan.layout import Layout, Target, find_root, find_targets
    from veriplan.reporting import (
        assumptions,
        explain,
        explain_findings,
        headline,
        merged_findings,
        printable,
        unusual_findings,
        unverified,
    )
    from veriplan.store import Cache
    from veriplan.wording import Ref
    from veriplan.yaml_reader import YamlFile

__all__ = [
    "MAX_FILE_BYTES",
    "MAX_NESTING",
    "MAX_TASKS",
    "ORDER_KEYS",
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
    "as_document",
    "as_written",
    "assumptions",
    "check",
    "decoded",
    "edit_files",
    "explain",
    "explain_findings",
    "find_root",
    "find_targets",
    "headline",
    "hookimpl",
    "input_finding",
    "linked_report",
    "locked",
    "merged_findings",
    "not_inputs",
    "only_root",
    "printable",
    "protect",
    "read_bytes",
    "read_document",
    "render",
    "save_links",
    "stored_results",
    "text_of",
    "unreadable",
    "unusual_findings",
    "unverified",
    "verifiers",
    "weigh",
    "with_tests",
    "write_atomically",
    "write_file",
    "written_as",
]

_HOMES = (
    "_version hookspecs wording _data.source _data.tasks _data.finding _data.plan _data.claim "
    "_data.settings _data.report _data.extras yaml_reader _files.text _files.settings "
    "_files.writer store reporting _plugins layout _engine.evidence _engine.project"
).split()
"""The modules that hold those names, lowest layer first."""

if not TYPE_CHECKING:  # Else a type checker would accept any name.

    def __getattr__(name: str) -> object:
        """Import a name when it is first used, so that `import veriplan` costs nothing."""
        for home in _HOMES if name in __all__ else ():
            if name in (found := vars(import_module(f"veriplan.{home}"))):
                return globals().setdefault(name, found[name])
        raise AttributeError(f"module 'veriplan' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
