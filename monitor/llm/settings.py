"""The `llm` section of monitor.yaml."""

from enum import StrEnum
from functools import cached_property
from typing import Self

from pydantic import Field, model_validator

from monitor.config.model import Model, invalid
from monitor.config.templates import names_in
from monitor.config.values import Duration
from monitor.llm.endpoint import Endpoint

_FOR_CHAT_ONLY = {"model", "temperature", "max_tokens", "options"}


class Role(StrEnum):
    JUDGE = "judge"
    GENERATOR = "generator"
    EMBEDDINGS = "embeddings"


class Budget(Model):
    calls: int = Field(5_000, ge=0, description="Calls a day (UTC), of all roles together.")
    tokens: int = Field(5_000_000, ge=0, description="Input and output tokens a day (UTC).")


class LlmEndpoint(Endpoint):
    timeout: Duration = Field(60, gt=0, description="For one answer, its retries included.")
    attempts: int = Field(2, ge=1, le=5, description="Calls for one answer, if the first fails.")
    max_prompt_length: int = Field(
        200_000, ge=1, description="In characters. A longer conversation is inconclusive."
    )
    structured_output: bool = Field(
        True, description="Send the judge a JSON Schema. Turn it off if the API refuses that."
    )


class RoleEndpoint(LlmEndpoint):
    """A model's name, or keys that replace those of `llm`. With a `base_url`, it inherits none."""

    shorthand = "model"


class LlmSettings(LlmEndpoint):
    judge: RoleEndpoint | None = Field(None, description="For `judge` and `grounded`.")
    generator: RoleEndpoint | None = Field(None, description="For `generate` and `goal`.")
    embeddings: RoleEndpoint | None = Field(None, description="For `similar`.")
    budget: Budget = Field(
        default_factory=Budget, description="Past it, cases that need an LLM are inconclusive."
    )
    cache_for: Duration = Field(
        86_400, description="How long a passing verdict stands for the same conversation; 0 is off."
    )

    @cached_property
    def endpoints(self) -> dict[Role, LlmEndpoint]:
        """Of the roles that have a model."""
        return {role: endpoint for role in Role if (endpoint := self._endpoint(role)).model}

    def lacks(self, role: str) -> str | None:
        """What to add to monitor.yaml for "judge", "generator" or "embeddings", if anything."""
        if role in self.endpoints:
            return None
        keys = "`embeddings`" if role == Role.EMBEDDINGS else f"`model` or `{role}`"
        return f"this needs a model for the {role}; add {keys} under `llm` in monitor.yaml"

    def _endpoint(self, role: Role) -> LlmEndpoint:
        own: RoleEndpoint | None = getattr(self, role)
        if own and "base_url" in own.model_fields_set:
            return own  # one API's credentials must not reach another
        inherited = self.model_fields_set & LlmEndpoint.model_fields.keys()
        if role is Role.EMBEDDINGS:
            inherited -= _FOR_CHAT_ONLY
        values = {name: getattr(self, name) for name in inherited}
        values |= {name: getattr(own, name) for name in own.model_fields_set} if own else {}
        return LlmEndpoint.model_construct(**values)

    @model_validator(mode="after")
    def _has_models(self) -> Self:
        if nameless := [r for r in Role if getattr(self, r) and r not in self.endpoints]:
            raise invalid(((str(role),), f"`{role}` needs a `model`") for role in nameless)
        if not self.endpoints:
            raise ValueError("`llm` needs a `model`")
        for endpoint in self.endpoints.values():
            endpoint.require_key_for_openai()
            if names_in(endpoint):
                raise ValueError("`llm` cannot use {{ variables }}; use ${NAME} for a secret")
        return self
