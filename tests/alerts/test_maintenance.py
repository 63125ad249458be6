from datetime import datetime

import pytest

from monitor.alerts.maintenance import Muting, Window, muting


def at(moment):
    return datetime.fromisoformat(moment).timestamp()


def window(**keys):
    return Window.model_validate({"reason": "upgrade", **keys})


def until(windows, moment, bot="support", suite="address"):
    found = muting(windows, bot, suite, at(moment))
    return found and found.until


@pytest.mark.parametrize(
    "written",
    [
        {"start": "2027-03-14 22:00", "end": "2027-03-15 01:00", "timezone": "Europe/Berlin"},
        {"start": "2027-03-14T21:00Z", "duration": "3h", "timezone": "Asia/Tokyo"},
        {"start": "2027-03-14 21:00", "end": "2027-03-15T01:00+01:00"},
        {"cron": "0 22 * * 0", "duration": "3h", "timezone": "Europe/Berlin"},
    ],
)
def test_a_window_holds_from_its_start_up_to_its_end(written):
    windows, end = [window(**written)], at("2027-03-15T00:00Z")

    assert until(windows, "2027-03-14T20:59:59.9Z") is None
    assert until(windows, "2027-03-14T21:00Z") == end
    assert until(windows, "2027-03-14T23:59:59.9Z") == end
    assert until(windows, "2027-03-15T00:00Z") is None


@pytest.mark.parametrize("day", ["2027-03-27", "2027-03-28", "2027-10-30", "2027-10-31"])
def test_a_nightly_window_opens_once_also_when_the_clocks_change(day):
    nightly = [window(cron="30 2 * * *", duration="1h", timezone="Europe/Berlin")]
    midnight = at(f"{day}T00:00Z")

    minutes = [m for m in range(-120, 360) if muting(nightly, "a", "b", midnight + 60 * m)]

    assert minutes == list(range(minutes[0], minutes[0] + 60))


def test_a_window_can_be_limited_to_bots_and_suites():
    windows = [window(start="2027-03-14", duration="1d", bot="support", suite=["address", "faq"])]
    noon = "2027-03-14T12:00Z"

    assert until(windows, noon)
    assert not until(windows, noon, bot="sales")
    assert not until(windows, noon, suite="orders")


def test_of_overlapping_windows_the_one_that_ends_last_is_given():
    windows = [window(start="2027-03-14", duration=d, reason=d) for d in ("1h", "3h", "2h")]

    assert muting(windows, "a", "b", at("2027-03-14T00:30Z")) == Muting(
        "3h", at("2027-03-14T03:00Z")
    )
