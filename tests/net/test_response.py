import json

from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.net.response import parse_json


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["\ud83d", "\ude00", "😀", "\\", "ud83d", '"', "ü"])).map("".join))
def test_half_an_emoji_is_replaced_and_all_else_stays(text):
    expected = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    written = json.dumps({text: [text]})
    assert parse_json(written) == parse_json(written.encode()) == {expected: [expected]}
