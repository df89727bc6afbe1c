version: 2
name: release
standing: false
skip_specs: false
state: {}
tools: []
settings: {}
phases:
- id: phase 1
  title: Deploy
  file: openspec/changes/release/tasks.md
  line: 2
  concurrent: false
  follows: true
  within: []
- id: phase 2
  title: Roll back
  file: openspec/changes/release/tasks.md
  line: 7
  concurrent: false
  follows: true
  within: []
- id: phase 3
  title: Close
  file: openspec/changes/release/tasks.md
  line: 10
  concurrent: false
  follows: true
  within: []
headings:
- id: heading 1
  file: openspec/changes/release/tasks.md
  line: 1
  notes:
  - key: stop-on-failure
    value: 'true'
- id: heading 2
  file: openspec/changes/release/tasks.md
  line: 7
  notes: []
tasks:
- id: '1.1'
  text: Pull from the mirror
  file: openspec/changes/release/tasks.md
  line: 3
  phase: phase 1
  parent: null
  checked: false
  parallel: false
  headings:
  - heading 1
  notes:
  - key: retries
    value: '2'
  - key: continue-on-failure
    value: 'true'
  - key: takes
    value: 1m
  bullets: []
- id: '1.2'
  text: Pull from the registry
  file: openspec/changes/release/tasks.md
  line: 4
  phase: phase 1
  parent: null
  checked: false
  parallel: false
  headings:
  - heading 1
  notes:
  - key: takes
    value: 5m
  bullets: []
- id: '1.3'
  text: Start the new version
  file: openspec/changes/release/tasks.md
  line: 5
  phase: phase 1
  parent: null
  checked: false
  parallel: false
  headings:
  - heading 1
  notes:
  - key: takes
    value: 2m
  - key: sets
    value: live=new
  bullets: []
- id: '1.4'
  text: Check its health
  file: openspec/changes/release/tasks.md
  line: 6
  phase: phase 1
  parent: null
  checked: false
  parallel: false
  headings:
  - heading 1
  notes:
  - key: takes
    value: 10m
  bullets: []
- id: '2.1'
  text: Stop the new version
  file: openspec/changes/release/tasks.md
  line: 8
  phase: phase 2
  parent: null
  checked: false
  parallel: false
  headings:
  - heading 1
  - heading 2
  notes:
  - key: takes
    value: 1m
  bullets: []
- id: '2.2'
  text: Start the old version
  file: openspec/changes/release/tasks.md
  line: 9
  phase: phase 2
  parent: null
  checked: false
  parallel: false
  headings:
  - heading 1
  - heading 2
  notes:
  - key: takes
    value: 2m
  - key: sets
    value: live=old
  bullets: []
- id: '3.1'
  text: Announce the release
  file: openspec/changes/release/tasks.md
  line: 11
  phase: phase 3
  parent: null
  checked: false
  parallel: false
  headings:
  - heading 1
  notes:
  - key: takes
    value: 1m
  bullets: []
- id: '3.2'
  text: Release the lock
  file: openspec/changes/release/tasks.md
  line: 12
  phase: phase 3
  parent: null
  checked: false
  parallel: false
  headings:
  - heading 1
  notes:
  - key: always
    value: 'true'
  - key: takes
    value: 1m
  bullets: []
edges:
- id: 1.1 -> 1.2 (order)
  kind: order
  from: '1.1'
  to: '1.2'
  file: openspec/changes/release/tasks.md
  line: 4
- id: 1.2 -> 1.3 (order)
  kind: order
  from: '1.2'
  to: '1.3'
  file: openspec/changes/release/tasks.md
  line: 5
- id: 1.3 -> 1.4 (order)
  kind: order
  from: '1.3'
  to: '1.4'
  file: openspec/changes/release/tasks.md
  line: 6
- id: phase 1 -> phase 2 (order)
  kind: order
  from: phase 1
  to: phase 2
  file: openspec/changes/release/tasks.md
  line: 7
- id: 2.1 -> 2.2 (order)
  kind: order
  from: '2.1'
  to: '2.2'
  file: openspec/changes/release/tasks.md
  line: 9
- id: phase 2 -> phase 3 (order)
  kind: order
  from: phase 2
  to: phase 3
  file: openspec/changes/release/tasks.md
  line: 10
- id: 3.1 -> 3.2 (order)
  kind: order
  from: '3.1'
  to: '3.2'
  file: openspec/changes/release/tasks.md
  line: 12
- id: 1.3 -> heading 2 (on-failure)
  kind: on-failure
  from: '1.3'
  to: heading 2
  file: openspec/changes/release/tasks.md
  line: 7
- id: 1.4 -> heading 2 (on-failure)
  kind: on-failure
  from: '1.4'
  to: heading 2
  file: openspec/changes/release/tasks.md
  line: 7
- id: 1.1 -> 1.2 (on-failure)
  kind: on-failure
  from: '1.1'
  to: '1.2'
  file: openspec/changes/release/tasks.md
  line: 4
- id: 1.1 -> 1.3 (needs, choice 1)
  kind: needs
  choice: 1
  from: '1.1'
  to: '1.3'
  file: openspec/changes/release/tasks.md
  line: 5
- id: 1.2 -> 1.3 (needs, choice 1)
  kind: needs
  choice: 1
  from: '1.2'
  to: '1.3'
  file: openspec/changes/release/tasks.md
  line: 5
- id: 2.1 -> 2.2 (needs)
  kind: needs
  from: '2.1'
  to: '2.2'
  file: openspec/changes/release/tasks.md
  line: 9
- id: 2.1 -> 3.1 (unless)
  kind: unless
  from: '2.1'
  to: '3.1'
  file: openspec/changes/release/tasks.md
  line: 11
requirements:
- id: release::Stop
  capability: release
  title: Stop
  file: openspec/changes/release/specs/release/spec.md
  line: 2
  operation: ADDED
  context: []
  claims:
  - id: release::Stop/claim/1.1
    text: IF T1.3 fails THEN T1.4 SHALL NOT run.
    line: 3
    part: 1
    logic: null
    binding: true
    category: conditional
    reading: on a run on which T1.3 fails, T1.4 never runs, before or after
    tasks:
    - '1.3'
    - '1.4'
    formula: <>failed(t1_3) -> !<>active(t1_4)
    seconds: null
  blocks: []
  scenarios: []
- id: release::Choice
  capability: release
  title: Choice
  file: openspec/changes/release/specs/release/spec.md
  line: 4
  operation: ADDED
  context: []
  claims:
  - id: release::Choice/claim/1.1
    text: IF T1.2 succeeds THEN T1.3 SHALL run.
    line: 5
    part: 1
    logic: null
    binding: true
    category: conditional
    reading: whenever T1.2 succeeds, T1.3 runs after that
    tasks:
    - '1.2'
    - '1.3'
    formula: <>succeeded(t1_2) -> <>(succeeded(t1_2) && active(t1_3))
    seconds: null
  blocks: []
  scenarios: []
- id: release::Heading
  capability: release
  title: Heading
  file: openspec/changes/release/specs/release/spec.md
  line: 6
  operation: ADDED
  context: []
  claims:
  - id: release::Heading/claim/1.1
    text: IF T1.4 fails THEN T2.1 SHALL run.
    line: 7
    part: 1
    logic: null
    binding: true
    category: conditional
    reading: whenever T1.4 fails, T2.1 runs after that
    tasks:
    - '1.4'
    - '2.1'
    formula: <>failed(t1_4) -> <>(failed(t1_4) && active(t2_1))
    seconds: null
  blocks: []
  scenarios: []
- id: release::Always
  capability: release
  title: Always
  file: openspec/changes/release/specs/release/spec.md
  line: 8
  operation: ADDED
  context: []
  claims:
  - id: release::Always/claim/1.1
    text: T3.2 SHALL ALWAYS run.
    line: 9
    part: 1
    logic: null
    binding: true
    category: global
    reading: T3.2 runs on every run
    tasks:
    - '3.2'
    formula: <>done(t3_2)
    seconds: null
  blocks: []
  scenarios: []
- id: release::Unless
  capability: release
  title: Unless
  file: openspec/changes/release/specs/release/spec.md
  line: 10
  operation: ADDED
  context: []
  claims:
  - id: release::Unless/claim/1.1
    text: IF T2.1 completes THEN T3.1 SHALL NOT run.
    line: 11
    part: 1
    logic: null
    binding: true
    category: conditional
    reading: on a run on which T2.1 completes, T3.1 never runs, before or after
    tasks:
    - '2.1'
    - '3.1'
    formula: <>done(t2_1) -> !<>active(t3_1)
    seconds: null
  blocks: []
  scenarios: []
- id: release::Retries
  capability: release
  title: Retries
  file: openspec/changes/release/specs/release/spec.md
  line: 12
  operation: ADDED
  context: []
  claims:
  - id: release::Retries/claim/1.1
    text: T1.1 SHALL complete WITHIN 2 minutes.
    line: 13
    part: 1
    logic: null
    binding: true
    category: fixed-time
    reading: T1.1 completes within 2 minutes of the start
    tasks:
    - '1.1'
    formula: null
    seconds: 120.0
  blocks: []
  scenarios: []
retired: []
findings: []
