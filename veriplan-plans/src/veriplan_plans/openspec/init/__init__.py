"""`veriplan init`: guidance for OpenSpec's prompts, and a coding agent's files."""
