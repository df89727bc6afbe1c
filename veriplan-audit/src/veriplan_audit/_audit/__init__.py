"""Proving that the work was done."""
