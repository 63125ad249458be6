"""Rasa's end-to-end tests. What they assert about events is looked for in the tracker's events."""

import re
from collections.abc import Iterator
from typing import Any

from monitor.authoring.draft import Draft, DraftTurn, Note, Written, literal
from monitor.authoring.importers.recording import BEFORE_FIRST_TURN
from monitor.authoring.importers.source import Source
from monitor.authoring.yaml_text import condition_text
from monitor.config.document import Document
from monitor.config.model import Location
from monitor.config.problems import ConfigError
from monitor.config.values import Plain
from monitor.records.text import as_json_text

TRACKER = "$.tracker"

_TEST_CASES = re.compile(r"""^ {0,8}["']?(test_cases|fixtures|stub_custom_actions)["']? *:""", re.M)
_STUBS = "stub_custom_actions"
_WHY_NOT = {
    _STUBS: "the real actions will run, so the cases have `side_effects`",
    "fixtures": "slots cannot be preset; use `setup`, or more turns",
    "metadata": "set `metadata` on the bot in monitor.yaml",
    "generative_response_is_grounded": "write a `grounded` condition with your sources",
}
_NO_COUNTERPART = "there is no such condition"


class _UnsupportedError(Exception):
    pass


def is_rasa_e2e(source: Source) -> bool:
    return bool(_TEST_CASES.search(source.text))


def read_rasa_e2e(source: Source) -> list[Draft]:
    document = Document(source.path, source.text.encode(errors="replace"))
    if document.problems or document.value is None:
        raise ConfigError(document.problems)
    whole = Draft(source.name)
    for key, value in document.value.items():
        if key != "test_cases":
            whole.notes.append(_skipped(document, (key,), {key: value}))
    cases = _listed(document, ("test_cases",), document.value.get("test_cases"))
    drafts = [_draft(document, where, case, source.name) for where, case in cases]
    if document.problems:
        raise ConfigError(document.problems)
    for draft in drafts:
        draft.side_effects = bool(document.value.get(_STUBS))
    return [whole, *drafts]


def _listed(document: Document, where: Location, items: Any) -> list[tuple[Location, Written]]:
    if items and not (isinstance(items, list) and all(isinstance(i, dict) for i in items)):
        document.report(where, f"`{where[-1]}` needs a list of keys with values")
        return []
    return [((*where, n), item) for n, item in enumerate(items or ())]


def _skipped(document: Document, where: Location, written: Written, why: str = "") -> Note:
    why = why or _WHY_NOT.get(next(iter(written)), _NO_COUNTERPART)
    return Note(condition_text(written), why, document.line(where))


def _draft(document: Document, where: Location, case: Written, fallback: str) -> Draft:
    draft = Draft(str(case.get("test_case") or fallback))
    for key in [key for key in case if key not in ("test_case", "steps")]:
        draft.notes.append(_skipped(document, (*where, key), {key: case[key]}))
    if not case.get("steps"):
        document.report(where, "this test case has no `steps`")
    for at, step in _listed(document, (*where, "steps"), case.get("steps")):
        if "user" in step:
            if not isinstance(step["user"], str) or not step["user"].strip():
                document.report(at, "`user` needs a text; put it in quotes")
                continue
            draft.turns.append(DraftTurn(literal(step["user"].strip()), line=document.line(at)))
        own = {key: value for key, value in step.items() if key not in ("user", "assertions")}
        for place, each in [
            (at, own),
            *_listed(document, (*at, "assertions"), step.get("assertions")),
        ]:
            for key, value in each.items():
                _add(draft, document, (*place, key), key, value)
    return draft


def _add(draft: Draft, document: Document, where: Location, key: str, value: Any) -> None:
    if not draft.turns:
        draft.notes.append(_skipped(document, where, {key: value}, BEFORE_FIRST_TURN))
        return
    try:
        draft.turns[-1].items += list(_conditions(key, value))
    except _UnsupportedError:
        draft.turns[-1].items.append(_skipped(document, where, {key: value}))


def _conditions(key: str, value: Any) -> Iterator[Written]:
    match key, value:
        case "bot", str():
            yield {"contains": literal(value)}
        case "utter", str():
            yield from _uttered({"utter_name": value})
        case "bot_uttered", dict() if value:
            yield from _uttered(value)
        case "bot_did_not_utter", dict() if value:
            yield from ({"not": each} for each in _uttered(value))
        case "action_executed", str():
            yield {"tool": literal(value)}
        case "flow_started", {"operator": "any", "flow_ids": list(ids)}:
            yield _flow_event(key, {"one_of": _literals(ids)})
        case "flow_started", {"flow_ids": list(ids)}:
            yield from (_flow_event(key, _literals(id)) for id in ids)
        case "flow_started" | "flow_completed" | "flow_cancelled", str(id) | {"flow_id": str(id)}:
            yield _flow_event(key, literal(id))
            if isinstance(value, dict) and "flow_step_id" in value:
                yield _flow_event(key, _literals(value["flow_step_id"]), "step_id")
        case "slot_was_set" | "slot_was_not_set", _:
            yield from (_slot(key, name, matcher) for name, matcher in _slots(value))
        case "generative_response_is_relevant", _:
            yield {"judge": "The reply is relevant to the user's last message."}
        case _:
            raise _UnsupportedError


def _uttered(wanted: Written) -> Iterator[Written]:
    for key, value in wanted.items():
        match key, value:
            case "utter_name", str():
                yield {"response": {f"{TRACKER}.events[*].metadata.utter_action": literal(value)}}
            case "text_matches", str():
                yield {"matches": literal(value)}
            case "buttons", list() if all(isinstance(button, dict) for button in value):
                yield {"button": [_literals(name) for button in value for name in button.values()]}
            case _:
                raise _UnsupportedError


def _flow_event(event: str, matcher: Any, field: str = "flow_id") -> Written:
    return {"response": {f'{TRACKER}.events[?@.event=="{event}"].{field}': matcher}}


def _slots(value: Any) -> Iterator[tuple[str, Any]]:
    """Each slot's name and matcher: None for null."""
    for slot in value if isinstance(value, list) else [value]:
        if isinstance(slot, str):
            yield slot, {"present": True}
        elif not isinstance(slot, dict):
            raise _UnsupportedError
        elif isinstance(slot.get("name"), str) and slot.keys() <= {"name", "value"}:
            yield slot["name"], _matcher(slot["value"]) if "value" in slot else {"present": True}
        else:
            yield from ((name, _matcher(item)) for name, item in slot.items())


def _matcher(value: Any) -> Any:
    if isinstance(value, Plain) and value.lower() in ("", "~", "null"):
        return None
    return {"equals": _literals(value)} if isinstance(value, dict) else _literals(value)


def _slot(key: str, name: str, matcher: Any) -> Written:
    if key == "slot_was_set":
        # `data` keeps what a flow collected in its last turn, so a reset shows only in the tracker.
        reset = {"response": {f"{TRACKER}.slots[{as_json_text(name)}]": None}}
        return reset if matcher is None else {"data": {name: matcher}}
    is_set = "" if matcher is None else " && @.value!=null"
    events = f'{TRACKER}.events[?@.event=="slot" && @.name=={as_json_text(name)}{is_set}]'
    return {"not": {"response": {f"{events}.value": matcher}}}


def _literals(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _literals(item) for key, item in value.items()}
    return list(map(_literals, value)) if isinstance(value, list) else literal(value)
