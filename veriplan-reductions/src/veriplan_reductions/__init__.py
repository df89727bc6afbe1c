"""What checkers share: cutting a claim about a whole plan down to a few small searches.

    questions  the small models that decide a claim, and how their runs map back to the plan
    outcomes   the ways in which some tasks can end together
    calls      when a task is called for, and so can miss a deadline
    crowds     whether more than so many tasks can be active at once
    wide       sentences about many tasks, as cases about one or two
    values     what a goal can see of its variables
    negation   negation normal form

The core replays every counterexample without this code, so a fault here cannot invent one.
"""
