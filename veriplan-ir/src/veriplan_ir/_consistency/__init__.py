"""Finding requirements that contradict each other."""
