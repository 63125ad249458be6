"""The condition that compares meanings, through embeddings."""

from collections.abc import Sequence
from typing import Self

from pydantic import Field, model_validator

from monitor.conditions.ai import AiCondition, Inquiry, for_llm, through_cache
from monitor.conditions.base import Finding, Scene
from monitor.config.templates import Template, Variables
from monitor.config.values import OneOrMore
from monitor.llm.embeddings import similarities
from monitor.records.text import one_line


class Similar(AiCondition):
    """The reply is close in meaning to one of these reference answers."""

    llm_role = "embeddings"
    shorthand = "to"

    to: OneOrMore[Template] = Field(description="One or more reference answers.")
    threshold: float = Field(
        0.8, gt=0, le=1, description="The lowest cosine similarity. It depends on the model."
    )

    @model_validator(mode="after")
    def _has_references(self) -> Self:
        if not self.to or not all(reference.source.strip() for reference in self.to):
            raise ValueError("`similar` needs reference answers, and none may be empty")
        return self

    def wording(self, variables: Variables) -> str:
        return f"similar: {' | '.join(reference.preview(variables) for reference in self.to)}"

    @classmethod
    async def consult(cls, conditions: Sequence[Self], scene: Scene) -> list[Finding]:
        assert scene.conversation
        reply = (await scene.conversation())[-1].reply
        if not reply or not (text := reply.text.strip()):
            # The API refuses an empty text, which would hide a silent bot as our own fault.
            return [Finding(False, "the reply has no text")] * len(conditions)
        references = [[await for_llm(to, scene) for to in each.to] for each in conditions]

        async def ask(positions: list[int]) -> list[Finding]:
            assert scene.llm
            wanted = [reference for n in positions for reference in references[n]]
            scores = await similarities(scene.llm, text, wanted)
            best = {n: max(scores[reference] for reference in references[n]) for n in positions}
            return [
                Finding(
                    score >= conditions[n].threshold, f"similarity {score:.3f}: {one_line(text)}"
                )
                for n, score in best.items()
            ]

        inquiries = [
            Inquiry(condition, (own, condition.threshold))
            for condition, own in zip(conditions, references, strict=True)
        ]
        return await through_cache(inquiries, text, scene, ask)
