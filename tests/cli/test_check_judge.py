import orjson

from tests.support import judged
from tests.support.judged import checking
from tests.support.llm import FAULTS
from tests.support.projects import botcanary

stage = judged.stage

LABELLED = checking(
    "judge: {criterion: No refund., examples: {pass: [Noted., No refund.], fail: A refund!}}"
)


def check(stage, *arguments, case=LABELLED, **more):
    return botcanary("check-judge", "-c", stage.write(case, **more), *arguments)


def test_it_names_the_examples_that_the_judge_gets_wrong(stage):
    stage.llm.judge = lambda _, conversation: "refund" not in conversation
    result = check(stage)
    assert result.output.splitlines() == [
        "2/3  s/c1  judge: No refund.",
        "     should pass: No refund.",
        "       fail: scripted False",
        "",
        "Agreed on 2 of 3 verdicts (67%): 0 wrongly passed, 1 wrongly failed.",
    ]
    assert (result.exit_code, stage.heard) == (1, [])
    assert check(stage, "--min-agreement", 0.6).exit_code == 0


def test_each_repeat_is_a_fresh_verdict_on_one_example_alone(stage):
    stage.llm.judge = lambda _, conversation: "!" not in conversation
    result = check(
        stage, "--repeat", 2, "--json", case=f"examples: [{{a: 1}}, {{a: 2}}], {LABELLED}"
    )
    assert (result.exit_code, orjson.loads(result.output)["agreement"]) == (0, 1)
    assert [b"Noted" in seen.body for seen in stage.llm.requests].count(True) == 2
    assert len(stage.llm.requests) == 6


def test_examples_can_hold_tool_calls_and_captured_values(stage):
    example = "{reply: 'Order {{ id }} is late.', tool_calls: [{name: find, result: {late: true}}]}"
    case = (
        "turns: [{user: hi, capture: {id: '\\d+'}, conditions: ["
        f"{{grounded: {{examples: {{pass: [{example}]}}}}}}, "
        "{similar: {to: it is late, examples: {pass: late it is, fail: hello}}}]}]"
    )
    stage.llm.judge = lambda _, conversation: '"result":{"late":true}' in conversation
    assert "Agreed on 3 of 3" in check(stage, case=case).output


def test_a_judge_that_is_down_is_no_agreement(stage):
    stage.llm.fault = FAULTS["down"]
    result = check(stage)
    assert result.exit_code == 3
    assert "undecided: the judge (scripted) failed: HTTP 500" in result.output


def test_without_examples_it_shows_how_to_add_them(stage):
    result = check(stage, case=checking("judge: polite"))
    assert (result.exit_code, "examples: {pass:" in result.output) == (2, True)
