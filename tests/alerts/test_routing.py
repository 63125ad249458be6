import pytest

from monitor.alerts.compose import change_message, notice_message
from monitor.alerts.routing import route
from tests.alerts.samples import BASE, ONSET, firing, notice, receivers, resolved


def webhook(**keys):
    return {"type": "webhook", "url": "http://127.0.0.1/hook", **keys}


@pytest.mark.parametrize(
    ("only", "gets_it"),
    [
        ({}, True),
        ({"severity": ["Critical", "ERROR"]}, True),
        ({"severity": "critical"}, False),
        ({"kind": "regression", "bot": "support"}, True),
        ({"kind": ["outage", "blind"]}, False),
        ({"bot": "sales"}, False),
        ({"labels": {"team": ["accounts", "sales"]}}, True),
        ({"labels": {"team": "accounts", "tier": "1"}}, False),
        ({"labels": {"team": "accounts"}, "severity": "warning"}, False),
    ],
)
def test_a_message_has_to_match_every_key(only, gets_it):
    assert bool(route(firing(), receivers(webhook(only=only)))) == gets_it


def test_replies_are_stored_only_for_the_receiver_that_may_see_them():
    trusted, other = route(firing(), receivers(webhook(include_replies="true"), webhook()))

    assert "PRIVATE" in repr(trusted)
    assert "PRIVATE" not in repr(other)


def test_a_change_goes_only_to_subscribers():
    everybody = receivers(
        webhook(name="plain"),
        webhook(name="subscriber", changes="true", only={"severity": "critical"}),
        webhook(name="other-bot", changes="true", only={"bot": "sales"}),
    )

    routed = route(change_message(notice().changes[0], BASE), everybody)

    assert [(each.receiver, each.status) for each in routed] == [("subscriber", "info")]


def test_a_notice_about_no_bot_concerns_every_bot():
    spent = notice_message("the day's LLM budget is spent", BASE, ONSET)

    assert route(spent, receivers(webhook(only={"bot": "sales"})))


def test_a_resolution_goes_to_those_who_were_told_whatever_their_routing_is_now():
    now = receivers(webhook(name="edited", only={"kind": "outage"}), webhook(name="new"))

    assert [each.receiver for each in route(resolved(), now, told={"edited"})] == ["edited"]
