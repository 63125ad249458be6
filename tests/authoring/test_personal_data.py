import pytest

from monitor.authoring.personal_data import personal_data


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("jo.b+x@mail.example.org", "e-mail address"),
        ("4111111111111111", "card number"),
        ("1234 5678 9012 3456", "card number"),
        ("3782 822463 10005", "card number"),
        ("+49 351 1234567", "phone number"),
        ("0351/123 45 67", "phone number"),
        ("(415) 555-0132", "phone number"),
    ],
)
def test_it_is_found_once_with_its_line(text, kind):
    assert list(personal_data(f'a\n- user: "mine is\\n{text}."')) == [(1, kind, text)]


@pytest.mark.parametrize(
    "text",
    ["01067 Dresden", "AC-123456", "02.01.2027 10:30", "2027-01-02", "4111111111111112", "r@nd0m"],
)
def test_other_numbers_and_words_are_not(text):
    assert list(personal_data(text)) == []
