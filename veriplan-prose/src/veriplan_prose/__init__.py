"""Advice on a plan's wording, in the manner of Simplified Technical English."""

from collections.abc import Iterator

from veriplan import Finding, Plan, Rule, Section, Settings, hookimpl


@hookimpl
def veriplan_settings() -> Iterator[Section]:
    yield Section("prose", {"disable": list, "allow": list, "max-words": int})


@hookimpl
def veriplan_check(plan: Plan, settings: Settings) -> Iterator[Finding]:
    from veriplan_prose._advise import advise  # noqa: PLC0415

    return advise(plan, settings)


@hookimpl
def veriplan_rules() -> Iterator[Rule]:
    from veriplan_prose._advise import RULES  # noqa: PLC0415

    for rule in RULES.values():
        yield Rule(rule.code, rule.reason, rule.bad, rule.good)
    yield Rule(
        code="prose-setting",
        severity="warning",
        cause="A setting or comment for the prose rules cannot be read.",
        reason="It is ignored, so the advice is not what was asked for. The rest still apply.",
        place="tasks",
        bad="<!-- veriplan-prose: of -->\n- [ ] 1.1 Build",
        good="<!-- veriplan-prose: off -->\n- [ ] 1.1 Build",
    )
