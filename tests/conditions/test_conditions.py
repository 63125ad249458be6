import pytest

from monitor.records.outcomes import PlayError, Reason
from monitor.records.plays import Button, Reply, ToolCall
from tests.support.written import refusal_of, verdict_of

REPLY = Reply(
    "Your NEW\u00a0address:\n Hauptstraße 5, Ko\u0308ln (AC-123456)",
    buttons=[Button("Yes", "/affirm"), Button("No")],
    flow="address_change",
    data={"zip": "01067", "address": {"floor": 2}},
    tool_calls=[
        ToolCall("lookup", {"id": 1}, {"found": True}),
        ToolCall("lookup", {"id": 1}),
        ToolCall("update_address", {"zip": "01067"}),
    ],
    raw={"messages": [{"kind": "text"}, {"kind": "card"}]},
    latency=0.5,
)
UNDECIDED = "{contains: '{{ unset }}'}"


@pytest.mark.parametrize(
    ("holding", "failing"),
    [
        ("contains: new address", "contains: old address"),
        ("contains: [HAUPTSTRASSE, köln]", "contains: [köln, ulm]"),
        ("contains: {text: NEW, ignore_case: no}", "contains: {text: new, ignore_case: no}"),
        ("contains_any: [ulm, köln]", "contains_any: [ulm, bonn]"),
        ("equals: 'your new address: hauptstraße 5, köln (ac-123456)'", "equals: your new"),
        (r"matches: 'Köln \(AC-\d{6}'", r"matches: 'ac-\d'"),
        ("button: [yes, /affirm]", "button: Ye"),
        ("flow: address_change", "flow: null"),
        ("flow: {one_of: [a, address_change]}", "flow: address"),
        ("intent: null", "intent: greet"),
        ("handoff: false", "handoff: true"),
        ("data: {zip: 01067, address.floor: 2}", "data: {zip: 1067}"),
        ("response: {'$.messages[*].kind': card}", "response: {$.gone: null}"),
        (
            "tool: {name: update_address, args: {zip: 01067}}",
            "tool: {name: lookup, args: {zip: 01067}}",
        ),
        ("tool: {name: lookup, times: 2}", "tool: {name: lookup, times: 1}"),
        ("tool: {name: refund, times: 0}", "tool: refund"),
        (
            "tool: {name: lookup, result: {found: true}}",
            "tool: {name: lookup, result: {found: false}}",
        ),
        ("tools_in_order: [lookup, update_address]", "tools_in_order: [update_address, lookup]"),
        ("tools_in_order: [lookup, lookup]", "tools_in_order: [lookup, lookup, lookup]"),
        ("max_latency: 500ms", "max_latency: 499ms"),
        ("any_of: [{flow: a}, {contains: new}]", "any_of: [{flow: a}, {contains: old}]"),
        ("all_of: [{handoff: no}, {contains: new}]", "all_of: [{handoff: no}, {contains: old}]"),
        ("not: {tool: refund}", "not: {tool: lookup}"),
    ],
)
async def test_a_condition_holds_and_its_near_miss_fails(holding, failing):
    assert (await verdict_of(holding, REPLY)).held is True
    assert (await verdict_of(failing, REPLY)).held is False


async def test_a_failure_shows_what_was_expected_and_what_was_observed():
    verdict = await verdict_of("data: {zip: '{{ zip }}', city: Ulm}", REPLY, zip="89073")
    assert verdict.expected == 'data: {zip: "89073", city: Ulm}'
    assert verdict.observed == 'zip = "01067", city is absent'


async def test_arguments_do_not_match_when_nothing_was_called():
    verdict = await verdict_of("tool: {name: update_address, args: {zip: 01067}}", "Done")
    assert (verdict.held, verdict.observed) == (False, "no tool calls")


@pytest.mark.parametrize(
    "source",
    [f"not: {UNDECIDED}", f"any_of: [{UNDECIDED}, {{flow: a}}]", "contains: '{{ empty }}'"],
)
async def test_what_is_undecided_stays_so(source):
    verdict = await verdict_of(source, REPLY, empty=" ")
    assert (verdict.held, verdict.reason) == (None, Reason.TEMPLATE)


@pytest.mark.parametrize(
    ("source", "held"),
    [
        (f"any_of: [{UNDECIDED}, {{contains: new}}]", True),
        (f"all_of: [{UNDECIDED}, {{contains: old}}]", False),
    ],
)
async def test_one_member_can_settle_a_group(source, held):
    assert (await verdict_of(source, REPLY)).held is held


async def test_a_renamed_field_is_an_error_for_the_conditions_that_need_it():
    reply = Reply("hello", unreadable={"tool_calls": "`$.tool_calls` is absent"})
    assert (await verdict_of("contains: hello", reply)).held
    with pytest.raises(PlayError) as raised:
        await verdict_of("not: {tool: refund}", reply)
    assert raised.value.reason is Reason.REPLY_SHAPE


@pytest.mark.parametrize(
    ("text", "held"),
    [
        ('{"mail": "a@example.com", "note": null}', True),
        ('{"mail": "nobody"}', False),
        ('{"mail": "a@example.com", "note": 1}', False),
        ("{}", False),
        ("Sorry!", False),
    ],
)
async def test_json_schema(text, held):
    source = """
        json_schema:
          required: [mail]
          properties: {mail: {format: email}, note: {type: [string, null]}}
    """
    assert (await verdict_of(source, text)).held is held


@pytest.mark.parametrize("reference", ["#", "#/$defs/gone", "urn:example:other"])
async def test_a_schema_that_cannot_be_followed_is_undecided(reference):
    assert (await verdict_of(f"json_schema: {{$ref: '{reference}'}}", "{}")).held is None


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("contians: a", "did you mean `contains`"),
        ("contains: ''", "every reply contains that"),
        ("contains: []", "`contains` is empty"),
        ("matches: ''", "matches everything"),
        ("matches: '(a{100000}){100000}'", "multiply past the limit"),
        ("handoff: maybe", "`handoff` needs true or false"),
        ("max_latency: 2000", "not a duration"),
        ("data: {}", "`data` needs names with values"),
        ("response: {status: ok}", "did you mean `$.status`"),
        ("any_of: {contains: a}", "`any_of` needs a list"),
        ("tool: {name: a, arg: {b: 1}}", "did you mean `args`"),
        ("{contains: a, flow: b}", "put `- ` before each condition"),
        ("{contains: a, ignore_case: no}", "an option goes inside"),
        ("not: [{contains: a}]", "`not` needs one condition"),
        ("json_schema: {type: text}", "not a JSON Schema"),
        # Each of these would hold for a reply that its author meant to forbid.
        ("not: {tool: [refund, cancel]}", "{one_of: [a, b]}"),
        ("not: {flow: {starts_with: a}}", "unknown matcher `starts_with`"),
        ("not: {contains: [Traceback, Exception]}", "use `contains_any`"),
        ("json_schema: {items: {requried: [a]}}", "did you mean `required`"),
    ],
)
def test_a_faulty_condition_is_refused(source, cause):
    assert cause in refusal_of(source)
