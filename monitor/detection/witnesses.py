"""Is it the bot, or one suite? When a suite keeps erring, the bot's other suites are asked."""

from monitor.detection.state import BotState, Tally
from monitor.detection.watched import Installation, WatchedSuite

_MOST_ASKED = 2


def note(bot: BotState, suite: WatchedSuite, error_share: float, at: float, now: float) -> Tally:
    """Remember what came of a run, or of probes, that began `at` and ended `now`."""
    before = bot.tallies.get(suite.name)
    tally = bot.tallies[suite.name] = Tally(at, error_share)
    if before and before.erring == tally.erring:
        tally.since = min(before.since, now)
    else:
        # A bot can go down in the middle of a batch, but is surely down by its end.
        tally.since = now if tally.erring else at
    return tally


def ask(bot: BotState, suite: WatchedSuite, installation: Installation) -> list[str]:
    """Call on the largest suites that have not played since this one began to err."""
    since = bot.tallies[suite.name].since
    others = [each for each in installation.by_bot[suite.bot] if each.can_rerun]
    others.sort(key=lambda each: -len(each.cases))
    asked = [
        each.name
        for each in [each for each in others if each.name != suite.name][:_MOST_ASKED]
        if not _heard(bot, each, since) and each.interval > suite.settings.confirm_for / 2
    ]
    bot.witnesses |= dict.fromkeys(asked, since)
    return asked


def release(bot: BotState, suite: WatchedSuite, played_at: float) -> None:
    if bot.witnesses.get(suite.name, played_at) <= played_at:
        bot.witnesses.pop(suite.name, None)


def is_bot_wide(bot: BotState, suite: WatchedSuite, installation: Installation) -> bool:
    """Whether most of the bot's cases err. Suites not heard from are taken to be like the rest."""
    own = bot.tallies[suite.name]
    others = [each for each in installation.by_bot[suite.bot] if each.name != suite.name]
    heard = [(len(s.cases), tally) for s in others if (tally := _heard(bot, s, own.since))]
    if not heard:
        return True
    share = sum(size * tally.error_share for size, tally in heard) / sum(size for size, _ in heard)
    elsewhere = sum(len(each.cases) for each in others)
    errors = own.error_share * len(suite.cases) + share * elsewhere
    return 2 * errors > len(suite.cases) + elsewhere


def _heard(bot: BotState, suite: WatchedSuite, since: float) -> Tally | None:
    tally = bot.tallies.get(suite.name)
    return tally if tally and (tally.erring or tally.at >= since) else None
