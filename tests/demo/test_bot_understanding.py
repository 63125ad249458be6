import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.demo.bot_understanding import understand


@pytest.mark.parametrize(
    ("message", "topic", "language"),
    [
        ("I have moved", "address_change", "en"),
        ("hi, i need to update my adress", "address_change", "en"),
        ("We're relocating next month, what do I do?", "address_change", "en"),
        ("bin umgezogn, schnell bitte", "address_change", "de"),
        ("Wir ziehen nächste Woche um", "address_change", "de"),
        ("Meine Lieferadresse stimmt nicht mehr", "address_change", "de"),
        ("Where is my package?", "order_status", "en"),
        ("Is my order still open?", "order_status", "en"),
        ("Wo bleibt meine Bestellung?", "order_status", "de"),
        ("How long do I have to return my order?", "faq_returns", "en"),
        ("Kann ich das zurückschicken?", "faq_returns", "de"),
        ("Wann haben Sie geo\u0308ffnet?", "faq_hours", "de"),
        ("Let me speak to someone about my order", "handoff", "en"),
        ("Ich will mit einem Menschen reden", "handoff", "de"),
        ("Thank you very much for changing my address", "thanks", "en"),
        ("/order_status", "order_status", None),
        ("/nonsense", None, None),
        ("Hauptstraße 5, 01067 Dresden", None, None),
    ],
)
def test_finds_topic_and_language_in_free_wording(message, topic, language):
    meaning = understand(message)
    assert (meaning.topic, meaning.language) == (topic, language)


@pytest.mark.parametrize(
    ("message", "street", "zip_code", "city"),
    [
        ("Hauptstraße 5, 01067 Dresden", "Hauptstraße 5", "01067", "Dresden"),
        ("My new address is Hauptstraße 5, 01067 Dresden.", "Hauptstraße 5", "01067", "Dresden"),
        ("hauptstrase 5 01067 dresden bitte", "Hauptstrase 5", "01067", "Dresden"),
        ("Hauptstr. 5\n01067 Dresden", "Hauptstr. 5", "01067", "Dresden"),
        ("Hauptstraße 5 in Dresden, zip 01067", "Hauptstraße 5", "01067", "Dresden"),
        ("Hauptstraße 5, Dresden, 01067", "Hauptstraße 5", "01067", "Dresden"),
        (
            "jetzt Berliner Straße 12a, 61348 Bad Homburg",
            "Berliner Straße 12a",
            "61348",
            "Bad Homburg",
        ),
        ("Am Markt 3, 60311 Frankfurt am Main", "Am Markt 3", "60311", "Frankfurt am Main"),
        ("I moved to Karl-Marx-Allee 90", "Karl-Marx-Allee 90", None, None),
        ("It is 12 Main Street, 10115 Berlin", "12 Main Street", "10115", "Berlin"),
        ("the zip is 01067 and the city is Dresden", None, "01067", "Dresden"),
        ("15 Hauptstraße, Dresden 01067", "15 Hauptstraße", "01067", "Dresden"),
        ("Hauptstraße 15 in Dresden", "Hauptstraße 15", None, "Dresden"),
        (
            "from Auweg 1, 04109 Leipzig to Ufaring 2, 01067 Dresden",
            "Ufaring 2",
            "01067",
            "Dresden",
        ),
        ("I moved 2 weeks ago", None, None, None),
    ],
)
def test_extracts_an_address(message, street, zip_code, city):
    slots = understand(message).slots
    assert [slots.get(part) for part in ("street", "zip", "city")] == [street, zip_code, city]


@pytest.mark.parametrize(
    ("message", "answer"),
    [
        ("yes", "affirm"),
        ("Yes, why not", "affirm"),
        ("That's correct, go ahead.", "affirm"),
        ("please do", "affirm"),
        ("please do not", "deny"),
        ("jaa passt", "affirm"),
        ("/affirm", "affirm"),
        ("That is not right", "deny"),
        ("that isn’t correct", "deny"),
        ("Das stimmt nicht", "deny"),
        ("Hmm", None),
    ],
)
def test_tells_yes_from_no(message, answer):
    assert understand(message).answer == answer


def test_a_customer_number_is_not_an_order_number():
    assert understand("I am c-1001, order #4711").slots == {
        "customer": "C-1001",
        "order_id": "4711",
    }


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.from_regex(r"[0-9]{5}", fullmatch=True), st.integers(1, 9999))
def test_any_postcode_and_house_number_come_through_as_typed(zip_code, house):
    slots = understand(f"Hauptstraße {house}, {zip_code} Dresden").slots
    assert (slots["street"], slots["zip"]) == (f"Hauptstraße {house}", zip_code)
