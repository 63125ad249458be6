"""What a reply shows of the bot's state, and where one text differs from another."""

import re
from difflib import SequenceMatcher

from monitor.conditions.tools import describe_calls
from monitor.records.plays import Reply
from monitor.records.text import as_json_text, count

_MAX_SHOWN = 20_000  # characters
_MAX_COMPARED = 300  # words; comparing takes quadratic time
_WORDS = re.compile(r"\w+\s*|\W\s*")


def facts(reply: Reply | None) -> dict[str, str]:
    """Always the same names; one that the reply lacks is empty."""
    reply = reply or Reply()
    return {
        "flow": reply.flow or "",
        "intent": reply.intent or "",
        "handoff": "yes" if reply.handoff else "",
        "data": as_json_text(reply.data) if reply.data else "",
        "tools": "\n".join(describe_calls([call], results=True) for call in reply.tool_calls),
        "buttons": " ".join(f"[{button.title}]" for button in reply.buttons),
        "model": reply.model or "",
        "fingerprint": reply.fingerprint or "",
        "version": reply.version or "",
    }


def marked(text: str, other: str | None = None) -> list[tuple[str, bool]]:
    """The text in pieces, each with whether `other` lacks it. A very long one is cut."""
    shown, cut = text[:_MAX_SHOWN], len(text) - _MAX_SHOWN
    ending = [(f" … and {count(cut, 'more character')}", False)] if cut > 0 else []
    if other is None or other == text:
        return [(shown, False), *ending]
    ours, theirs = _WORDS.findall(shown), _WORDS.findall(other[:_MAX_SHOWN])
    bare = [[word.strip() for word in words[:_MAX_COMPARED]] for words in (ours, theirs)]
    matcher = SequenceMatcher(None, bare[0], bare[1], autojunk=False)
    pieces = [(ours[start:end], tag != "equal") for tag, start, end, _, _ in matcher.get_opcodes()]
    pieces.append((ours[_MAX_COMPARED:], ours[_MAX_COMPARED:] != theirs[_MAX_COMPARED:]))
    return [("".join(words), differs) for words, differs in pieces if words] + ending
