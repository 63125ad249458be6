import pytest

from monitor.records.outcomes import Reason
from tests.support import judged
from tests.support.judged import checking
from tests.support.llm import FAULTS
from tests.support.projects import problems_of

stage = judged.stage


def vectors(*each):
    return lambda seen: {"data": [{"index": n, "embedding": v} for n, v in enumerate(each)]}


async def test_the_closest_reference_counts_and_one_call_serves_all(stage):
    stage.answer = lambda message: "your parcel comes today"
    play = await stage.play(
        checking(
            "similar: [no idea, today your parcel comes]",
            "similar: your parcel is lost",
            "similar: {to: your parcel is lost, threshold: 0.5}",
            "similar: {to: your parcel comes today, threshold: 1}",
        )
    )
    assert [verdict.held for verdict in play.turns[0].verdicts] == [True, False, True, True]
    assert play.turns[0].verdicts[1].observed == "similarity 0.500: your parcel comes today"
    [seen] = stage.llm.requests
    assert (seen.path, seen.json["model"]) == ("/v1/embeddings", "scripted-vectors")
    assert len(seen.json["input"]) == 4


async def test_vectors_are_matched_to_texts_by_their_index(stage):
    data = [(2, [0, 1]), (0, [1, 0]), (1, [1, 0])]
    stage.llm.fault = lambda seen: {"data": [{"index": n, "embedding": v} for n, v in data]}
    play = await stage.play(checking("similar: near", "similar: far"))
    assert [verdict.held for verdict in play.turns[0].verdicts] == [True, False]


async def test_an_empty_reply_fails_without_a_call(stage):
    stage.answer = lambda message: " "
    play = await stage.play(checking("similar: hello"))
    assert (play.outcome, stage.llm.requests) == ("fail", [])


async def test_the_reply_is_redacted_first(stage):
    stage.answer = lambda message: "It is DE8937"
    await stage.play(checking("similar: hello"), config="redact: ['DE\\d+']\n")
    assert stage.llm.requests[0].json["input"] == ["It is [redacted]", "hello"]


@pytest.mark.parametrize(
    "fault",
    [
        FAULTS["down"],
        FAULTS["empty"],
        vectors(),
        vectors([1, 0]),
        vectors([1, 0], [1]),
        vectors([0, 0], [1, 0]),
        vectors([1, None], [1, 0]),
        vectors("AAAA", "AAAA"),
        vectors([1e308, 1e308], [1e308, 1e308]),
    ],
)
async def test_unusable_embeddings_are_inconclusive(stage, fault):
    stage.llm.fault = fault
    assert (await stage.play(checking("not: {similar: hello}"))).reason is Reason.JUDGE


@pytest.mark.parametrize("value", ["''", "[]", "[hello, '']"])
def test_references_cannot_be_empty(stage, value):
    [problem] = problems_of(stage.write(checking(f"similar: {value}")))
    assert "needs reference answers" in problem
