"""Plain data as YAML, in the same bytes on every install."""

from __future__ import annotations

import re
from collections.abc import Mapping

import yaml

from veriplan.yaml_reader import SCALARS

_NOT_TEXT = re.compile("|".join(SCALARS.values()))


class _Dumper(yaml.SafeDumper):
    """Not libyaml's, whose bytes differ and which not every install has."""

    def ignore_aliases(self, _data: object) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # Only escapes keep line breaks and odd spaces exactly.
        style = None if data.isprintable() else '"'
        if _NOT_TEXT.fullmatch(data):  # PyYAML quotes only what YAML 1.1 would misread.
            style = "'"
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)
_Dumper.add_multi_representer(dict, _Dumper.represent_dict)


def dump(data: Mapping[str, object]) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30)
