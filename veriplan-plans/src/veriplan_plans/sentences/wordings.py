"""Every wording that is read. The grammar, docs/sentences.md and the tests all draw from here.

A wording has `[optional]` parts, `(one|other)` choices, `<macros>` from `MACROS`, and `{slots}`:

    {tasks}  a task, a phase or a list      {event}  what happens to tasks: `T1.1 fails`
    {time}   a duration                     {n}      a count
    {chain}  tasks in order: `A, B`         {moment} the start or end of tasks, or of the plan
    {arrows} a chain with arrows or `then`

Wordings of one row mean the same. To read a new one, add it to its row.
"""

from __future__ import annotations

from typing import Literal, NamedTuple

Role = Literal["verb", "state", "event", "link", "predicate", "effect", "action", "frame", "name"]
"""The place of a wording in a sentence, which `grammar` defines."""


class Row(NamedTuple):
    role: Role
    sense: str
    example: str
    """A sentence with `<...>` in the wording's place, and in that what fills its slots."""
    wordings: str
    """With a semicolon between them."""

    @property
    def each(self) -> list[str]:
        return [" ".join(wording.split()) for wording in self.wordings.split(";")]


MACROS = {
    "is": "(is|are|was|were|gets|get|has been|have been) [all|both]",
    "has": "(has|have) [all|both|each]",
    "does": "(does|do|did)",
    "shall": "(shall|must|should)",
    "ran": "(run|executed|performed|carried out)",
    "over": "(done|complete|completed|finished|over)",
    "cleanly": "(successfully|cleanly|with success|without (error|errors|failure|failing))",
    "dropped": "(skipped|cancelled|canceled|aborted|omitted|called off|abandoned|bypassed)",
    "task": "(task|step)",
    "tasks": "(tasks|steps)",
    "any-time": "at (any|any one|any given|one|a|a given) (time|moment|point)",
    "at-once": "(concurrently|in parallel|simultaneously|at the same time|at once)",
    "at-most": "(at most|(no|not) (more|longer) than|a maximum of|up to)",
    "at-least": "(at least|(no|not) less than|a minimum of)",
    "in-all": "(in total|in all|overall|end to end|end-to-end|from start to finish)",
    "duration": "(duration|runtime|run time|running time|execution time|elapsed time)",
    "outcome": "(outcome|outcomes|result|results|status|success or failure)",
    "either-way": "((succeeds|passes|succeed|pass) or (fails|fail|not)|(fails|fail) or "
    "(succeeds|passes|succeed|pass|not))",
    "running": "(running|starting|executing|beginning|proceeding|being (run|started|executed))",
    "plan": "(plan|runbook|release|rollout|cutover|migration|deployment|change|pipeline)",
}

# fmt: off
ORDER = (
    Row("link", "before", "A SHALL complete <B>", """
        before {event}; prior to {event}; ahead of {event}; in advance of {event};
        (earlier|sooner) than {event}; by the time [that] {event}"""),
    Row("link", "for", "A SHALL succeed <B>", """
        [in order] for {tasks} to (run|start|begin|proceed|be <ran>)"""),
    Row("link", "after", "B SHALL run <A>", """
        after {event}; following {event}; subsequent to {event}; later than {event};
        no (earlier|sooner) than {event}"""),
    Row("link", "once", "B SHALL start <A completes>", "once {event}"),
    Row("link", "right-after", "B SHALL start <A completes>", """
        (immediately|directly|right|straight) (after|following) {event}; as soon as {event}"""),
    Row("link", "upon", "B SHALL start <completion of A>", "(on|upon) {event}"),
    Row("link", "until", "B SHALL NOT start <A completes>", """
        (until|till) [after] {event}; unless and until {event}"""),
    Row("link", "without", "B SHALL NOT start <A>", "without [first] {event} [first]"),
    Row("predicate", "precede", "A SHALL <B>", "precede {tasks}"),
    Row("predicate", "followed", "A SHALL <B>", "be followed by {tasks}"),
    Row("frame", "precedes", "<A|B>", """
        [the] (completion|end) of {tasks} <shall> precede [the (start|beginning) of] {tasks}"""),
    Row("predicate", "prerequisite", "A SHALL <B>", """
        (block|unblock) {tasks}; be upstream of {tasks};
        be [a|the] (prerequisite|prerequisites|precondition|dependency|predecessor)
            (for|of|to) {tasks}"""),
    Row("predicate", "follow", "B SHALL <A>", """
        follow {event}; be preceded by {event}; be downstream of {event}"""),
    Row("predicate", "blocked", "B SHALL <A>", "be (blocked|held up) (by|on) {event}"),
    Row("predicate", "wait", "B SHALL <A>", """
        wait (for|on) {event} [before (starting|running|it starts|it runs|it begins)];
        await {event}"""),
    Row("predicate", "depend", "B SHALL <A>", """
        depend (on|upon) {event}; be dependent (on|upon) {event};
        have {event} as (a|its) (prerequisite|dependency)"""),
    Row("predicate", "require", "B SHALL <A>", """
        (require|need) [that] {event}; be (gated|conditional|contingent)
            (on|upon|by|behind) {event}"""),
    Row("predicate", "gate", "A SHALL <B>", "gate {tasks}"),
    Row("link", "between", "B SHALL run <A|C>", "[in] between {tasks} and {tasks}"),
    Row("link", "in-order", "A, B and C SHALL run <>", """
        in [exactly] (that|this|the listed|the given|the stated) (order|sequence);
        in (numerical|numeric) order; in the order (listed|given|written|shown)"""),
    Row("link", "then", "A SHALL run <B, then C>", """
        [first] [,] ([and] [only] then|followed by) {chain}; (→|- >) {chain}"""),
    Row("frame", "chain", "<A → B → C>", """
        the [execution|task|run] (order|sequence) [of (execution|tasks|the tasks)] <shall> be [:]
            {chain};
        [the|these] [following] <tasks> <shall> (run|execute|be <ran>) in
            (the|this|the following) (order|sequence) [:] {chain};
        (these|the following) [<tasks>] <shall> (run|execute|be <ran>) in (order|sequence) [:]
            {chain};
        the <plan> <shall> (follow|run in|keep|respect) (the|this|the following) (order|sequence)
            [:] {chain};
        (the|these) <tasks> <shall> (run|execute|be <ran>) [as] [:] {arrows};
        {arrows} <shall> (hold|be the [execution] (order|sequence)|run in (that|this) order);
        the (order|sequence) {chain} <shall> (hold|be (kept|followed|respected|preserved))"""),
    Row("link", "first", "A SHALL run <phase 1>", """
        first [(in|of|within|among) {tasks}]; first of all;
        as the [very] first <task> [(in|of) {tasks}]"""),
    Row("predicate", "first", "A SHALL <phase 1>", """
        be the [very] first [<task>|phase|thing|one] [to (run|start|execute)|that runs]
            [(in|of) ({tasks}|the <plan>)];
        be first"""),
    Row("frame", "first", "<A>", """
        the [very] first <task> [(in|of) the <plan>|to run] <shall> be {tasks};
        the (plan|runbook) <shall> (start|begin|open) with {tasks}"""),
    Row("link", "last", "C SHALL run <phase 1>", """
        last [(in|of|within|among) {tasks}]; last of all; at the very end;
        as the [very] (last|final) <task> [(in|of) {tasks}]"""),
    Row("predicate", "last", "C SHALL <phase 1>", """
        be the [very] (last|final) [<task>|phase|thing|one] [to (run|start|execute)|that runs]
            [(in|of) ({tasks}|the <plan>)];
        be last"""),
    Row("frame", "last", "<C>", """
        the [very] (last|final) <task> [(in|of) the <plan>|to run] <shall> be {tasks};
        the (plan|runbook) <shall> (end|finish|close|conclude) with {tasks}"""),
    Row("name", "others", "A SHALL complete BEFORE <phase 1>", """
        (every|each) other (<task>|phase) [(in|of) {tasks}];
        (all [of] [the]|the) other (<tasks>|phases) [(in|of) {tasks}];
        everything else [in {tasks}]; all [the] others"""),
    Row("name", "any-other", "A SHALL complete BEFORE <phase 1>", """
        any other (<task>|<tasks>|phase) [(in|of) {tasks}]; anything else [in {tasks}]"""),
    Row("name", "no-other", "<phase 1> SHALL start BEFORE A completes", """
        no other (<task>|<tasks>) [(in|of) {tasks}]; nothing else [in {tasks}];
        no <task>; nothing"""),
)

OUTCOMES = (
    Row("link", "if", "B SHALL run <A fails>", """
        if {event}; whenever {event}; in case [of] {event}; in the (event|case) (that|of) {event};
        should {event}; in response to {event};
        (on|in) (every|any) run (where|in which) {event}"""),
    Row("link", "when", "B SHALL run <A fails>", "when {event}; where {event}"),
    Row("link", "provided", "B SHALL run <A succeeds>", """
        (provided|providing) [that] {event}; (as|so) long as {event};
        on [the] condition that {event}"""),
    Row("link", "iff", "B SHALL run <A fails>", """
        if [,] and only if [,] {event}; iff {event}; exactly (when|if) {event};
        when [,] and only when [,] {event}"""),
    Row("link", "unless", "B SHALL NOT run <A succeeds>", """
        unless {event}; except (if|when|where) {event}"""),
    Row("link", "even-if", "B SHALL run <A fails>", """
        even (if|when|after) {event}; despite {event}; in spite of {event}"""),
    Row("link", "regardless-of", "B SHALL run <a failure of A>", """
        (regardless|irrespective) of {event}"""),
    Row("link", "instead", "IF A fails THEN B SHALL run <C>", "(instead|in place) of {tasks}"),
    Row("link", "too", "IF A fails THEN B SHALL run <>", """
        too; as well; afterwards; afterward; instead; automatically"""),
    Row("link", "anyway", "IF A fails THEN B SHALL run <>", "anyway; nonetheless; all the same"),
    Row("predicate", "triggered", "B SHALL <a failure of A>", "be triggered by {event}"),
    Row("link", "regardless", "B SHALL run <A>", """
        (regardless|irrespective) of [the <outcome> of] {tasks};
        (regardless|irrespective) of {tasks} ['s] <outcome>;
        [(regardless|irrespective) of|no matter] whether {tasks} <either-way>;
        (regardless of whether|no matter whether|whether or not) {tasks}
            (succeeds|fails|passes|succeed|fail|pass);
        (whatever|no matter) the <outcome> of {tasks} [is];
        (whatever|no matter what) happens (to|in|with) {tasks};
        (no matter how|regardless of how|however) {tasks} (ends|turns out|finishes|goes)"""),
    Row("link", "always", "B SHALL run <>", """
        always; unconditionally; (on|in) (every|each) (run|case|execution|scenario|path);
        (in|under) all (cases|circumstances|runs|scenarios); every time; in any (case|event);
        under any (circumstance|circumstances); without exception;
        no matter what [happens|fails|else fails]; whatever (happens|fails|else fails);
        regardless [of [any] [earlier|other|prior|previous] (failure|failures|outcome|outcomes)];
        even if (anything|an earlier <task>|(other|earlier) <tasks>) (fails|fail)"""),
    Row("link", "sometimes", "B SHALL run <>", """
        (on|in) (some|at least one) (run|execution|scenario|path)"""),
    Row("link", "some-failure", "B SHALL run only <>", """
        (on|upon|after [a]|in case of [a]) failure"""),
    Row("link", "on-failure", "B SHALL run only <>", """
        (if|when) (something|anything|a <task>|any <task>|another <task>) fails"""),
    Row("link", "no-failure", "B SHALL NOT run <>", """
        on the happy path; (on|in) a successful run"""),
    Row("link", "otherwise", "IF A fails THEN B SHALL run, and B SHALL NOT run <>", "otherwise"),
    Row("name", "later", "IF A fails THEN <> SHALL be skipped", """
        [all [the]|the|every] (remaining|later|subsequent|following|downstream) (<task>|<tasks>);
        the rest of the plan"""),
    Row("name", "no-later", "IF A fails THEN <> SHALL run", """
        no (remaining|later|subsequent|further|downstream) (<task>|<tasks>)"""),
    Row("effect", "trigger", "A failure of A SHALL <B>", """
        (trigger|start|launch|invoke|lead to|be followed by|be handled by) {tasks};
        cause {tasks} to (run|start|execute|be <ran>); result in {tasks} <running>"""),
    Row("effect", "prevent", "A failure of A SHALL <B>", """
        (prevent|stop|block|keep) {tasks} from <running>;
        (prevent|block|cancel|skip|abort|stop) {tasks};
        cause {tasks} to be <dropped>; result in {tasks} being <dropped>"""),
    Row("predicate", "handle", "B SHALL <A>", """
        (be|(run|act|serve) as) (the|a) (fallback|rollback|failure handler) (for|of) {tasks};
        handle [a|the|any] failure (of|in) {tasks}"""),
    Row("frame", "not-both", "<A and B>", """
        {tasks} <shall> (not|never) both (run|execute|be <ran>) [(in|on) the same run];
        {tasks} <shall> (not|never) (run|execute) (in|on) the same run"""),
    Row("frame", "some", "<A and B>", "at least one of {tasks} <shall> [always] (run|execute)"),
    Row("frame", "exactly-one", "<A and B>", """
        exactly one of {tasks} <shall> [always] (run|execute)"""),
)

OVERLAP = (
    Row("link", "with", "B SHALL run <A>", """
        (concurrently|in parallel|simultaneously|together|side by side) with {tasks};
        [in] parallel to {tasks}; at the same time as {tasks}; alongside {tasks};
        (while|whilst) {tasks} (is|are|does)"""),
    Row("link", "while", "B SHALL NOT run <A is running>", "(while|whilst|during) {event}"),
    Row("link", "together", "A and B SHALL run <>", """
        <at-once> [with (each other|one another)]; side by side; alongside (each other|one another);
        together"""),
    Row("predicate", "overlap", "B SHALL NOT <A>", """
        overlap [in time] [with] {tasks} [in time]; be (concurrent|parallel) (with|to) {tasks};
        coincide with {tasks}; be runnable (concurrently|in parallel) with {tasks}"""),
    Row("predicate", "overlapping", "A and B SHALL NOT <>", """
        overlap [[with] (each other|one another)] [in time];
        be (concurrent|parallel|parallelizable|parallelisable); be runnable <at-once>"""),
    Row("frame", "can-overlap", "<A and B>", """
        it <shall> be possible (to (run|execute) {tasks}|for {tasks} to (run|execute)) <at-once>;
        the (plan|runbook) <shall> (allow|permit) {tasks} to (run|execute) <at-once>"""),
    Row("frame", "no-overlap", "<A and B>", """
        there <shall> (be no|(not|never) be (any|an)) overlap (between|among) {tasks}"""),
    Row("predicate", "independent", "B SHALL <A>", """
        (be independent|(run|proceed) independently) (of|from) {tasks}"""),
    Row("predicate", "independents", "A and B SHALL <>", """
        (be independent|(run|proceed) independently) of (each other|one another)"""),
    Row("link", "one-at-a-time", "A and B SHALL run <>", """
        one [<task>] at a time; one-at-a-time; serially; without (overlap|overlapping);
        at different times"""),
    Row("predicate", "one-at-a-time", "A and B SHALL <>", """
        be (serialized|serialised); take turns"""),
    Row("link", "sequentially", "A and B SHALL run <>", """
        sequentially; in (sequence|series|order|turn); one after (another|the other);
        one by one"""),
    Row("predicate", "exclusive", "A and B SHALL <>", """
        be mutually exclusive; exclude (each other|one another)"""),
    Row("predicate", "excludes", "B SHALL <A>", "be mutually exclusive with {tasks}"),
    Row("link", "alone", "B SHALL run <>", """
        alone; solo; on its own; by itself;
        with (nothing else|no other <task>) (running|active)"""),
    Row("predicate", "alone", "B SHALL <>", """
        be the only (<task> (running|active)|(running|active) <task>) [while it runs]"""),
    Row("frame", "at-most", "<one|A, B, C>", """
        (at most|no more than|only) {n} [<task>|<tasks>] (of|among|in|from) [the|the <tasks>]
            {tasks} <shall> [ever|always]
            (be (active|running|in progress) [<at-once>|<any-time>]
             |(run|execute) (<at-once>|<any-time>));
        <any-time> [,] (at most|no more than|only) {n} [<task>|<tasks>] (of|among|in) {tasks}
            <shall> (run|be (active|running|in progress))"""),
    Row("frame", "no-two", "<A, B, C>", """
        no two [<tasks>] (of|among|in|from) {tasks} <shall> [ever]
            (overlap|(run|execute|be (active|running)) <at-once>)"""),
)

TIME = (
    Row("link", "within", "B SHALL complete <2 hours|A>", """
        within [at most] {time} [(of|from) {moment}|<in-all>];
        no (later|more) than {time} from {moment}"""),
    Row("link", "within-after", "B SHALL complete <2 hours|A>", """
        (within|at most|no later than|no more than) {time} after {moment}"""),
    Row("link", "in", "B SHALL complete <2 hours>", """
        in [<at-most>] {time} [<in-all>]; in {time} or less"""),
    Row("link", "in-under", "B SHALL complete <2 hours>", "in (under|less than) {time} [<in-all>]"),
    Row("predicate", "take", "B SHALL <2 hours>", """
        (take|last|run for|run) <at-most> {time} [to (run|complete|finish)] [<in-all>];
        (take|last) {time} (or less|at most) [<in-all>];
        be (limited to|capped at|(time-boxed|timeboxed) to) {time}"""),
    Row("frame", "take", "<B|2 hours>", """
        (the <duration> of {tasks}|{tasks} 's <duration>) <shall> (not exceed|be <at-most>)
            {time}"""),
    Row("predicate", "take-under", "B SHALL <2 hours>", """
        (take|last|run for) (under|less than) {time} [to (run|complete|finish)] [<in-all>]"""),
    Row("predicate", "exceed", "B SHALL NOT <2 hours>", """
        (take|last|run for|run) ((more|longer) than|over) {time} [to (run|complete|finish)]
            [<in-all>];
        exceed {time} [<in-all>|in duration]"""),
    Row("predicate", "take-at-least", "B SHALL <2 hours>", """
        (take|last|run for) <at-least> {time}"""),
    Row("link", "long-after", "B SHALL start <2 hours|A>", """
        (<at-least>|no (earlier|sooner) than) {time} after {moment}"""),
    Row("link", "soon-after", "B SHALL NOT start <2 hours|A>", """
        (until [at least]|(earlier|sooner|less) than|for [at least]) {time} after {moment}"""),
    Row("predicate", "long-after", "B SHALL <2 hours|A>", """
        wait [for] [<at-least>] {time} after {moment} [before (starting|running|it starts)]"""),
    Row("action", "long-after", "The operator SHALL <2 hours|A|B>", """
        wait [for] [<at-least>] {time} after {moment} before (starting|running) {tasks}"""),
    Row("frame", "gap", "<2 hours|A|B>", """
        at least {time} <shall> (pass|elapse) between {moment} and {moment};
        there <shall> be (<at-least> {time}|a (gap|delay|wait) of <at-least> {time})
            between {moment} and {moment}"""),
    Row("link", "long-before", "A SHALL complete <2 hours|B>", "<at-least> {time} before {event}"),
    Row("link", "if-it-runs", "B SHALL complete WITHIN 2 hours, <>", """
        (if|when|whenever) (it runs|they run|it is run) [at all];
        unless (it is|they are) skipped"""),
    Row("name", "plan", "<> SHALL complete WITHIN 2 hours", """
        (the|this) [whole|entire|full|complete|overall] (plan|runbook) [as a whole];
        the (whole|entire|overall) (release|rollout|cutover|migration|deployment|change);
        all [the] <tasks> [(in|of) (the|this) plan]; everything"""),
    Row("frame", "total", "<2 hours>", """
        the (total|overall|end-to-end) (<duration>|time) (of|for) (the|this) [whole|entire]
            (plan|runbook) <shall> (not exceed|be <at-most>) {time}"""),
)

VERBS = (
    Row("verb", "run", "IF A fails THEN B SHALL <>", """
        run; runs; execute; executes; be <ran>; happen; occur; take place; proceed; go ahead;
        come; go; sit;
        be (scheduled|sequenced|ordered|attempted|taken|conducted|triggered|invoked|launched)"""),
    Row("verb", "start", "B SHALL <> AFTER A", """
        start [running]; starts; begin; begins; be (started|begun|kicked off); commence;
        kick off"""),
    Row("verb", "complete", "A SHALL <> BEFORE B", """
        [fully] (complete|finish|completes|finishes) [fully|running]; end; run to completion;
        be [fully] <over>; have (completed|finished|ended|run|been (<ran>|completed|done))"""),
    Row("verb", "succeed", "A SHALL <> BEFORE B", """
        succeed; succeeds; pass; passes; be (successful|green); (go|turn) green;
        have (succeeded|passed); [have] successfully (complete|completed|finish|finished|run);
        (complete|finish|run|end|be <over>|have (completed|finished|run)) <cleanly>;
        be successfully (completed|finished|run)"""),
    Row("verb", "active", "A and B SHALL NOT <> at the same time", """
        be (active|running|in progress|in flight|underway)"""),
    Row("verb", "skip", "IF A fails THEN B SHALL <>", """
        be <dropped>; be (prevented|blocked) [from <running>]"""),
    Row("verb", "hold", "B SHALL <> until A completes", """
        wait; hold off; be (blocked|deferred|delayed|postponed|held [back]);
        (remain|stay) (pending|blocked)"""),
    Row("verb", "reachable", "B SHALL <>", "(be|remain) reachable"),
    Row("action", "run", "The operator SHALL <A> BEFORE B", """
        (run|execute|perform|do|carry out|schedule|trigger|invoke|launch|attempt) {tasks};
        (proceed|move on) (to|with) {tasks}"""),
    Row("action", "start", "The operator SHALL NOT <B> until A completes", """
        (start|begin|kick off) {tasks}"""),
    Row("action", "complete", "The operator SHALL <A> BEFORE B", "(complete|finish) {tasks}"),
    Row("action", "skip", "IF A fails THEN the operator SHALL <B>", """
        (skip|cancel|abort|omit) {tasks}; (prevent|stop|block) {tasks} from <running>"""),
    Row("action", "wait", "The operator SHALL <A> BEFORE starting B", "wait for {event}"),
)

EVENTS = (
    Row("state", "done", "B SHALL run AFTER A <>", """
        [fully] (completes|complete|finishes|finish) [running]; ends; end; concludes;
        <is> [fully] <over>; <has> [fully] (completed|finished|ended) [running];
        to (complete|finish|end|be <over>|have (completed|finished)); completing; finishing;
        (being|having) (completed|finished); being (done|complete); completed; finished;
        ['s] completion; 's end"""),
    Row("state", "succeeded", "B SHALL run only if A <>", """
        succeeds; succeed; passes; pass; succeeded; passed; succeeding; passing; ['s] success;
        <is> (successful|green); (goes|go|turns) green; [having|<has>] (succeeded|passed);
        (completes|complete|finishes|finish|ends|runs|completed|completing|finishing|<is> <over>
            |<has> (completed|finished|run)) <cleanly>;
        [<has>|<is>] successfully (completes|complete|completed|finishes|finished);
        to (succeed|pass|be (green|successful)|have (succeeded|passed)
            |(complete|finish) <cleanly>);
        being (green|successful)"""),
    Row("state", "failed", "IF A <> THEN B SHALL run", """
        (fails|fail|failed|<has> failed) [for any reason]; failing; to fail; ['s] failure;
        <is> (unsuccessful|red); (goes|go|turns) red; errors [out]; breaks; ends in failure"""),
    Row("state", "unsuccessful", "IF A <> THEN B SHALL run", """
        <does> not (succeed|pass|(complete|finish) <cleanly>); (has|have) not (succeeded|passed);
        (is|are) not (successful|green)"""),
    Row("state", "unfailed", "B SHALL run only if A <>", """
        <does> not fail; (has|have) not failed"""),
    Row("state", "started", "A SHALL complete BEFORE B <>", """
        (starts|start|begins|begin) [running]; commences; kicks off; starting; beginning;
        <is> (started|begun|attempted|launched|triggered|kicked off); <has> (started|begun);
        (can|may) (start|begin|run|proceed|be (started|<ran>)); proceeds;
        (is|are) allowed to (start|begin|run|proceed); 's start; being started"""),
    Row("state", "ran", "IF A <> THEN B SHALL NOT run", """
        runs; run; ran; executes; execute; <is> <ran>; <has> (run|executed); happens; occurs;
        takes place; to (run|have run); having run; being <ran>"""),
    Row("state", "active", "B SHALL NOT run while A <>", """
        (is|are) [still] (running|active|in progress|in flight|underway|executing); running"""),
    Row("state", "skipped", "IF A <> THEN B SHALL NOT run", """
        <is> <dropped>; <does> not run; (is|are) not <ran>; never runs"""),
    Row("event", "done", "B SHALL run AFTER <A>", """
        [the] (completion|end|conclusion) of {tasks}; (completing|finishing) {tasks}"""),
    Row("event", "succeeded", "B SHALL run only AFTER <A>", """
        [the] success of {tasks}; [a|the] successful [(completion|run|execution) of] {tasks};
        a (passing|green) [run of] {tasks}; successfully completing {tasks}"""),
    Row("event", "failed", "B SHALL run on <A>", """
        ([a|the|any] failure|[any] failures) (of|in|during) {tasks};
        a (failed|failing|red) [run of] {tasks}"""),
    Row("event", "started", "A SHALL complete BEFORE <B>", """
        [the] (start|beginning) of {tasks}; (starting|beginning|attempting|launching) {tasks};
        (proceeding|moving on) (to|with) {tasks};
        (we|you|anyone|work on) [can] (start|starts|begin|begins) {tasks};
        work (on {tasks} (starts|begins)|(starts|begins) on {tasks})"""),
    Row("event", "ran", "A SHALL complete BEFORE <B>", """
        (running|executing|performing) {tasks}; (we|you|anyone) (run|runs) {tasks}"""),
)
# fmt: on

SECTIONS = {
    "Order": ORDER,
    "Outcomes": OUTCOMES,
    "Overlap": OVERLAP,
    "Time": TIME,
    "Verbs": VERBS,
    "Events": EVENTS,
}
ROWS = tuple(row for rows in SECTIONS.values() for row in rows)
