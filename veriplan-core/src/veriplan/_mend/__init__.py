"""Edits whose meaning is certain: the safe fixes, and renaming a task."""
