"""A live conversation with a bot, which can become a case. For the terminal and the web page."""

import asyncio
import re
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_

from monitor.authoring.draft import MASKED, AuthoringError, Draft, DraftTurn, Note, Written, literal
from monitor.authoring.suggestions import Suggestion, chosen, suggest
from monitor.authoring.target import check_variables, choose_bot
from monitor.bots.base import Message
from monitor.config import secrets
from monitor.config.matchers import fold
from monitor.config.model import unknown
from monitor.project.project import Project
from monitor.records.outcomes import Outcome, PlayError
from monitor.records.plays import CaseKey, Exchange, Play, Reply, TurnResult
from monitor.runner.cases import Case
from monitor.runner.redaction import Redact, is_masked, redact_play
from monitor.runner.runner import Runner
from monitor.runner.script import Script
from monitor.runner.variables import PlayVariables, new_id

MAX_TURNS = 100
MAX_MESSAGE_LENGTH = 20_000
REPLAYS = 3


@dataclass(frozen=True, slots=True)
class Checked:
    """What replaying the conversation showed."""

    completed: int  # replays that reached the end
    failures: list[str]  # why the others did not
    dropped: list[Suggestion]
    generalised: list[Suggestion]  # in their new form


class Chat:
    """All that it hands out is redacted, except that a draft holds what the user typed.

    AuthoringError means that nothing was sent. After a PlayError, the chat can go on without
    that turn.
    """

    def __init__(
        self,
        project: Project,
        runner: Runner,
        bot: str | None = None,
        variables: Mapping[str, str] | None = None,
    ) -> None:
        """`variables` add to monitor.yaml's, and are saved with the case."""
        self.bot = choose_bot(project, bot)
        self._vars = dict(variables or {})
        check_variables(project, self.bot, self._vars)
        self._settings = project.settings
        self._runner = runner
        key = CaseKey(self.bot, "chat", "chat")
        # The suite to save to is not chosen yet, so the rules of all this bot's suites apply.
        rules = [
            self._settings.redact,
            *(s.file.redact for s in project.suites if s.bot == key.bot),
        ]
        self._script = Script(
            key,
            Case.model_construct(name=key.case, turns=[]),
            always=(),
            variables=self._settings.vars | self._vars,
            tags=frozenset(),
            timezone="UTC",
            redact=reduce(or_, filter(None, rules), Redact()),
            fingerprint="",
        )
        self._play = Play(new_id(), *key, session_id="", started_at=time.time())
        given = PlayVariables(self._script, self._play.id, self._play).all
        self._conversation = runner.conversation(self.bot, given)
        self._shown = replace(self._play, turns=[])
        self._messages: list[Message] = []
        self._replays: list[list[Reply]] = []
        self._one_at_a_time = asyncio.Lock()

    @property
    def greeting(self) -> Reply | None:
        return self._shown.greeting

    @property
    def exchanges(self) -> list[Exchange]:
        return list(self._shown.exchanges())

    @property
    def likely_name(self) -> str:
        """For the case: its first flow, or else its first words."""
        flows = (exchange.reply.flow for exchange in self.exchanges if exchange.reply)
        about = next(filter(None, (*flows, *(exchange.user for exchange in self.exchanges))), "")
        return "-".join(re.findall(r"[^\W_]{1,30}", about.lower())[:6]) or "recorded"

    async def start(self) -> Reply | None:
        """Opens the session. Returns the bot's greeting, if it has one."""
        try:
            self._play.greeting = await self._conversation.start()
        except PlayError as error:
            raise await self._redacted_error(error) from None
        self._shown = await self._redacted(self._play)
        return self.greeting

    async def say(self, text: str) -> Reply:
        if not text.strip():
            raise AuthoringError("the message is empty")
        if len(text) > MAX_MESSAGE_LENGTH:
            raise AuthoringError(f"a message has at most {MAX_MESSAGE_LENGTH:,} characters")
        async with self._one_at_a_time:
            return await self._send(Message(text))

    async def press(self, title: str) -> Reply:
        """Presses a button of the last reply, by its title as it was shown."""
        async with self._one_at_a_time:
            *_, real = self._play.greeting, *self._play.replies()
            *_, shown = self._shown.greeting, *self._shown.replies()
            buttons = list(zip(real.buttons, shown.buttons, strict=True)) if real and shown else []
            for button, as_shown in buttons:
                if fold(as_shown.title) == fold(title):
                    return await self._send(Message(button.title, button))
            if not buttons:
                raise AuthoringError("the last reply has no buttons")
            raise AuthoringError(unknown("button", title, [each.title for _, each in buttons]))

    async def close(self) -> None:
        """Ends the session with the bot. The chat can still be checked and saved."""
        with suppress(PlayError):
            await self._conversation.close()

    def suggestions(self) -> list[list[Suggestion]]:
        """For each of `exchanges`."""
        return suggest(self.exchanges, self._settings.bots[self.bot].exposes(), self._replays)

    async def check(self, times: int = REPLAYS) -> Checked:
        """Holds the conversation again, in new sessions; tell the user first.

        From then on, `suggestions` leaves out or generalises what varied.
        """
        async with self._one_at_a_time:
            self.require_turns()
            users = [
                {"press": literal(m.text)} if m.button else literal(m.text) for m in self._messages
            ]
            case = Case.model_validate({"name": "chat", "turns": [{"user": u} for u in users]})
            # One after the other, as they share a test customer.
            plays = [
                await self._runner.play(replace(self._script, case=case)) for _ in range(times)
            ]
            before = {each.id: each for turn in self.suggestions() for each in turn}
            # A reply that ended its replay may be the bot's error message.
            self._replays += [
                list(play.replies())[: len(play.turns) - (play.outcome is not Outcome.PASS)]
                for play in plays
            ]
            after = {each.id: each for turn in self.suggestions() for each in turn}
        failures = [play.detail for play in plays if play.outcome is not Outcome.PASS]
        return Checked(
            times - len(failures),
            failures,
            dropped=[old for id, old in before.items() if id not in after],
            generalised=[new for id, new in after.items() if new != before.get(id, new)],
        )

    def draft(self, name: str, ticked: Collection[str] | None = None) -> Draft:
        """The case, with the suggestions that have these ids; by default, the default ones."""
        self.require_turns()
        draft = Draft(name, vars=dict(self._vars))
        turns = zip(self._messages, self.exchanges, self.suggestions(), strict=True)
        for message, shown, suggestions in turns:
            # A button's title is the bot's text, so it is saved only in its redacted form.
            text = self._without_secrets(shown.user if message.button else message.text)
            user: str | Written = {"press": text} if message.button else text
            draft.turns.append(DraftTurn(user, [*chosen(suggestions, ticked)]))
            if is_masked(text):
                draft.add(Note(MASKED, is_doubt=True))
        return draft

    def require_turns(self) -> None:
        if not self._messages:
            raise AuthoringError("nothing has been said yet")

    async def _send(self, message: Message) -> Reply:
        if len(self._messages) >= MAX_TURNS:
            raise AuthoringError(f"a chat has at most {MAX_TURNS} turns; save it and start anew")
        exchange = Exchange(message.text)
        longer = replace(self._play, turns=[*self._play.turns, TurnResult([exchange])])
        try:
            exchange.reply = await self._conversation.ask(message)
            await self._conversation.check_for_error(exchange.reply)
        except PlayError as error:
            raise await self._redacted_error(error) from None
        self._shown = await self._redacted(longer)
        self._play = longer
        self._messages.append(message)
        return list(self._shown.replies())[-1]

    async def _redacted(self, play: Play) -> Play:
        shown = await redact_play(play, self._script.redact)
        if shown.reason is not play.reason:
            raise PlayError(shown.reason, shown.detail)
        return shown

    async def _redacted_error(self, error: PlayError) -> PlayError:
        shown = await self._redacted(replace(self._play, detail=error.detail, quote=error.quote))
        return PlayError(error.reason, shown.detail, shown.quote)

    def _without_secrets(self, text: str) -> str:
        """A template in which a secret from monitor.yaml's `vars` stands by its name."""
        template = literal(text)
        for name, value in self._settings.vars.items():
            if isinstance(value, str) and secrets.scrub(value) != value and name not in self._vars:
                template = secrets.any_of(frozenset([value])).sub(f"{{{{ {name} }}}}", template)
        return secrets.scrub(template)
