"""A saved conversation, message by message, and the draft that it makes."""

from monitor.authoring.draft import MASKED, Draft, DraftTurn, Note, literal
from monitor.authoring.suggestions import chosen, suggest
from monitor.conditions.tools import describe_calls
from monitor.records.plays import Exchange, Reply
from monitor.records.text import one_line
from monitor.runner.redaction import is_masked

BEFORE_FIRST_TURN = "no user message comes before it"


class Recording:
    def __init__(self, name: str) -> None:
        self._draft = Draft(name)
        self._exchanges: list[Exchange] = []
        self._said: list[list[str]] = []  # the bot's messages in each exchange
        # What the bot did after the latest message of the user's. Fill in what the format knows.
        self.reply = Reply()

    def user(self, text: str, line: int | None, *, is_press: bool = False) -> None:
        if not (text := text.strip()):
            self.skip("a user message", "it has no text", line)
            return
        self.reply = Reply()
        self._exchanges.append(Exchange(text, self.reply))
        self._said.append([])
        user = literal(text)
        self._draft.turns.append(DraftTurn({"press": user} if is_press else user, line=line))
        if is_masked(text):
            self.doubt(MASKED, line)

    def bot(self, text: str, line: int | None) -> None:
        if not (text := text.strip()):
            return
        if self._exchanges:
            self._said[-1].append(text)
            self._draft.note(f"bot: {text}", line=line)
        else:
            self.skip(f"bot: {text}", BEFORE_FIRST_TURN, line)

    def skip(self, text: str, why: str, line: int | None) -> None:
        self._draft.note(text, why, line)

    def doubt(self, text: str, line: int | None) -> None:
        self._draft.add(Note(text, line=line, is_doubt=True))

    def draft(self) -> Draft:
        replies = [exchange.reply or Reply() for exchange in self._exchanges]
        for reply, said in zip(replies, self._said, strict=True):
            reply.text = "\n".join(said)
        suggested = suggest(self._exchanges)
        for turn, reply, each in zip(self._draft.turns, replies, suggested, strict=True):
            if reply.buttons:
                titles = " ".join(f"[{button.title}]" for button in reply.buttons)
                turn.items.append(Note(f"buttons: {titles}"))
            calls = reply.tool_calls
            if any(call.args or call.result for call in calls):
                turn.items.append(
                    Note(f"tools: {one_line(describe_calls(calls, results=True), 400)}")
                )
            turn.items += chosen(each)
        return self._draft
