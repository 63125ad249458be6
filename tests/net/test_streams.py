import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.net.streams import Event, json_lines, sse


async def read(split, *chunks):
    async def arriving():
        for chunk in chunks:
            yield chunk

    return [event async for event in split(arriving())]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
async def test_events_are_read_as_the_standard_says(newline):
    lines = ["\ufeffevent: a", "data: 1", "data:2", "", ": ping", "", "id: 7", "data:  x", ""]
    body = newline.join([*lines, "event: end", "", "data: last"]).encode()
    assert await read(sse, body) == [("a", "1\n2"), ("", " x"), ("end", ""), ("", "last")]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    texts=st.lists(st.text("aü😀\u2028\x0b\x85:{ ", min_size=1), max_size=4),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    size=st.integers(1, 9),
)
async def test_where_the_chunks_end_makes_no_difference(texts, newline, size):
    body = "".join(f"data: {t}{newline}data: {t}{newline}{newline}" for t in texts).encode()
    chunks = [body[n : n + size] for n in range(0, len(body), size)]
    assert await read(sse, *chunks) == [Event("", f"{text}\n{text}") for text in texts]


async def test_json_lines_skip_blank_ones():
    assert await read(json_lines, b'{"a"', b":1}\r\n\n \n{}") == [("", '{"a":1}'), ("", "{}")]
