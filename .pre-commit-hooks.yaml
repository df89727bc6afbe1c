# pre-commit lists no deleted file, and skips a hook that has no file. So these always start, and
# veriplan asks git what is staged. `verbose` shows the warnings of a hook that passes.
- &hook
  id: veriplan
  name: veriplan
  description: Check the plans that a commit touches.
  entry: veriplan check --pre-commit
  language: python
  files: (^|/)openspec/
  types: []
  always_run: true
  require_serial: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
- <<: *hook
  id: veriplan-system
  description: Check the plans that a commit touches, with the installed veriplan.
  language: system
