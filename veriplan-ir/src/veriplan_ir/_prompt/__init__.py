"""A brief for a coding agent."""
