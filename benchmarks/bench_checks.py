"""What it costs a test to be watched for a real check. CPU time, in this process."""

import runpy
import time
from contextlib import closing, nullcontext

from measure import row, table

from pytest_veriplan.checks import Checks

COUNT = 200
APP = """
def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)
def work():
    return [fib(23)]
"""
FORMS = {
    "In the test": "assert rows",
    "In a helper": "verify(rows)",
    "Only in a loop": "for each in rows:\n        assert each",
}


def run(scratch):
    (scratch / "app.py").write_text(APP)
    app = runpy.run_path(str(scratch / "app.py"))
    table("The check is", "Alone", "Watched", "Ratio", "Goal")
    for number, (form, check) in enumerate(FORMS.items()):
        file = scratch / f"test_{number}.py"
        tests = (f"def test_{at}():\n    rows = work()\n    {check}\n" for at in range(COUNT))
        file.write_text("def verify(rows):\n    assert rows\n" + "".join(tests))
        module = runpy.run_path(str(file), app)
        alone = watched = 0
        with closing(Checks(scratch)) as checks:
            for at in range(COUNT):
                test = module[f"test_{at}"]
                alone += _seconds(test, nullcontext)
                watched += _seconds(test, checks.watch)
        each = (f"{1000 * it / COUNT:.2f} ms" for it in (alone, watched))
        row(form, *each, f"{watched / alone:.2f}", "1.05")


def _seconds(test, watch):
    started = time.process_time()
    with watch(test):
        test()
    return time.process_time() - started
