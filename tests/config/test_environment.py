import pytest

from monitor.config.document import Document
from monitor.config.environment import expand
from monitor.config.secrets import scrub


@pytest.fixture
def expanded(tmp_path):
    def expand_text(text):
        document = Document(tmp_path / "monitor.yaml", text.encode())
        return expand(document), [(p.line, p.message) for p in document.problems]

    return expand_text


def test_a_variable_fills_one_value_whatever_it_holds(expanded, monkeypatch):
    monkeypatch.setenv("ODD", 'x", b: ${HOME} # y')
    value, problems = expanded("a: <${ODD}>\nb: $${ODD} $5 $ODD ${GONE:-default}")
    assert (value, problems) == ({"a": '<x", b: ${HOME} # y>', "b": "${ODD} $5 $ODD default"}, [])


def test_unset_and_empty_variables_are_errors(expanded, monkeypatch):
    monkeypatch.setenv("EMPTY", "")
    _, problems = expanded("a: ${GONE}\nb: ${EMPTY}\nc: ${file:gone}")
    assert problems[:2] == [
        (1, "the environment variable `GONE` is not set"),
        (2, "the environment variable `EMPTY` is empty"),
    ]
    assert "cannot be read" in problems[2][1]


def test_what_comes_from_outside_is_a_secret_unless_its_key_is_public(
    expanded, tmp_path, monkeypatch
):
    (tmp_path / "token").write_text("\ufeffgull-7731\r\n", "utf-8")
    monkeypatch.setenv("MODEL", "tern-mini")
    value, _ = expanded("x-auth: Bearer ${file:token}\nmodel: ${MODEL}\napi_key: skua-4410")
    assert value["x-auth"] == "Bearer gull-7731"
    assert scrub("gull-7731 tern-mini skua-4410") == "[secret] tern-mini [secret]"


def test_the_names_in_a_bots_address_are_not_masked_but_its_tokens_are(expanded, monkeypatch):
    for name, value in {"HOST": "petrel.example", "PORT": "61093", "PART": "fulmar"}.items():
        monkeypatch.setenv(name, value)
    expanded(
        "url: http://${HOST}:${PORT}/deployments/auk-4o-mini/PuffinBot/${PART}/x7Gq29LmTz"
        "?api-version=2031-10-21&code=guillemot-58"
    )
    public = "PuffinBot on auk-4o-mini, 2031-10-21, petrel.example:61093"
    assert scrub(f"{public} fulmar x7Gq29LmTz guillemot-58") == public + " [secret]" * 3


def test_a_webhooks_path_and_query_are_secret_whatever_they_look_like(expanded, monkeypatch):
    monkeypatch.setenv("HOOK", "https://hooks.example/in/razorbill?k=shearwater")
    expanded("alerts: [{url: '${HOOK}'}]\nheartbeat: https://ping.example/kittiwake")
    assert scrub("/in/razorbill?k=shearwater /kittiwake") == "[secret]?[secret] [secret]"
