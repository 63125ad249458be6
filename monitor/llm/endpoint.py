"""A model at an OpenAI-compatible API: what the `llm` section and the `openai` bot share."""

from typing import Annotated, Any, Self
from urllib.parse import quote

from pydantic import BeforeValidator, Field, model_validator

from monitor.config.model import invalid
from monitor.config.values import Text, as_json
from monitor.net.access import ILLEGAL_IN_HEADER, Access, Url
from monitor.net.request import Request, with_query

OPENAI = "https://api.openai.com/v1"

# An answer could not be read if `options` replaced these.
_OWN_PARAMETERS = ("model", "messages", "input", "stream")


class Endpoint(Access):
    model: Text | None = Field(None, description="The model; on Azure, the deployment.")
    base_url: Url = Field(OPENAI, description="The API's address, without `/chat/completions`.")
    api_key: Text | None = Field(None, description="The API key. Local servers may need none.")
    api_version: Text | None = Field(
        None, description="For Azure's dated API; `base_url` is then the resource's address."
    )
    temperature: float | None = Field(
        None, ge=0, le=2, description="Sent only if set, as some models refuse it."
    )
    max_tokens: int | None = Field(
        None, ge=1, description="The longest answer, hidden reasoning included. Sent only if set."
    )
    options: Annotated[dict[str, Any], BeforeValidator(as_json)] = Field(
        {}, description="More request parameters, such as `reasoning_effort` or `seed`."
    )

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        problems: list[tuple[tuple[str, ...], str]] = [
            (("options", name), f"`{name}` cannot be set under `options`")
            for name in _OWN_PARAMETERS
            if name in self.options
        ]
        for path in ("/chat/completions", "/responses", "/embeddings"):
            if self.base_url.partition("?")[0].rstrip("/").endswith(path):
                problems.append((("base_url",), f"leave `{path}` out of `base_url`"))
        if ILLEGAL_IN_HEADER.search(self.api_key or ""):
            problems.append((("api_key",), "`api_key` holds a line break"))
        if problems:
            raise invalid(problems)
        return self

    def require_key_for_openai(self) -> None:
        """A forgotten `base_url` must not send conversations to a third party."""
        if "base_url" not in self.model_fields_set and not self.api_key:
            raise ValueError("this needs an `api_key` for OpenAI, or another API's `base_url`")

    def parameters(self, max_tokens_as: str = "max_completion_tokens") -> dict[str, Any]:
        """What the user has added to each request."""
        given = {"temperature": self.temperature, max_tokens_as: self.max_tokens}
        return {name: value for name, value in given.items() if value is not None} | self.options

    def request(self, path: str, body: bytes) -> Request:
        """A POST of JSON to a path such as "chat/completions"."""
        base, mark, query = self.base_url.partition("?")
        base = base.rstrip("/")
        headers = {"content-type": "application/json"}
        if self.api_version:
            base = base.removesuffix("/openai") + "/openai"
            if path != "responses":
                base += f"/deployments/{quote(str(self.model), safe='')}"
        if self.api_key and self.api_version:
            headers["api-key"] = self.api_key
        elif self.api_key:
            headers["authorization"] = f"Bearer {self.api_key}"
        version = {"api-version": self.api_version} if self.api_version else {}
        return Request("POST", with_query(f"{base}/{path}{mark}{query}", version), headers, body)
