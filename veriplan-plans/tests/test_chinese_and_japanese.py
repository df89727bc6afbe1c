"""Plans in Chinese and Japanese, with English keywords, read as their ASCII twins do."""

import pytest

from support import codes, verdicts, verifier

TASKS = "## 1. 准备 [concurrent]\n- [ ] 1.1 备份\n- [ ] 1.2 迁移\n- [ ] 1.3 恢复\n"


def last_task(line):
    task = list(verifier(f"{TASKS}{line}\n").plan.tasks)[-1]
    notes = [(note.key, note.targets or note.value) for note in task.notes]
    return task.id, task.text, task.checked, task.parallel, notes


def claims(rule):
    (result,) = verifier(TASKS, rule).report().requirements
    return [(each.claim.reading, each.verdict) for each in result.claims]


@pytest.mark.parametrize(
    ("wide", "plain"),
    [
        ("- [ ] １．４　发布（needs：1.1；takes：２h）", "- [ ] 1.4 发布 (needs: 1.1; takes: 2h)"),
        ("- ［ ］ 1.4 发布", "- [ ] 1.4 发布"),
        ("- 【x】 1.4 发布", "- [x] 1.4 发布"),
        ("- [ ] 1.4、API 发布", "- [ ] 1.4 API 发布"),
        ("- [ ] 1.4 ［P］テスト", "- [ ] 1.4 [P] テスト"),
        ("- [ ] 1.4 【P】 テスト", "- [ ] 1.4 [P] テスト"),
        ("- [ ] 1.4发布（after：1.1、1.2）", "- [ ] 1.4 发布 (after: 1.1, 1.2)"),
        ("- [ ] 1.4 发布（after：1.1和任务1.2）", "- [ ] 1.4 发布 (after: 1.1, 1.2)"),
        ("- [ ] 1.4 公開（needs：1.1と1.2）", "- [ ] 1.4 公開 (needs: 1.1, 1.2)"),
        ("- [ ] 1.4 公開（depends on 1.1〜1.3）", "- [ ] 1.4 公開 (after: 1.1-1.3)"),
    ],
)
def test_a_task_reads_as_its_twin(wide, plain):
    assert last_task(wide) == last_task(plain)
    assert last_task(wide)[0] == "1.4"


@pytest.mark.parametrize(
    ("wide", "plain"),
    [
        ("T1.1、T1.2 SHALL run BEFORE T1.3。", "T1.1, T1.2 SHALL run BEFORE T1.3."),
        ("任务1.1和任务1.2 SHALL run BEFORE 任务1.3。", "T1.1, T1.2 SHALL run BEFORE T1.3."),
        ("タスク1.1とタスク1.2 SHALL run BEFORE T1.3。", "T1.1, T1.2 SHALL run BEFORE T1.3."),
        ("Ｔ１．１　ＳＨＡＬＬ run BEFORE T1.2～T1.3．", "T1.1 SHALL run BEFORE T1.2-T1.3."),
        ("IF T1.2（迁移）fails，THEN T1.3 SHALL run。", "IF T1.2 fails THEN T1.3 SHALL run."),
        ("T1.1 SHALL run BEFORE T1.2（删除临时表）。", "T1.1 SHALL run BEFORE T1.2."),
        ("T1.1 SHALL ALWAYS run．系统SHALL记录．", "T1.1 SHALL ALWAYS run. It SHALL log."),
    ],
)
def test_a_sentence_reads_as_its_twin(wide, plain):
    assert claims(wide) == claims(plain)
    assert claims(wide)[0][1] in ("holds", "violated")


@pytest.mark.parametrize(
    "rule",
    [
        "T1.1或T1.2 SHALL complete BEFORE T1.3。",
        "任务1.2 SHALL 在任务1.1之前完成。",
        "タスク1.2はタスク1.1の前に完了する SHALL。",
        "T1.2 SHALL 等待 T1.1。",
        "T1.1 和 T1.2 SHALL 互斥。",
        "T1.1 SHALL complete BEFORE T1.2（紧急时除外）。",
        "T1.1 SHALL complete BEFORE T1.2（緊急時を除く）。",
        "T1.1 SHALL complete BEFORE T1.2（必要时）。",
    ],
)
def test_an_order_that_is_not_in_english_is_refused(rule):
    assert verdicts(verifier(TASKS, rule).report()) == ["unchecked"]


def test_headings_take_full_width_punctuation(check):
    tasks = "## １．准备【concurrent】\n- [ ] 1.1 备份\n- [ ] 1.2 迁移\n"
    spec = (
        "## ADDED Requirements\n### Requirement：并行\nT1.1 SHALL run CONCURRENTLY WITH T1.2。\n"
        "#### Scenario：成功\n- **WHEN**：运行\n- **THEN**：系统SHALL完成\n"
    )
    report = check(tasks, spec=spec, profile="strict")
    assert verdicts(report) == ["holds"]
    assert codes(report, "blocker") == []


def test_a_heading_numbered_with_an_ideographic_comma(check):
    (phase,) = check("## 2、发布\n- [ ] 2.1 上线\n").plan.phases
    assert (phase.id, phase.title) == ("2", "发布")


def test_the_direction_of_an_order_is_not_guessed(cli):
    ran = cli("explain", "T2.1任务SHALL在T1.1之后运行。")
    assert ran.code == 2
    assert "`之后` relates tasks" in ran.out
    assert "with your tasks for A and B? `A SHALL complete BEFORE B`" in " ".join(ran.out.split())
