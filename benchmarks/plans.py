"""Plans of a given size and shape, with claims of every category."""

import random
from pathlib import Path

SCENARIO = "#### Scenario: Usual\n- **WHEN** the plan is followed\n- **THEN** it SHALL be so\n"


def phases(count, width, *, concurrent=lambda phase: True, note=lambda phase, at: ""):
    return "".join(
        f"## {phase}. Stage {phase}{' [concurrent]' * concurrent(phase)}\n"
        + "".join(
            f"- [ ] {phase}.{at} Build part {at}{note(phase, at)}\n" for at in range(1, width + 1)
        )
        for phase in range(1, count + 1)
    )


def mixed(count, width):
    """Every other phase is concurrent; each of the rest has a step that needs one, and an undo."""
    notes = {3: " (needs: {}.2)", 4: " (on-failure: {}.3)"}
    return phases(
        count,
        width,
        concurrent=lambda phase: phase % 2 == 0,
        note=lambda phase, at: notes.get(at, "").format(phase) * (phase % 2),
    )


def chain(count, width):
    """Each task needs the one above it."""

    def note(phase, at):
        above = f"{phase}.{at - 1}" if at > 1 else f"{phase - 1}.{width}"
        return f" (needs: {above})" * ((phase, at) != (1, 1))

    return phases(count, width, concurrent=lambda phase: False, note=note)


def plain(count, width):
    """Every other phase is concurrent, and no task has a note."""
    return phases(count, width, concurrent=lambda phase: phase % 2 == 0)


def claims(number, count, width, *, violated=0.0):
    """Make sentences about random tasks, about `violated` of them against the plan's order."""
    chance = random.Random(number)
    for index in range(number):
        low, high = sorted(chance.sample(range(1, count + 1), 2))
        first, second = (f"T{phase}.{chance.choice((1, 2, width))}" for phase in (low, high))
        if chance.random() < violated:
            yield f"{second} SHALL complete BEFORE {first}."
        else:
            yield (
                f"{first} SHALL complete BEFORE {second}.",
                f"AT MOST ONE of {first}, {second} SHALL be active.",
                f"{first} SHALL NOT run after {second} fails.",
                f"{second} MUST NOT start until {first} completes.",
                f"{second} SHALL be reachable.",
            )[index % 5]


def write(root, tasks, sentences, change="plan", capability="core"):
    """Write a change into a project, fit for `openspec validate` too."""
    folder = Path(root) / "openspec" / "changes" / change
    spec = folder / "specs" / capability / "spec.md"
    spec.parent.mkdir(parents=True)
    (folder / "tasks.md").write_text(tasks)
    (folder / "proposal.md").write_text("## Why\nTo measure.\n\n## What Changes\n- The plan.\n")
    requirements = (
        f"### Requirement: Rule {at}\n{text}\n\n{SCENARIO}\n" for at, text in enumerate(sentences)
    )
    spec.write_text("## ADDED Requirements\n\n" + "".join(requirements))
    return Path(root)
