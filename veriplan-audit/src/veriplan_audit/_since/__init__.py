"""Auditing a change against a commit, with no seal."""
