"""Whether evidence is for this code and this wording."""
