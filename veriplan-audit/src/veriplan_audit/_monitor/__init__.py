"""Judging the claims on the work as it happens."""
