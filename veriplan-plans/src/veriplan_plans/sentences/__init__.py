"""The grammar of claims: grounding, translation and read-back."""
