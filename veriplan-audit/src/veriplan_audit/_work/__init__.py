"""Working through a plan."""
