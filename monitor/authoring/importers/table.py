"""CSV with a row for each message (speaker and text) or for each turn (user and bot)."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from monitor.authoring.draft import Draft, Note
from monitor.authoring.importers.recording import Recording
from monitor.authoring.importers.source import Source, Speakers, unknown_speaker
from monitor.config.matchers import fold

_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 30
_LOCAL_TIME = re.compile(
    r"(?P<day>[\d./-]{6,10}),? (?P<hour>\d\d?)(?P<rest>(?::\d\d){1,2}) ?(?P<half>[AaPp][Mm])?"
)
_TEXT_FORMULA = re.compile(r'="([^"]*)"')  # how exports keep a spreadsheet from dropping zeros
# Of two headings for the same thing, the earlier one here wins.
_HEADINGS = {
    "conversation": "conversationid conversation sessionid session chatid chat dialogid dialogueid "
    "dialog dialogue threadid convid senderid testcase case",
    "speaker": "role speaker sendertype sender author actor from who participant",
    "text": "text message messagetext content utterance body",
    "user": "usermessage userinput usertext userutterance userquery usersays customermessage "
    "question query input prompt request user customer human",
    "bot": "botmessage botresponse botreply bottext botanswer botsays assistantmessage "
    "assistantresponse agentresponse expectedresponse response reply answer output expected bot "
    "assistant agent",
    "intent": "intent intentname",
    "flow": "flow",
    "number": "turn turnnumber turnindex turnno step sequence seq",
    "time": "timestamp createdat datetime time date",
}


@dataclass(frozen=True, slots=True)
class Header:
    line: int
    delimiter: str
    cells: list[str]
    columns: dict[str, int]


@dataclass(frozen=True, slots=True)
class _Row:
    line: int
    written: str
    values: dict[str, str]

    @property
    def has_message(self) -> bool:
        return any(map(self.values.get, ("text", "user", "bot")))


def find_header(source: Source) -> Header | None:
    for number, line in enumerate(source.lines[:_LINES_ABOVE_HEADER], 1):
        for delimiter in filter(line.__contains__, _DELIMITERS):
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                if columns := _columns(cells):
                    return Header(number, delimiter, cells, columns)
    return None


def read_table(source: Source, header: Header, speakers: Speakers) -> list[Draft]:
    conversations: dict[str, list[_Row]] = {}
    name = ""
    for row in _rows(source, header):
        name = row.values.get("conversation") or name  # a spreadsheet's merged cells are empty
        conversations.setdefault(name, []).append(row)
    drafts = [
        _draft(source, f"{source.name}-{name}" if name else source.name, rows, speakers)
        for name, rows in conversations.items()
    ] or [Draft(source.name)]
    drafts[0].notes[:0] = _around(source, header)
    return drafts


def _key(heading: str) -> str:
    return re.sub(r"\(.{0,40}\)|[\W_]", "", fold(heading))


def _columns(cells: list[str]) -> dict[str, int] | None:
    keys = list(map(_key, cells))
    columns = {}
    for what, headings in _HEADINGS.items():
        if found := [keys.index(heading) for heading in headings.split() if heading in keys]:
            columns[what] = found[0]
    if "text" in columns and "speaker" not in columns:
        if "bot" in columns:  # message, response
            text = columns.pop("text")
            if "user" not in columns or keys[columns["user"]] in ("user", "customer"):
                columns["user"] = text
        elif "user" in columns:  # user, message
            columns["speaker"] = columns.pop("user")
    if {"speaker", "text"} <= columns.keys():
        return {what: n for what, n in columns.items() if what not in ("user", "bot")}
    columns.pop("speaker", None)
    return columns if "user" in columns and len(columns) > 1 else None


def _around(source: Source, header: Header) -> Iterator[Note]:
    for number, line in enumerate(source.lines[: header.line - 1], 1):
        if (text := line.strip(f' "{header.delimiter}')) and not text.lower().startswith("sep="):
            yield Note(text, "it stands above the header", number)
    used = header.columns.values()
    if others := [
        cell.strip() for n, cell in enumerate(header.cells) if n not in used and cell.strip()
    ]:
        yield Note(", ".join(others), "a case has no place for these columns", header.line)


def _rows(source: Source, header: Header) -> Iterator[_Row]:
    below = io.StringIO("\n".join(source.lines[header.line :]))
    reader = csv.reader(below, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    headings = [cell.strip() for cell in header.cells]
    line = header.line + 1
    try:
        for written in reader:
            cells = [_unwrapped(cell.strip()) for cell in written]
            if any(cells[len(headings) :]):
                why = f"put quotes around text that holds `{header.delimiter}`"
                raise source.error(line, f"this row has more cells than the header; {why}")
            if any(cells) and cells != headings:
                values = {k: cells[n] for k, n in header.columns.items() if n < len(cells)}
                yield _Row(line, ", ".join(filter(None, cells)), values)
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        hint = 'a cell in quotes ends with a quote, and a quote inside it is written ""'
        raise source.error(line, f"not valid CSV: {error}; {hint}") from None


def _unwrapped(cell: str) -> str:
    return found[1] if (found := _TEXT_FORMULA.fullmatch(cell)) else cell


def _in_order(rows: list[_Row]) -> list[_Row]:
    """Exports are often newest first. Where no column gives an order, it is the file's."""
    for column, read in ("time", _moments), ("number", _numbers):
        with suppress(KeyError, ValueError, TypeError):
            keyed = list(zip(read([row.values[column] for row in rows]), rows, strict=True))
            if keyed[0][0] > keyed[-1][0]:
                keyed.reverse()  # so that the rows which tie turn round too
            # Numbers that start again belong to another conversation, and are no order.
            places = {(key, row.values.get("speaker")) for key, row in keyed}
            if column == "time" or len(places) == len(rows):
                rows = [row for _, row in sorted(keyed, key=lambda pair: pair[0])]
    return rows


def _numbers(cells: list[str]) -> list[Any]:
    return list(map(float, cells))


def _moments(cells: list[str]) -> list[Any]:
    """01/02/2027 is ambiguous, so with such dates only the times of a single day are compared."""
    with suppress(ValueError):
        return list(map(datetime.fromisoformat, cells))
    local = [found for found in map(_LOCAL_TIME.fullmatch, cells) if found]
    if len(local) < len(cells) or len({found["day"] for found in local}) > 1:
        return _numbers(cells)
    return [
        (
            (found["half"] or "").lower(),
            int(found["hour"]) % (12 if found["half"] else 24),
            found["rest"],
        )
        for found in local
    ]


def _draft(source: Source, name: str, rows: list[_Row], speakers: Speakers) -> Draft:
    recording = Recording(name)
    has_replies = any(row.values.get("bot") for row in rows)
    # A row without a message, such as a total, would spoil the columns that give the order.
    messages = iter(_in_order([row for row in rows if row.has_message] or rows))
    for row in (next(messages) if row.has_message else row for row in rows):
        values = row.values
        user, bot = values.get("user", ""), values.get("bot", "")
        if text := values.get("text"):
            speaker = values.get("speaker", "")
            role = speakers.role(speaker)
            if role is None:
                raise source.error(row.line, unknown_speaker(speaker) if speaker else "no speaker")
            user, bot = text * (role == "user"), text * (role == "bot")
        if not (user or bot):
            recording.skip(row.written, "it has no message of the user's or the bot's", row.line)
            continue
        if user:
            recording.user(user, row.line)
        if has_replies and not bot:
            recording.doubt(f"`{user}` has no reply; is it a message?", row.line)
        recording.bot(bot, row.line)
        recording.reply.intent = values.get("intent") or recording.reply.intent
        recording.reply.flow = values.get("flow") or recording.reply.flow
    return recording.draft()
