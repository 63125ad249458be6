import random
from datetime import UTC, datetime
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from monitor.config.schedule import Schedule
from monitor.watch.timetable import timetable

BERLIN = "Europe/Berlin"
KEY = ("bot", "suite")


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()


def dues(schedule, start, number, zone="UTC"):
    times, found = timetable(schedule, zone, KEY), [at(start)]
    for _ in range(number):
        found.append(times.after(found[-1]))
    return found[1:]


def shown(times, form, zone="UTC"):
    return [datetime.fromtimestamp(time, ZoneInfo(zone)).strftime(form) for time in times]


@pytest.mark.parametrize(
    ("schedule", "days"),
    [
        ("0 9 * * 1-5", "Mon Tue Wed Thu Fri Mon"),
        ("0 9 * * 0", "Sun " * 6),
        ("0 9 * * 7", "Sun " * 6),
        ("0 9 13 * fri", "Fri Wed Fri Fri Fri Fri"),
        ("@weekly", "Sun " * 6),
    ],
)
def test_weekdays_mean_what_they_mean_to_cron(schedule, days):
    assert shown(dues(schedule, "2027-01-02", 6), "%a") == days.split()


@pytest.mark.parametrize("night", ["2027-03-27 22:00", "2027-10-30 22:00"])
@pytest.mark.parametrize(
    ("schedule", "gap"), [("30 * * * *", 3600), ("*/5 * * * *", 300), ("30s", 30)]
)
def test_daylight_saving_leaves_no_gap(night, schedule, gap):
    times = dues(schedule, night, 6 * 3600 // gap, BERLIN)
    assert {round(later - earlier) for earlier, later in pairwise(times)} == {gap}


def test_a_daily_time_that_is_skipped_or_repeated_is_due_once():
    spring, autumn = (dues("30 2 * * *", day, 3, BERLIN) for day in ("2027-03-27", "2027-10-30"))
    assert shown(spring, "%d %H:%M", BERLIN) == ["27 02:30", "28 03:00", "29 02:30"]
    assert shown(autumn, "%d %H:%M", BERLIN) == ["30 02:30", "31 02:30", "01 02:30"]


@pytest.mark.parametrize("schedule", ["1s", "1.5s", "7m", "1d", "30 2 * * *", "*/20 * * * *"])
def test_latest_and_next_enclose_any_moment(schedule):
    times, chance = timetable(schedule, BERLIN, KEY), random.Random(1)
    for night in ("2027-03-28", "2027-10-31"):
        for _ in range(100):
            now = at(night) + chance.uniform(0, 3 * 3600)
            latest, following = times.latest(now), times.after(now)
            assert latest <= now < following
            assert times.after(latest) == following
            assert times.latest(following) == following
            assert times.count_between(latest, following) == 0
            assert times.count_between(latest, times.after(following)) == 1


def test_suites_on_one_interval_are_staggered():
    seconds = {timetable("1m", "UTC", ("bot", f"suite-{n}")).after(0) // 10 for n in range(60)}
    assert seconds == set(range(6))


def test_the_mean_interval_of_office_hours_counts_the_nights():
    runs_a_week = 5 * 11 * 12
    assert timetable("*/5 8-18 * * 1-5", BERLIN, KEY).mean_interval == 7 * 86400 / runs_a_week


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("500ms", "shortest"),
        ("5", "not a duration"),
        ("* * * * * *", "five fields"),
        ("0 0 30 2 *", "not a valid cron"),
        ("61 * * * *", "not a valid cron"),
    ],
)
def test_a_bad_schedule_is_refused_with_its_cause(written, cause):
    with pytest.raises(ValueError, match=cause):
        Schedule(written)
