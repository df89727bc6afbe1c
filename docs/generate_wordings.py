"""Write the table of wordings into sentences.md: `python docs/generate_wordings.py`."""

import re
from pathlib import Path

from veriplan.testing import verifier_of
from veriplan_plans.sentences.matching import example, spellings
from veriplan_plans.sentences.wordings import MACROS, SECTIONS

PAGE = Path(__file__).with_name("sentences.md")
MARK = "<!-- The rest is written by docs/generate_wordings.py from the grammar's own table. -->"
TASKS = "## 1. Work\n" + "".join(f"- [ ] 1.{at} Step (takes: 1h)\n" for at in (1, 2, 3))


def code(wording):
    return "`" + wording.replace("- >", "->").replace("|", "/") + "`"


def meaning(sentence):
    """Read the sentence back on a plan of A, B and C. A doubt marks the stricter meaning."""
    text = re.sub(r"\b[ABC]\b(?! failure of)", lambda it: f"T1.{ord(it[0]) - 64}", sentence)
    verifier = verifier_of(TASKS, text)
    claims = verifier.claims(verifier.plan.requirements[0])
    said = "; ".join(f"*{it.reading}*" if it.form.doubt else it.reading for it in claims)
    return re.sub(r"T1\.(\d)", lambda it: chr(64 + int(it[1])), said)


def section(title, rows):
    yield from ("", f"### {title}", "", "| Example | Read as | Wordings |", "| --- | --- | --- |")
    for row in rows:
        sentence = example(row, min(spellings(row.each[0]), key=len))
        yield f"| {sentence} | {meaning(sentence)} | {', '.join(map(code, row.each))} |"


def page():
    lines = [PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK]
    for title, rows in SECTIONS.items():
        lines += section(title, rows)
    lines += ("", "### Short names", "", "| Name | Stands for |", "| --- | --- |")
    lines += (f"| `<{name}>` | {code(wording)} |" for name, wording in MACROS.items())
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
