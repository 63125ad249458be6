import pytest
from pydantic import ValidationError

from monitor.llm.settings import LlmSettings

AZURE = "https://x.openai.azure.com"


def endpoints(**written):
    return LlmSettings.model_validate({"model": "big", "api_key": "key", **written}).endpoints


def test_a_role_inherits_what_it_does_not_replace():
    found = endpoints(temperature="0", judge={"timeout": "5s"}, generator="small", embeddings="e")
    assert [(at.model, at.api_key, at.timeout, at.parameters()) for at in found.values()] == [
        ("big", "key", 5, {"temperature": 0}),
        ("small", "key", 60, {"temperature": 0}),
        ("e", "key", 60, {}),
    ]


def test_a_role_at_another_address_gets_no_credentials():
    local = {"model": "m", "base_url": "http://localhost:11434/v1"}
    judge = endpoints(headers={"x-token": "t"}, judge=local)["judge"]
    assert (judge.api_key, judge.headers) == (None, {})


@pytest.mark.parametrize(
    ("written", "path", "url", "header"),
    [
        ({}, "embeddings", "https://api.openai.com/v1/embeddings", "authorization"),
        (
            {"base_url": "http://h/v1/?a=b"},
            "responses",
            "http://h/v1/responses?a=b",
            "authorization",
        ),
        (
            {"base_url": f"{AZURE}/", "api_version": "v"},
            "chat/completions",
            f"{AZURE}/openai/deployments/big/chat/completions?api-version=v",
            "api-key",
        ),
        (
            {"base_url": f"{AZURE}/openai", "api_version": "v"},
            "responses",
            f"{AZURE}/openai/responses?api-version=v",
            "api-key",
        ),
    ],
)
def test_requests_go_where_the_api_expects_them(written, path, url, header):
    request = endpoints(**written)["judge"].request(path, b"{}")
    assert (request.url, request.headers.keys()) == (url, {"content-type", header})


@pytest.mark.parametrize(
    ("written", "problem"),
    [
        ({"model": None}, "`llm` needs a `model`"),
        ({"api_key": None}, "needs an `api_key` for OpenAI"),
        ({"api_key": "a\nb"}, "holds a line break"),
        ({"base_url": "http://h/v1/chat/completions"}, "leave `/chat/completions` out"),
        ({"judge": {"base_url": "http://h"}}, "`judge` needs a `model`"),
        ({"options": {"stream": "true"}}, "`stream` cannot be set"),
        ({"headers": {"x-id": "{{ session_id }}"}}, "cannot use {{ variables }}"),
    ],
)
def test_a_faulty_section_is_explained(written, problem):
    with pytest.raises(ValidationError) as raised:
        endpoints(**written)
    assert problem in str(raised.value)
