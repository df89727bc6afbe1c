"""Deadlines: the claims that say WITHIN."""
