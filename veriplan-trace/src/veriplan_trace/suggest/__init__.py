"""Ranking a project's tests for a requirement, and reviewing the pairs. No rank is evidence."""
