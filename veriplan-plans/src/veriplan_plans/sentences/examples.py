"""The plan that the rules' examples share."""

TWO_TASKS = "- [ ] 1.1 Build\n- [ ] 1.2 Ship"
ORDER = "T1.1 SHALL complete BEFORE T1.2."
