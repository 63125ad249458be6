import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from monitor.config import secrets
from monitor.records.plays import Reply


@pytest.fixture(autouse=True)
def own_secrets(monkeypatch):
    """Those made up here would be masked in every later test."""
    for name, empty in {"_known": frozenset(), "_long": {}, "_literals": ()}.items():
        monkeypatch.setattr(secrets, name, empty)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text(min_size=8, max_size=120), st.text(max_size=5))
@example('q"\\\n\x00\x1f\x7f\u2028é😀/', "")
@example("lone \ud800 half", "")
def test_the_quick_search_finds_every_spelling_of_a_secret(secret, around):
    secrets.register(secret)
    for spelt in secrets.spellings(secret):
        text = around + spelt + around
        assert secrets.may_be_in(Reply(text))
        assert secrets.may_be_in(Reply(raw=[{text: 1}]))


def test_the_quick_search_passes_a_clean_record_but_no_number_that_is_a_secret():
    secrets.register("90817263")
    assert not secrets.may_be_in(Reply("Hello", raw={"pin": 1}))
    assert secrets.may_be_in(Reply("Hello", raw={"pin": 90817263}))


@pytest.mark.parametrize("echo", [r"ab\/cd+ef=", "ab/cd%2Bef%3D", "ab%2Fcd%2Bef%3D"])
def test_a_base64_key_is_masked_however_its_slash_is_escaped(echo):
    secrets.register("ab/cd+ef=")
    assert secrets.scrub(f"<{echo}>") == "<[secret]>"


def test_an_auth_header_is_named_like_a_secret_and_an_author_is_not():
    assert [*map(secrets.is_sensitive_name, ["X-Auth", "auth", "author"])] == [True, True, False]
