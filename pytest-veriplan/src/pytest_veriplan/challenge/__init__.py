"""The process in which `veriplan challenge` runs tests: in a copy, with a fault in memory."""
