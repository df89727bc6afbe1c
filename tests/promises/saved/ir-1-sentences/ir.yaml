version: 1
name: release
standing: false
skip_specs: false
state: {}
tools: []
settings: {}
phases:
- id: phase 1
  title: Release
  file: openspec/changes/release/tasks.md
  line: 1
  concurrent: false
  follows: true
  within: []
tasks:
- id: '1.1'
  text: Test
  file: openspec/changes/release/tasks.md
  line: 2
  phase: phase 1
  parent: null
  checked: false
  parallel: false
  notes:
  - key: takes
    value: 1h
  bullets: []
- id: '1.2'
  text: Ship
  file: openspec/changes/release/tasks.md
  line: 3
  phase: phase 1
  parent: null
  checked: false
  parallel: false
  notes:
  - key: takes
    value: 1h
  bullets: []
- id: '1.3'
  text: Tell
  file: openspec/changes/release/tasks.md
  line: 4
  phase: phase 1
  parent: null
  checked: false
  parallel: false
  notes:
  - key: takes
    value: 1h
  bullets: []
edges:
- id: 1.1 -> 1.2 (order)
  kind: order
  from: '1.1'
  to: '1.2'
  file: openspec/changes/release/tasks.md
  line: 3
- id: 1.2 -> 1.3 (order)
  kind: order
  from: '1.2'
  to: '1.3'
  file: openspec/changes/release/tasks.md
  line: 4
- id: 1.1 -> 1.2 (needs)
  kind: needs
  from: '1.1'
  to: '1.2'
  file: openspec/changes/release/tasks.md
  line: 3
requirements:
- id: release::Rule 1
  capability: release
  title: Rule 1
  file: openspec/changes/release/specs/release/spec.md
  line: 3
  operation: ADDED
  context: []
  claims:
  - id: release::Rule 1/claim/1.1
    text: IF T1.1 fails THEN T1.2 SHALL be aborted.
    line: 4
    part: 1
    logic: null
    binding: true
    category: conditional
    reading: whenever T1.1 fails, T1.2 runs after that
    tasks:
    - '1.1'
    - '1.2'
    formula: <>failed(t1_1) -> <>(failed(t1_1) && active(t1_2))
    seconds: null
  - id: release::Rule 1/claim/1.2
    text: IF T1.1 fails THEN T1.2 SHALL be aborted.
    line: 4
    part: 2
    logic: null
    binding: true
    category: behavioural
    reading: a promise about the software
    tasks:
    - '1.1'
    - '1.2'
    formula: null
    seconds: null
  blocks: []
  scenarios: []
- id: release::Rule 2
  capability: release
  title: Rule 2
  file: openspec/changes/release/specs/release/spec.md
  line: 6
  operation: ADDED
  context: []
  claims:
  - id: release::Rule 2/claim/1.1
    text: T1.3 SHALL start only after T1.1 passes.
    line: 7
    part: 1
    logic: null
    binding: true
    category: sequential
    reading: T1.3 starts only after T1.1 completes, even if T1.1 fails
    tasks:
    - '1.1'
    - '1.3'
    formula: '[](active(t1_3) -> done(t1_1))'
    seconds: null
  - id: release::Rule 2/claim/1.2
    text: T1.3 SHALL start only after T1.1 passes.
    line: 7
    part: 2
    logic: null
    binding: true
    category: behavioural
    reading: a promise about the software
    tasks:
    - '1.3'
    - '1.1'
    formula: null
    seconds: null
  blocks: []
  scenarios: []
- id: release::Rule 3
  capability: release
  title: Rule 3
  file: openspec/changes/release/specs/release/spec.md
  line: 9
  operation: ADDED
  context: []
  claims:
  - id: release::Rule 3/claim/1.1
    text: T1.2 SHALL NOT run if T1.3 fails.
    line: 10
    part: 1
    logic: null
    binding: true
    category: conditional
    reading: once T1.3 fails, T1.2 never runs
    tasks:
    - '1.3'
    - '1.2'
    formula: '[](failed(t1_3) -> []!active(t1_2))'
    seconds: null
  blocks: []
  scenarios: []
- id: release::Rule 4
  capability: release
  title: Rule 4
  file: openspec/changes/release/specs/release/spec.md
  line: 12
  operation: ADDED
  context:
  - T1.1 MAY start only AFTER T1.2 completes.
  claims:
  - id: release::Rule 4/claim/1.1
    text: T1.1 SHALL complete BEFORE T1.3.
    line: 13
    part: 1
    logic: null
    binding: true
    category: sequential
    reading: T1.3 starts only after T1.1 completes, even if T1.1 fails
    tasks:
    - '1.1'
    - '1.3'
    formula: '[](active(t1_3) -> done(t1_1))'
    seconds: null
  blocks: []
  scenarios: []
- id: release::Rule 5
  capability: release
  title: Rule 5
  file: openspec/changes/release/specs/release/spec.md
  line: 15
  operation: ADDED
  context: []
  claims:
  - id: release::Rule 5/claim/1.1
    text: T1.3 SHALL be the first task.
    line: 16
    part: 1
    logic: null
    binding: true
    category: behavioural
    reading: a promise about the software
    tasks:
    - '1.3'
    formula: null
    seconds: null
  blocks: []
  scenarios: []
- id: release::Rule 6
  capability: release
  title: Rule 6
  file: openspec/changes/release/specs/release/spec.md
  line: 18
  operation: ADDED
  context: []
  claims:
  - id: release::Rule 6/claim/1.1
    text: T1.1 SHALL precede T1.2.
    line: 19
    part: 1
    logic: null
    binding: true
    category: unreadable
    reading: ''
    tasks:
    - '1.1'
    - '1.2'
    formula: null
    seconds: null
  blocks: []
  scenarios: []
- id: release::Rule 7
  capability: release
  title: Rule 7
  file: openspec/changes/release/specs/release/spec.md
  line: 21
  operation: ADDED
  context: []
  claims:
  - id: release::Rule 7/claim/1.1
    text: T1.3 SHALL complete WITHIN 3 hours.
    line: 22
    part: 1
    logic: null
    binding: true
    category: fixed-time
    reading: T1.3 completes within 3 hours of the start
    tasks:
    - '1.3'
    formula: null
    seconds: 10800.0
  blocks: []
  scenarios: []
- id: release::Rule 8
  capability: release
  title: Rule 8
  file: openspec/changes/release/specs/release/spec.md
  line: 24
  operation: ADDED
  context: []
  claims:
  - id: release::Rule 8/claim/1.1
    text: T1.2 SHALL start AFTER T1.1 (24h later).
    line: 25
    part: 1
    logic: null
    binding: true
    category: sequential
    reading: T1.2 starts only after T1.1 completes
    tasks:
    - '1.1'
    - '1.2'
    formula: '[](active(t1_2) -> done(t1_1))'
    seconds: null
  blocks: []
  scenarios: []
- id: release::Rule 9
  capability: release
  title: Rule 9
  file: openspec/changes/release/specs/release/spec.md
  line: 27
  operation: ADDED
  context: []
  claims:
  - id: release::Rule 9/claim/1.1
    text: T1.1 SHALL validate the ids BEFORE T1.2 passes.
    line: 28
    part: 1
    logic: null
    binding: true
    category: sequential
    reading: T1.2 starts only after T1.1 completes
    tasks:
    - '1.1'
    - '1.2'
    formula: '[](active(t1_2) -> done(t1_1))'
    seconds: null
  - id: release::Rule 9/claim/1.2
    text: T1.1 SHALL validate the ids BEFORE T1.2 passes.
    line: 28
    part: 2
    logic: null
    binding: true
    category: behavioural
    reading: a promise about the software
    tasks:
    - '1.1'
    - '1.2'
    formula: null
    seconds: null
  blocks: []
  scenarios: []
retired: []
findings: []
