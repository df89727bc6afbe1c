"""The core's ways of naming and counting things, so that a plugin's messages read alike."""

from veriplan._data.names import counted, label, labels, listing, project_names

__all__ = ["counted", "label", "labels", "listing", "project_names"]
