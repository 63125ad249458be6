import pytest

from monitor.config.values import format_duration, parse_duration


@pytest.mark.parametrize(
    ("text", "seconds"), [("500ms", 0.5), ("1h30m", 5400), ("1.5 S", 1.5), ("5 min", 300), ("0", 0)]
)
def test_durations_are_read(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["30", "", "-1s", "1,5s", "5 months", "9" * 400 + "d"])
def test_an_unclear_duration_is_refused(text):
    with pytest.raises(ValueError, match=r"not a duration|longer than the limit"):
        parse_duration(text)


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(0.25, "250ms"), (0.9999, "1s"), (59.99, "1m"), (5400, "1h30m"), (86401, "1d")],
)
def test_durations_are_shown(seconds, text):
    assert format_duration(seconds) == text
