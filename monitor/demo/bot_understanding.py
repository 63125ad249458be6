"""What a message to the demo bot means. Keywords stand in for a language model."""

import re
import unicodedata
from dataclasses import dataclass

CUSTOMER = r"C-[0-9]{4}"


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)


# The first that matches wins, so "return my order" is about returns.
_TOPICS = {
    "handoff": _words(
        r"human|agent|representative|operator|real person|(talk|speak) (to|with) (a )?"
        r"(person|someone|somebody)|mensch\w*|mitarbeite\w+|berater\w*|jemandem"
    ),
    "cancel": _words(r"cancel|never ?mind|forget it|abbrechen|vergiss es"),
    "reference": _words(r"reference|vorgangsnummer"),
    "thanks": _words(r"thank(s| you)( \w+ much)? for|danke? f(ü|ue)r"),
    "faq_returns": _words(
        r"returns?|refunds?|send \w+( \w+)? back|rück(gabe|send)\w*|retoure\w*|"
        r"zurück(geben|schicken|senden)"
    ),
    "faq_hours": _words(r"you open|opening|your hours|(ö|oe)ffnungszeit\w*|geöffnet|erreichbar"),
    "address_change": _words(
        r"\w*ad+res+\w*|mov(e|ed|ing)|relocat\w+|new (place|flat|apartment|home|house)|"
        r"\w*anschrift|umge?zog\w*|umzug\w*|umzieh\w+|ziehen?( \w+){0,3} um|neue wohnung"
    ),
    "order_status": _words(
        r"orders?|parcel|package|delivery|shipment|track\w*|bestell\w+|paket\w*|lieferung|sendung"
    ),
}
_SMALL_TALK = {
    "thanks": _words(r"thanks?|thx|bye|goodbye|danke?|tsch(ü|ue)ss?|wiedersehen"),
    "greeting": _words(r"hi|hello|hey|good (morning|evening)|help|hallo|guten \w+|moin|hilfe"),
}
_ANSWERS = {
    "affirm": _words(
        r"y|yes|yeah|yep|yup|sure|ok|okay|correct|right|exactly|perfect|confirm\w*|go ahead|do it|"
        r"(looks|sounds) good|no problem|please do(?! not)|ja+|jo|jep|genau|richtig|korrekt|klar|"
        r"gerne?|bestätig\w+|(stimmt|passt)(?! (so |leider )?nicht)"
    ),
    "deny": _words(r"n|no|nope|not|\w+n['’]t|wrong|incorrect|nein|nee?|nö|nicht|falsch"),
}
_LANGUAGES = {
    "en": _words(
        r"i|my|the|is|to|you|your|have|want|where|what|when|how|can|please|yes|no|hello|thanks?|"
        r"address|order|moved|change"
    ),
    "de": _words(
        r"ich|meine?|die|das|ist|sie|ihr|bin|habe?|möchte|wo|wann|wie|kann|bitte|ja|nein|hallo|"
        r"guten|moin|danke?|adresse|bestellung|umgezogen|umzug|ändern|mit|mitarbeiter|hilfe|"
        r"wir|unsere?|und|nicht|neue|ziehen?|mir|mich"
    ),
}

_WORD = r"[^\W\d_](?:[^\W\d_]|-){0,40}"
_HOUSE = r"[0-9]{1,4}[a-z]?"
_ZIP = r"(?<![\w-])[0-9]{5}"
_KIND = r"(?:stra(?:ß|ss?)e|str\.?|weg|platz|allee|gasse|ring|damm|ufer)"
_FILLER = r"(?:and|und|please|bitte|thanks?|danke|is|ist|in|the|not|nicht|now|jetzt|instead)\b"
_CITY = rf"(?!{_FILLER})(?P<value>(?:bad )?{_WORD}(?: am main)?)"
# For each slot, the most certain form comes first.
_SLOTS = {
    "customer": [_words(rf"(?P<value>{CUSTOMER})")],
    "order_id": [_words(r"(?<!C-)(?P<value>[0-9]{4,10})")],
    "street": [
        _words(rf"(?P<value>{_WORD} ?{_KIND} ?{_HOUSE})"),
        _words(rf"(?P<value>{_HOUSE}(?: {_WORD}){{1,2}} (?:street|st|road|rd|avenue|ave|lane))"),
        _words(rf"(?P<value>{_HOUSE} {_WORD}{_KIND})"),
        _words(rf"(?P<value>(?:(?:am|im|(?:an|auf|unter) de[mnr]) )?{_WORD} {_HOUSE}),? {_ZIP}"),
    ],
    "zip": [_words(rf"(?P<value>{_ZIP})")],
    "city": [
        _words(rf"(?:city|town|stadt|ort)(?: is| ist|:) {_CITY}"),
        _words(rf"{_ZIP},? (?:in )?{_CITY}"),
        _words(rf"(?:{_HOUSE}|{_ZIP}),? in {_CITY}"),
        _words(rf"(?:{_HOUSE}|\w{{1,40}}{_KIND}), {_CITY},? {_ZIP}"),
    ],
}
_OLD_ADDRESS = _words(rf"(?:from|von) [^0-9]{{1,60}}{_HOUSE},? {_ZIP}.{{0,60}}? (?:to|nach|in die)")
_BARE_CITY = re.compile(rf"(?:(?:it['’]?s|it is|in) )*{_CITY}\W*", re.IGNORECASE)


@dataclass(slots=True)
class Meaning:
    topic: str | None
    small_talk: str | None
    answer: str | None  # "affirm" or "deny"
    language: str | None  # None when the message does not tell
    slots: dict[str, str]
    bare_city: str | None  # the city, if that was the question


def understand(message: str) -> Meaning:
    text = " ".join(unicodedata.normalize("NFC", message).split())
    # A button's payload is the name of what it stands for.
    if (payload := text.removeprefix("/")) != text:
        topic = payload if payload in _TOPICS else None
        return Meaning(topic, None, payload if payload in _ANSWERS else None, None, {}, None)
    bare_city = _BARE_CITY.fullmatch(text)
    return Meaning(
        topic=_first_matching(_TOPICS, text),
        small_talk=_first_matching(_SMALL_TALK, text),
        answer=_answer(text),
        language=_language(text),
        slots=_slots(_OLD_ADDRESS.sub("", text)),
        bare_city=_capitalized(bare_city["value"]) if bare_city else None,
    )


def _first_matching(patterns: dict[str, re.Pattern[str]], text: str) -> str | None:
    return next((name for name, pattern in patterns.items() if pattern.search(text)), None)


def _answer(text: str) -> str | None:
    """The one said first counts: "not right" is a no, "yes, why not" a yes."""
    said = {name: at.start() for name, words in _ANSWERS.items() if (at := words.search(text))}
    return min(said, key=said.__getitem__, default=None)


def _language(text: str) -> str | None:
    english, german = (len(_LANGUAGES[name].findall(text)) for name in ("en", "de"))
    if english == german:
        return None
    return "en" if english > german else "de"


def _slots(text: str) -> dict[str, str]:
    slots = {}
    for name, forms in _SLOTS.items():
        if found := next(filter(None, (form.search(text) for form in forms)), None):
            slots[name] = _capitalized(found["value"])
    return slots


def _capitalized(text: str) -> str:
    return " ".join(map(str.capitalize, text.split())) if text.islower() else text
