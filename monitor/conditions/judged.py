"""Conditions that an LLM judges. One call serves all those of a turn."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

from pydantic import Field, model_validator

from monitor.conditions.ai import AiCondition, Inquiry, for_llm, through_cache
from monitor.conditions.base import Finding, Scene
from monitor.config.model import invalid
from monitor.config.templates import Template, Variables
from monitor.config.values import ExistingFile, Plain, read_text_file
from monitor.llm.judge import INSTRUCTIONS, Question, Ruling, rule
from monitor.llm.transcript import transcript

_MAX_SOURCE_BYTES = 2**20


class _Judged(AiCondition):
    llm_role = "judge"

    @abstractmethod
    async def question(self, scene: Scene) -> Question: ...

    @property
    def pass_mark(self) -> int:
        """The lowest score that holds. A yes counts as 1."""
        return 1

    @classmethod
    async def consult(cls, conditions: Sequence[Self], scene: Scene) -> list[Finding]:
        assert scene.conversation
        evidence = transcript(await scene.conversation(), with_state=True)
        questions = [await condition.question(scene) for condition in conditions]

        async def ask(positions: list[int]) -> list[Finding]:
            assert scene.llm
            # One question gets one answer, also where it stands both plain and under `not`.
            distinct = list(dict.fromkeys(questions[n] for n in positions))
            rulings = dict(zip(distinct, await rule(scene.llm, distinct, evidence), strict=True))
            return [conditions[n]._finding(questions[n], rulings[questions[n]]) for n in positions]

        inquiries = [
            Inquiry(condition, (INSTRUCTIONS, question, condition.pass_mark))
            for condition, question in zip(conditions, questions, strict=True)
        ]
        return await through_cache(inquiries, evidence, scene, ask)

    def _finding(self, question: Question, ruling: Ruling) -> Finding:
        score = f"{ruling.value:g} of {question.max_score}: " if question.max_score else ""
        return Finding(ruling.value >= self.pass_mark, score + ruling.reason)


class Judge(_Judged):
    """An LLM finds that the reply meets a criterion, or reaches a score on a rubric."""

    shorthand = "criterion"

    criterion: Template | None = Field(None, description="What has to be true, in plain language.")
    rubric: Template | None = Field(None, description="What each score stands for.")
    min_score: int | None = Field(None, ge=1, description="The lowest score that passes.")
    max_score: int = Field(5, ge=1, le=100, description="The rubric's best score.")

    @model_validator(mode="after")
    def _asks_one_thing(self) -> Self:
        given = [text for text in (self.criterion, self.rubric) if text]
        if len(given) != 1 or not given[0].source.strip():
            raise ValueError("`judge` needs a criterion, or a `rubric` with a `min_score`")
        if self.criterion and self.model_fields_set & {"min_score", "max_score"}:
            raise ValueError("scores belong to a `rubric`, in place of `criterion`")
        if self.rubric and not self.min_score:
            raise ValueError("a `rubric` needs a `min_score`")
        if self.pass_mark > self.max_score:
            raise invalid([(("min_score",), f"this is above `max_score` ({self.max_score})")])
        return self

    @property
    def pass_mark(self) -> int:
        return self.min_score or 1

    def wording(self, variables: Variables) -> str:
        text = self.criterion or self.rubric
        return f"judge: {text.preview(variables) if text else ''}"

    async def question(self, scene: Scene) -> Question:
        if self.rubric:
            return Question.score(await for_llm(self.rubric, scene), self.max_score)
        assert self.criterion
        return Question.whether(await for_llm(self.criterion, scene))


class Grounded(_Judged):
    """The reply claims nothing beyond its tool results (`true`), or those and a given text."""

    shorthand = "source"

    source: Template | None = Field(None, description="A text that the bot may rely on.")
    file: ExistingFile | None = Field(None, description="A file with such a text (UTF-8).")

    @classmethod
    def is_shorthand(cls, value: object) -> bool:
        return super().is_shorthand(value) and not _is_switch(value)

    @model_validator(mode="before")
    @classmethod
    def _bare_true(cls, value: Any) -> Any:
        if _is_switch(value) and value.lower() in ("false", "no"):
            raise ValueError("for a reply that is not grounded, write `not: {grounded: true}`")
        return {} if _is_switch(value) else value

    @model_validator(mode="after")
    def _has_text(self) -> Self:
        if self.source and not self.source.source.strip():
            raise ValueError("`grounded` needs `true`, a text or a `file`")
        try:
            _ = self.file_text
        except ValueError as error:
            raise invalid([(("file",), str(error))]) from None
        return self

    @cached_property
    def file_text(self) -> str:
        if self.file and self.file.stat().st_size > _MAX_SOURCE_BYTES:
            raise ValueError(f"`{self.file}` is larger than the limit of 1 MiB")
        return read_text_file(self.file) if self.file else ""

    @property
    def needs(self) -> str | None:  # type: ignore[override]
        return None if self.source or self.file else "tool_calls"

    def wording(self, variables: Variables) -> str:
        return f"grounded: {self.source.preview(variables) if self.source else self.file or 'true'}"

    async def question(self, scene: Scene) -> Question:
        source = await for_llm(self.source, scene) if self.source else ""
        return Question.grounded(f"{source}\n\n{self.file_text}".strip())


def _is_switch(value: object) -> bool:
    return isinstance(value, Plain) and value.lower() in ("true", "yes", "false", "no")
