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


def fan_out(deploys):
    """One migration, parallel deploys that need it, an announcement and a rollback."""
    every = ", ".join(f"2.{at}" for at in range(1, deploys + 1))
    return (
        "## 1. Prepare\n- [ ] 1.1 Migrate (sets: version=2)\n## 2. Roll out [concurrent]\n"
        + "".join(f"- [ ] 2.{at} Deploy s{at} (needs: 1.1)\n" for at in range(1, deploys + 1))
        + f"## 3. End\n- [ ] 3.1 Announce (needs: {every})\n"
        + f"- [ ] 3.2 Roll back (on-failure: {every})\n"
    )


def formula(kind, text):
    return f"The plan SHALL keep this:\n\n```{kind}\n{text}\n```"


FAN_OUT_CLAIMS = (
    formula("ctl", "AG(failed(T2.1) -> AF done(T3.2))"),
    formula("invariant", "active(T3.1) -> version >= 2"),
)


def tangle(count, width, *, reach=1, needs=3, handlers=0.15, either=0.0, seed=1):
    """Concurrent layers, whose tasks have notes on random tasks of the `reach` layers above.

    A task has one to `needs` targets. `handlers` is the share of `on-failure` among the notes,
    and `either` that of `needs: A or B`.
    """
    chance = random.Random(seed)

    def note(phase, at):
        if phase == 1:
            return ""
        targets = {
            f"{chance.randint(max(1, phase - reach), phase - 1)}.{chance.randint(1, width)}": None
            for _ in range(chance.randint(1, needs))
        }
        if (drawn := chance.random()) < handlers:
            return f" (on-failure: {', '.join(targets)})"
        return f" (needs: {(' or ' if drawn < handlers + either else ', ').join(targets)})"

    return phases(count, width, note=note)


def outcome_claims(number, count, width):
    """Make sentences about random tasks, most of which rest on how tasks can end together."""
    chance = random.Random(number)
    for index in range(number):
        low, high = sorted(chance.sample(range(1, count + 1), 2))
        first, second = (f"T{phase}.{chance.randint(1, width)}" for phase in (low, high))
        yield (
            f"{first} SHALL complete BEFORE {second}.",
            f"IF {first} fails THEN {second} SHALL NOT run.",
            f"IF {first} fails THEN {second} SHALL run.",
            f"{first} SHALL succeed BEFORE {second}.",
            f"{second} SHALL be reachable.",
        )[index % 5]


def variable_chain(count):
    """A chain of needs in which each task sets a variable of its own, and claims about those."""
    tasks = "## 1. Work\n" + "".join(
        f"- [ ] 1.{at} Part {at} (sets: v{at}=1{f'; needs: 1.{at - 1}' * (at > 1)})\n"
        for at in range(1, count + 1)
    )
    checks = (f"succeeded(T1.{at}) -> v{at - 1} == 1" for at in range(4, count + 1, 4))
    return tasks, [formula("invariant", each) for each in checks]
