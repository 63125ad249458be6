"""Proposes an `http` bot's entry from a request that was copied with its real values."""

import re
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import parse_qsl

from monitor.authoring.draft import AuthoringError
from monitor.authoring.starters.credentials import Credentials, as_written
from monitor.authoring.starters.curl import Curl
from monitor.authoring.starters.entries import FIRST_MESSAGE, Entry, checked_url
from monitor.authoring.starters.paths import Place, field_name, folded, last_key, leaves
from monitor.authoring.yaml_text import inline
from monitor.net.response import parse_json
from monitor.records.outcomes import PlayError

_MESSAGE_KEYS = (
    *("message", "chatinput", "usermessage", "userinput", "query", "question", "utterance"),
    *("text", "input", "prompt", "content", "msg", "q", "payload"),
)
_SESSION_KEY = re.compile(r"x?(session|conversation|thread|chat|context)(id|uuid)|session|sender")
_SESSION_IN_PATH = re.compile(r"(/(?:session|conversation|thread|chat)s?/)([\w-]*\d[\w-]{5,})\b")
_MESSAGE_ID_KEY = re.compile(r"x?(message|request|run|turn)id|idempotencykey")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_BROWSER_HEADERS = re.compile(
    r"sec-.*|accept(-encoding)?|user-agent|content-length|host|connection|priority|te|dnt|pragma"
    r"|cache-control|referer|authority|trace(parent|state)|sentry-trace|baggage|if-.*"
)
_USUAL_TYPES = re.compile(r"application/(json|x-www-form-urlencoded)")
_TLS_FILES = {"--cacert": "ca_file", "--cert": "cert_file", "--key": "key_file"}
_WIDTH = 80


@dataclass
class Proposal:
    settings: dict[str, Any]
    message: str = FIRST_MESSAGE
    credentials: Credentials = field(default_factory=Credentials)
    notes: list[str] = field(default_factory=list)
    is_guess: bool = False  # no real request showed what the bot's fields are called

    def entry(self) -> Entry:
        lines = []
        for key, value in self.settings.items():
            line = f"{key}: {inline(value)}"
            if isinstance(value, dict) and (key == "reply" or len(line) > _WIDTH):
                lines += [f"{key}:", *(f"  {inline(k)}: {inline(v)}" for k, v in value.items())]
            else:
                lines.append(line)
        return Entry("\n".join([*lines, ""]), self.message, self.credentials.origins, self.notes)


def from_url(url: str) -> Proposal:
    body = '{"session_id": "a", "message": "%s"}' % FIRST_MESSAGE  # noqa: UP031
    return replace(from_curl(Curl(data=[body], options={"--url": checked_url(url)})), is_guess=True)


def from_curl(curl: Curl, typed: str | None = None) -> Proposal:
    """`typed` is the message in the request, for when it cannot be told from the other texts."""
    url = curl.options["--url"].partition("#")[0]
    url, _, query = checked_url(url if "://" in url else f"http://{url}").partition("?")
    data = "&".join(curl.data)
    if "--get" in curl.options:
        query, data = f"{query}&{data}", ""
    parts = {"query": dict(parse_qsl(query, keep_blank_values=True)), **_body(data)}
    parts = {key: part for key, part in parts.items() if part}
    proposal = Proposal({"type": "http"})
    place, proposal.message = _message(parts, typed)
    rewriter = _Rewriter(proposal, place)

    rewritten = rewriter.value((), parts)
    # Beside another session id, one in the path is rather the bot's.
    if (found := _SESSION_IN_PATH.search(url)) and (not rewriter.has_session or found[2] in data):
        url = url.replace(found[0], found[1] + rewriter.session(found[2]))
    proposal.settings["url"] = proposal.credentials.out_of_url(url)
    method = curl.options.get("--request", "").upper()
    if method and method != ("POST" if data else "GET"):
        proposal.settings["method"] = method
    proposal.settings |= _access(curl, rewriter) | rewritten | {"reply": {"text": "$.reply"}}
    if not rewriter.has_session:
        proposal.notes.append(
            "The request seems to name no conversation. Put {{ session_id }} in place of any value "
            "that does, or all cases will share it. A first message often has none; then copy "
            "the second."
        )
    return proposal


class _Rewriter:
    """Puts templates where the message, the session and the secrets were."""

    def __init__(self, proposal: Proposal, message: Place) -> None:
        self.proposal = proposal
        self.has_session = False
        self._message = message

    def session(self, value: str) -> str:
        self.has_session = True
        return "{{ session_uuid }}" if _UUID.fullmatch(value) else "{{ session_id }}"

    def value(self, place: Place, value: Any) -> Any:
        name = field_name(place)
        if place == self._message:
            return "{{ message }}"
        leads_to_message = place == self._message[: len(place)]
        if leads_to_message and _all_have(value, "role") and len(place) + 2 < len(self._message):
            self.proposal.notes.append(f"`{name}` sends the newest message, without the history.")
            newest = self._message[len(place)]
            return [self.value((*place, newest), value[newest])]
        if place == self._message[:-2] and _all_have(value, "role", "content"):
            self.has_session = True
            if any(each["role"] not in ("user", "assistant") for each in value):
                self.proposal.notes.append(f"`{name}` held a system prompt, which is left out.")
            return "{{ history }}"
        if isinstance(value, dict):
            return {key: self.value((*place, key), item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.value((*place, n), item) for n, item in enumerate(value)]
        if value in (None, "") and _SESSION_KEY.fullmatch(folded(name)):
            self.has_session = True
            kept = {"path": f"$.{re.sub(r'[^A-Za-z_]', '', name)}", "initial": value}
            self.proposal.settings["keep"] = {"conversation_id": kept}
            return "{{ conversation_id }}"
        if not isinstance(value, str):
            return value
        if name == "id" and place[:-1] == self._message[: len(place) - 1]:
            # Beside a list of messages it names the chat, as in Vercel's AI SDK.
            is_chat = self._message[len(place) - 1] == "messages"
            return self.session(value) if is_chat else "{{ message_uuid }}"
        origin = f"`{name}` in the request"
        return self.identifier(name, value) or self.proposal.credentials.out_of(name, value, origin)

    def identifier(self, name: str, value: str) -> str | None:
        if _SESSION_KEY.fullmatch(folded(name)):
            return self.session(value)
        return "{{ message_uuid }}" if _MESSAGE_ID_KEY.fullmatch(folded(name)) else None


def _body(data: str) -> dict[str, Any]:
    if not data.lstrip().startswith(("{", "[")):
        if data.startswith("--") or (data and "=" not in data):
            raise AuthoringError("the request's body is neither JSON nor a URL-encoded form")
        return {"form": dict(parse_qsl(data, keep_blank_values=True))}
    try:
        return {"body": parse_json(data)}
    except PlayError as error:
        raise AuthoringError(error.detail.replace("response", "request's body")) from None


def _message(parts: dict[str, Any], typed: str | None) -> tuple[Place, str]:
    texts = [(at, value) for at, value in leaves(parts) if isinstance(value, str) and value]
    if typed:
        found = [each for each in texts if each[1].strip() == typed.strip()]
    else:
        named = [each for each in texts if folded(last_key(each[0])) in _MESSAGE_KEYS]
        # Of equals the last, which in a history is the newest.
        found = sorted(named, key=lambda e: (e[0][0] != "query", -_rank(last_key(e[0]))))
    if not found:
        raise AuthoringError(
            "the request holds no such text"
            if typed
            else "which text in the request is the user's message? Name it with --message"
        )
    return found[-1]


def _rank(key: str) -> int:
    return _MESSAGE_KEYS.index(folded(key))


def _all_have(items: Any, *keys: str) -> bool:
    return isinstance(items, list) and all(
        isinstance(each, dict) and each.keys() >= set(keys) for each in items
    )


def _access(curl: Curl, rewriter: _Rewriter) -> dict[str, Any]:
    credentials, options = rewriter.proposal.credentials, curl.options
    cookie = next((value for name, value in curl.headers.items() if name.lower() == "cookie"), "")
    headers = {
        name: rewriter.identifier(name, value) or credentials.out_of_header(name, value)
        for name, value in curl.headers.items()
        if not (_BROWSER_HEADERS.fullmatch(name.lower()) or name.lower() == "cookie")
        and not (name.lower() == "content-type" and _USUAL_TYPES.match(value))
    }
    if cookie and rewriter.has_session:
        headers["Cookie"] = credentials.hide("cookie", cookie, "the Cookie header")
    elif cookie:
        rewriter.proposal.notes.append(
            "The cookies are left out, as they may hold the conversation. If they are a login, "
            "add them under `headers`."
        )
    access: dict[str, Any] = {"headers": headers}
    if "--user" in options:
        user, _, password = options["--user"].partition(":")
        hidden = credentials.hide("password", password, "the password after --user")
        access["basic_auth"] = {"username": as_written(user), "password": hidden}
    if proxy := options.get("--proxy"):
        proxy = checked_url(proxy if "://" in proxy else f"http://{proxy}")
        access["proxy"] = credentials.out_of_url(proxy)
    tls: dict[str, Any] = {
        key: options[flag] for flag, key in _TLS_FILES.items() if flag in options
    }
    access["tls"] = tls | ({"verify": False} if "--insecure" in options else {})
    return {key: value for key, value in access.items() if value}
