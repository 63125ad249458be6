"""A plain transcript: `User: ...` and `Bot: ...`."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import dedent

from monitor.authoring.draft import Draft
from monitor.authoring.importers.recording import Recording
from monitor.authoring.importers.source import Role, Source, Speakers, unknown_speaker
from monitor.config.matchers import fold

_TIME = r"[\[(]?\d[\d:.,/ TZ+-]{0,32}(?:[AaPp][Mm])?[\])]?"
# Such as `User: `, `- **Bot:** `, `[10:01] User: ` and `2. User (10:01): `.
_LABEL = re.compile(
    rf"[\s>*•–-]{{0,20}}(?:{_TIME}[\s|–-]{{0,5}})?[*_\[<]{{0,2}}"
    r"(?P<name>[^\W\d_][\w.'-]{0,30}?(?: [^\W_][\w.'-]{0,30}?){0,2}?)"
    r"[*_\]>]{0,2}(?:\s{0,3}[\[(][^\])]{0,40}[\])])?\s{0,20}[:：](?!//)(?:\*\*|__)?"
)
_RULE = re.compile(r"\s*(?:-{3,}|={3,}|\*{3,}|_{3,})\s*")
_NO_SPEAKER = "it has no speaker"


@dataclass(slots=True)
class _Message:
    role: Role | None
    line: int
    lines: list[str]
    label: str = ""

    @property
    def text(self) -> str:
        first, *rest = (line.rstrip() for line in self.lines)
        return f"{first}\n{dedent(chr(10).join(rest))}".strip()


def has_speaker(lines: list[str], speakers: Speakers) -> bool:
    return any(speakers.role(label["name"]) for label in map(_LABEL.match, lines) if label)


def read_transcript(source: Source, speakers: Speakers) -> list[Draft]:
    conversations = list(_conversations(source, speakers))
    user_labels = Counter(m.label for each in conversations for m in each if m.role == "user")
    if not user_labels:
        for number, line in enumerate(source.lines, 1):
            if (label := _LABEL.match(line)) and not speakers.role(label["name"]):
                why = unknown_speaker(label["name"])
                raise source.error(number, f"no line starts with `User:`, and {why}")
        raise source.error(None, "no line starts with `User:`, nor is this any other known format")
    ((usual, _),) = user_labels.most_common(1)
    return [_draft(source.name, messages, usual) for messages in conversations if messages]


def _conversations(source: Source, speakers: Speakers) -> Iterator[list[_Message]]:
    messages: list[_Message] = []
    for number, line in enumerate(source.lines, 1):
        label = _LABEL.match(line)
        role = speakers.role(label["name"]) if label else None
        if label and role:
            text = line if role == "other" else line[label.end() :]
            messages.append(_Message(role, number, [text], fold(label["name"])))
        elif _RULE.fullmatch(line):
            if messages and messages[-1].role:
                yield messages
                messages = []
        elif messages and (messages[-1].role or not line.strip()):
            messages[-1].lines.append(line)
        elif line.strip():
            messages.append(_Message(None, number, [line]))
    yield messages


def _draft(name: str, messages: list[_Message], usual_label: str) -> Draft:
    recording = Recording(name)
    for message in messages:
        if message.role == "user":
            recording.user(message.text, message.line)
            if message.label != usual_label:  # such as `Customer: C-1000` in the bot's summary
                recording.doubt(f"`{message.label}:` was read as the user speaking", message.line)
        elif message.role == "bot":
            recording.bot(message.text, message.line)
        else:
            why = "it is neither the user's nor the bot's" if message.role else _NO_SPEAKER
            recording.skip(message.text, why, message.line)
            continue
        for number, line in _doubtful(message):
            recording.doubt(f"`{line}` was read as part of the {message.role}'s message", number)
    return recording.draft()


def _doubtful(message: _Message) -> Iterator[tuple[int, str]]:
    """Further lines that may be another speaker's, or a remark between the messages."""
    for n, line in enumerate(message.lines[1:], 1):
        if line[:1].strip():
            label = _LABEL.match(line)
            is_apart = n > 1 and not message.lines[n - 1].strip() and message.role == "user"
            if is_apart or (label and line[0] not in "-*•" and line[label.end() :].strip()):
                yield message.line + n, line.strip()
