"""Making sure that the copy's code is what runs, and putting one fault into it in memory."""

from __future__ import annotations

import filecmp
import gc
import os
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, FunctionType, ModuleType


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, importer: Importer) -> None:
        super().__init__(name, path)
        self._importer = importer

    def get_code(self, fullname: str) -> CodeType | None:
        if faulty := self._importer.faulty.get(self.path):
            return faulty
        compiled, key = self._importer.compiled, (self.path, self.get_data(self.path))
        if key not in compiled:
            compiled[key] = super().get_code(fullname)
        return compiled[key]


class Importer:
    """Leads each import of the project's code to the copy, however the project is installed."""

    def __init__(self, original: Path, copy: Path) -> None:
        self._original, self._copy = original, copy
        self.faulty: dict[str, CodeType] = {}
        self.compiled: dict[tuple[str, bytes], CodeType | None] = {}
        """The copy has no bytecode, and a fault in a constant imports the whole project again."""
        self._functions: defaultdict[str, list[FunctionType]] = defaultdict(list)
        self._by_name: defaultdict[str, list[Path]] = defaultdict(list)
        for path in copy.rglob("*.py"):
            self._by_name[path.name].append(path)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (each.find_spec(name, path, target) for each in later if hasattr(each, "find_spec"))
        if not (spec := next(filter(None, specs), None)):
            return None
        folders = spec.submodule_search_locations
        moved = None if folders is None else [self.moved(each) for each in folders]
        if not (spec.origin and isinstance(spec.loader, SourceFileLoader)):
            if moved and moved != list(folders or ()):
                spec.submodule_search_locations = moved
            return spec
        origin = self._twin(name, self.moved(spec.origin))
        if not Path(origin).is_relative_to(self._copy):
            return spec
        loader = _Loader(name, origin, self)
        return spec_from_file_location(
            name, origin, loader=loader, submodule_search_locations=moved
        )

    def moved(self, path: str) -> str:
        """Give the copy's path for one of the project's. A virtual environment is not copied."""
        real = Path(os.path.realpath(path))
        if real.is_relative_to(self._original):
            if (copied := self._copy / real.relative_to(self._original)).exists():
                return str(copied)
        return path

    def _twin(self, name: str, origin: str) -> str:
        """Take an installed module for the project's file of the same name and bytes."""
        if "site-packages" in origin:
            own = Path(origin).parts[-name.count(".") - 1 - origin.endswith("__init__.py") :]
            for path in self._by_name.get(own[-1], ()):
                if path.parts[-len(own) :] == own and filecmp.cmp(path, origin, shallow=False):
                    return str(path)
        return origin

    def loaded(self) -> dict[str, str]:
        """Map each module of the copy that is loaded to its file."""
        files = {
            name: getattr(it, "__dict__", {}).get("__file__") for name, it in [*sys.modules.items()]
        }
        inside = f"{self._copy}{os.sep}"
        return {
            name: it for name, it in files.items() if isinstance(it, str) and it.startswith(inside)
        }

    def note_functions(self) -> None:
        """Find the copy's functions once, so that no child has to."""
        for each in gc.get_objects():
            if type(each) is FunctionType and each.__code__.co_filename.startswith(str(self._copy)):
                self._functions[each.__code__.co_filename].append(each)

    def serve(self, file: str, source: str) -> None:
        """From now on, import this source in place of a file."""
        self.faulty[file] = compile(source, file, "exec", dont_inherit=True)

    def patch(self, file: str) -> bool:
        """Give loaded functions their faulty code. False if only a new import can do that."""
        sound = compile(Path(file).read_bytes(), file, "exec", dont_inherit=True)
        try:
            pairs = dict(zip(_within(sound), _within(self.faulty[file]), strict=True))
            for function in self._functions[file]:
                function.__code__ = pairs[function.__code__]
        except (KeyError, ValueError):
            return False
        return True


def _within(code: CodeType) -> Iterator[CodeType]:
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield each
            yield from _within(each)
