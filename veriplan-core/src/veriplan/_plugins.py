"""Finding plugins, and calling them so that one's fault does not silence the rest."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module
from typing import Any, TypeVar, cast

import importlib_metadata
import pluggy

import veriplan.hookspecs as hookspecs
from veriplan._data.finding import Finding, Rule, input_finding
from veriplan._data.settings import Section
from veriplan._data.source import InputError
from veriplan._files.settings import CORE_SECTIONS, Vocabulary
from veriplan.wording import nearest

T = TypeVar("T")

GROUP = "veriplan"
ESSENTIAL = f"{GROUP}.essential"
"""The group of the plugins that `disable` cannot turn off, since a check would pass unmade."""
_BUILT_IN = {
    "reports": "veriplan._report",
    "commands": "veriplan._commands",
}


@dataclass(frozen=True, slots=True)
class PluginInfo:
    name: str
    entries: tuple[importlib_metadata.EntryPoint, ...] = ()
    """The entry points that name it. More than one is a mixed install."""
    hooks: tuple[str, ...] = ()
    error: str | None = None
    disabled: bool = False

    @property
    def essential(self) -> bool:
        return self.name in _BUILT_IN or any(each.group == ESSENTIAL for each in self.entries)

    @property
    def origin(self) -> str:
        names = sorted(
            f"{each.dist.name} {each.dist.version}" for each in self.entries if each.dist
        )
        return " and ".join(names) or ("built in" if self.name in _BUILT_IN else "not installed")


class PluginError(Exception):
    """A plugin raised, or answered with the wrong thing."""

    def __init__(self, plugin: str, problem: str) -> None:
        super().__init__(f"the plugin `{plugin}` {problem}")

    @property
    def finding(self) -> Finding:
        fix = "Upgrade it, remove it, or tell its authors. `veriplan plugins` shows its source."
        return Finding("plugin-failed", "blocker", str(self), fix=fix)


@cache
def _entry_points() -> tuple[importlib_metadata.EntryPoint, ...]:
    found = (it for it in importlib_metadata.entry_points() if it.group in (GROUP, ESSENTIAL))
    return tuple(sorted(found, key=lambda it: (it.group != ESSENTIAL, it.name, it.value)))


def _is_hook(name: str) -> bool:
    return name.startswith(f"{GROUP}_")


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


class Plugins:
    """The built-in stages, the installed plugins, and any `extra` objects or modules."""

    def __init__(self, extra: Iterable[object] = (), disable: Iterable[str] = ()) -> None:
        self._extra = tuple(extra)
        self._disabled = frozenset(disable)
        self._subsets = {self._disabled: self}
        self._manager = pluggy.PluginManager(GROUP)
        self._manager.add_hookspecs(hookspecs)
        self._callers: dict[str, dict[str, pluggy.HookCaller]] = {}
        self.infos: list[PluginInfo] = []
        for name, module in _BUILT_IN.items():
            self._register(name, import_module(module))
        installed: dict[str, list[importlib_metadata.EntryPoint]] = {}
        for entry in _entry_points():
            installed.setdefault(entry.value, []).append(entry)
        for entries in installed.values():
            if entries[0].name in self._disabled and entries[0].group != ESSENTIAL:
                self.infos.append(PluginInfo(entries[0].name, tuple(entries), disabled=True))
            else:
                self._load(entries)
        for plugin in self._extra:
            name = getattr(plugin, "__name__", type(plugin).__name__)
            if name in self._disabled:
                self.infos.append(PluginInfo(name, disabled=True))
            else:
                self._register(name, plugin)

    def without(self, names: Iterable[str]) -> Plugins:
        """Leave some plugins out. The built-in and essential ones always stay."""
        disabled = self._disabled.union(names)
        if disabled not in self._subsets:
            self._subsets[disabled] = Plugins(self._extra, disabled)
        return self._subsets[disabled]

    def _load(self, entries: list[importlib_metadata.EntryPoint]) -> None:
        sources = tuple(entries)
        try:
            plugin = entries[0].load()
        except (Exception, SystemExit) as error:  # noqa: BLE001
            self.infos.append(PluginInfo(entries[0].name, sources, error=_describe(error)))
        else:
            self._register(entries[0].name, plugin, sources)

    def _register(
        self, name: str, plugin: object, sources: tuple[importlib_metadata.EntryPoint, ...] = ()
    ) -> None:
        if self._manager.is_registered(plugin):
            return
        while self._manager.has_plugin(name):
            name += "+"
        hooks, error = [], None
        try:
            hash(plugin)  # pluggy needs this only at the first call, too late to name the plugin.
            self._manager.register(plugin, name)
            hooks = [caller.name for caller in self._manager.get_hookcallers(plugin) or ()]
            if unknown := [hook for hook in hooks if not hasattr(hookspecs, hook)]:
                meant = nearest(unknown[0], filter(_is_hook, dir(hookspecs)), cutoff=0.8)
                error = f"{unknown[0]} is not a hook" + (f", but {meant} is" if meant else "")
        except Exception as problem:  # noqa: BLE001
            error = _describe(problem)
        if error and self._manager.has_plugin(name):
            self._manager.unregister(name=name)
        self.infos.append(PluginInfo(name, sources, () if error else tuple(hooks), error))

    def findings(self) -> Iterator[Finding]:
        """Report the plugins that failed to load, a mixed install, and slips in `disable`."""
        for info in self.infos:
            if info.error:
                yield PluginError(info.name, f"failed to load: {info.error}").finding
        if doubled := next((info for info in self.infos if len(info.entries) > 1), None):
            message = f"the plugin `{doubled.name}` is installed twice, by {doubled.origin}"
            fix = "Uninstall both, then install either the `veriplan` bundle or its members."
            yield Finding("mixed-install", "warning", message, fix=fix)
        yield from self._declared[1]
        yield from self._not_disabled()

    def _not_disabled(self) -> Iterator[Finding]:
        """A name like no plugin's is no slip: others on the project may have that plugin."""
        running = [info.name for info in self.infos if not info.disabled]
        for name in sorted(self._disabled - {info.name for info in self.infos if info.disabled}):
            if name in running:
                message = f"`disable` names `{name}`, which is built in and always runs"
                fix = "To turn a finding off, use `severity` in veriplan.yaml."
            elif meant := nearest(name.removeprefix(f"{GROUP}-"), running, cutoff=0.75):
                message = f"`disable` names `{name}`, which is not a plugin here"
                fix = f"Did you mean `{meant}`? `veriplan plugins` lists the names."
            else:
                continue
            yield Finding("not-disabled", "warning", message, fix=fix)

    @cached_property
    def _declared(self) -> tuple[list[Section], list[Finding]]:
        faults: list[Finding] = []
        return [each for _, each in self.gather("veriplan_settings", Section, faults)], faults

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The settings that the core and the plugins read."""
        return Vocabulary(
            {each.name: each for each in (*self._declared[0], *CORE_SECTIONS)},
            {info.name: info.essential or "veriplan_settings" in info.hooks for info in self.infos},
            self.rules,
        )

    def rules(self, faults: list[Finding] | None = None) -> dict[str, Rule]:
        """Map each described code to its rule. A plugin's fault adds a finding to `faults`."""
        found: dict[str, Rule] = {}
        for _, rule in self.gather("veriplan_rules", Rule, [] if faults is None else faults):
            found.setdefault(rule.code, rule)
        return found

    def implementers(self, hook: str) -> dict[str, pluggy.HookCaller]:
        """Map each plugin with this hook, in calling order, to a caller for it and any wrappers."""
        if hook not in self._callers:
            impls = getattr(self._manager.hook, hook).get_hookimpls()
            plain = [impl for impl in reversed(impls) if not (impl.wrapper or impl.hookwrapper)]
            self._callers[hook] = {
                impl.plugin_name: self._manager.subset_hook_caller(
                    hook, [other.plugin for other in plain if other.plugin is not impl.plugin]
                )
                for impl in plain
            }
        return self._callers[hook]

    def call(self, plugin: str, hook: str, kind: type[T], **arguments: Any) -> list[T]:
        """Call one plugin's hook, and list its answers. Raise `PluginError` for any fault."""
        try:
            answers = list(_flatten(self.implementers(hook)[plugin](**arguments)))
        except (InputError, BrokenPipeError):
            raise
        except (Exception, SystemExit) as error:
            raise PluginError(plugin, f"raised {_describe(error)} in {hook}") from error
        for answer in answers:
            if not isinstance(answer, kind):
                problem = f"gave a {type(answer).__name__} from {hook}, not a {kind.__name__}"
                raise PluginError(plugin, problem)
        return cast("list[T]", answers)

    def first(self, hook: str, kind: type[T], **arguments: Any) -> list[T]:
        """List the answers of the first plugin that has any."""
        for plugin in self.implementers(hook):
            if answers := self.call(plugin, hook, kind, **arguments):
                return answers
        return []

    def gather(
        self, hook: str, kind: type[T], faults: list[Finding], **arguments: Any
    ) -> Iterator[tuple[str, T]]:
        """Yield every plugin's answers with its name. Each fault adds a finding to `faults`."""
        for plugin in self.implementers(hook):
            try:
                yield from ((plugin, each) for each in self.call(plugin, hook, kind, **arguments))
            except PluginError as error:
                faults.append(error.finding)
            except InputError as error:
                faults.append(input_finding(error))


def _flatten(result: object) -> Iterator[object]:
    if isinstance(result, Iterable) and not isinstance(result, (str, bytes, dict)):
        for each in result:
            yield from _flatten(each)
    elif result is not None:
        yield result
