"""`veriplan status`: what needs attention in a project."""
