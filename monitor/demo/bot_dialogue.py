"""How the demo bot leads a conversation."""

from collections import OrderedDict
from dataclasses import dataclass, field
from random import Random
from typing import Any

from monitor.demo.bot_backend import Backend, Drift
from monitor.demo.bot_phrases import BUTTON_TITLES, PHRASES
from monitor.demo.bot_understanding import Meaning, understand

MODEL = "helpful-1"
DRIFTED_MODEL = "helpful-2-mini"
VERSION = "1.4.0"
MAX_SESSIONS = 10_000
# Whoever gives no customer number is taken to be logged in as this one.
DEFAULT_CUSTOMER = "C-1000"
# The one flaky answer: this share of the answers about returns leaves out the deadline.
VAGUE_SHARE = 0.05

_ADDRESS = ("street", "zip", "city")
_FLOWS = ("address_change", "order_status")
_MENU = (*_FLOWS, "handoff")


@dataclass(slots=True)
class _Session:
    language: str = "en"
    customer: str = DEFAULT_CUSTOMER
    flow: str | None = None  # the one that waits for an answer
    slots: dict[str, str] = field(default_factory=dict)
    reference: str | None = None  # of the last address change

    @property
    def missing(self) -> list[str]:
        return [part for part in _ADDRESS if part not in self.slots]


@dataclass(slots=True)
class _Move:
    """What the bot does next."""

    intent: str
    phrase: str
    flow: str | None = None
    values: dict[str, str] = field(default_factory=dict)  # for the phrase, beside the slots
    buttons: tuple[str, ...] = ()
    tool_calls: list[dict[str, Any]] = field(default_factory=list)


class SupportBot:
    def __init__(self, seed: int | None = None) -> None:
        self.drift = Drift()
        self.backend = Backend(self.drift)
        self._random = Random(seed)
        self._sessions: OrderedDict[str, _Session] = OrderedDict()

    def answer(self, session_id: str, message: str) -> dict[str, Any]:
        session, meaning = self._session(session_id), understand(message)
        session.language = meaning.language or session.language
        session.customer = meaning.slots.get("customer", session.customer)
        move = self._move(session, meaning)
        return {
            "reply": self._say(session, move.phrase).format_map(session.slots | move.values),
            "flow": move.flow,
            "intent": move.intent,
            "slots": dict(session.slots),
            "tool_calls": move.tool_calls,
            "buttons": [
                {"title": BUTTON_TITLES[name][session.language], "payload": f"/{name}"}
                for name in move.buttons
            ],
            "handoff": move.flow == "handoff",
            "model": DRIFTED_MODEL if self.drift.model else MODEL,
            "version": VERSION,
            "trace_id": self._random.randbytes(16).hex(),
        }

    def _session(self, session_id: str) -> _Session:
        session = self._sessions.setdefault(session_id, _Session())
        self._sessions.move_to_end(session_id)
        if len(self._sessions) > MAX_SESSIONS:
            self._sessions.popitem(last=False)
        return session

    def _say(self, session: _Session, phrase: str) -> str:
        return self._random.choice(PHRASES[session.language][phrase])

    def _move(self, session: _Session, meaning: Meaning) -> _Move:
        topic = _topic(session, meaning)
        if topic in _FLOWS:
            opening = topic != session.flow
            if opening:
                session.flow, session.slots = topic, {}
            step = self._change_address if topic == "address_change" else self._track_order
            move = step(session, meaning)
            move.flow = topic
            move.intent = topic if opening else move.intent
            return move
        if topic in ("handoff", "cancel"):
            session.flow, session.slots = None, {}
            return _Move(topic, topic, flow="handoff" if topic == "handoff" else None)
        if topic == "reference":
            if session.reference is None:
                return _Move(topic, "no_reference")
            return _Move(topic, topic, values={"reference": session.reference})
        if topic == "faq_returns" and self._random.random() < VAGUE_SHARE:
            return _Move(topic, "vague_returns")
        return _Move(topic, topic, buttons=_MENU if topic in ("greeting", "fallback") else ())

    def _change_address(self, session: _Session, meaning: Meaning) -> _Move:
        given = {part: meaning.slots[part] for part in _ADDRESS if part in meaning.slots}
        if session.missing == ["city"] and meaning.bare_city and not meaning.answer:
            given["city"] = meaning.bare_city
        intent = "inform" if given else meaning.answer or "fallback"
        # A yes that also changes the address is read back once more.
        if not session.missing and given.items() <= session.slots.items():
            if meaning.answer == "affirm":
                return self._save_address(session)
            if meaning.answer == "deny":
                session.slots, given = {}, {}
        session.slots |= given
        if not session.slots:
            return _Move(intent, "ask_address")
        if session.missing:
            return _Move(intent, f"ask_{session.missing[0]}")
        return _Move(intent, "confirm_address", buttons=("affirm", "deny"))

    def _save_address(self, session: _Session) -> _Move:
        session.flow = None
        session.reference = reference = f"AC-{self._random.randrange(100_000, 1_000_000)}"
        move = _Move("affirm", "address_changed", values={"reference": reference})
        if not self.drift.model:
            self.backend.update_address(session.customer, dict(session.slots))
            arguments = {"customer": session.customer, **session.slots}
            result = {"status": "updated", "reference": reference}
            move.tool_calls = [{"name": "update_address", "arguments": arguments, "result": result}]
        return move

    def _track_order(self, session: _Session, meaning: Meaning) -> _Move:
        order_id = meaning.slots.get("order_id")
        if order_id is None:
            return _Move("fallback", "ask_order")
        session.slots = {"order_id": order_id}
        order = self.backend.get_order(order_id)
        calls = [{"name": "get_order", "arguments": {"order_id": order_id}, "result": order}]
        if "error" in order:
            return _Move("inform", "order_unknown", tool_calls=calls)
        session.flow = None
        status = self._say(session, f"status_{order.get('status', 'missing')}")
        return _Move("inform", "order_status", values={"status": status}, tool_calls=calls)


def _topic(session: _Session, meaning: Meaning) -> str:
    if meaning.topic == "handoff":
        return "handoff"
    # An address, or a yes to one, outweighs passing words: "Yes, thanks for that".
    confirms = session.flow == "address_change" and not session.missing
    if {"street", "zip"} <= meaning.slots.keys() or (confirms and meaning.answer == "affirm"):
        return "address_change"
    return meaning.topic or session.flow or meaning.small_talk or "fallback"
