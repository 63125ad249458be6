import pytest


@pytest.mark.parametrize(
    "form",
    [
        "{}: {}",
        "{}:{}",
        "  {} : {}",
        "**{}:** {}",
        "- **{}**: {}",
        "[10:01] {}: {}",
        "2027-01-02 10:01:07 - {}: {}",
        "1/2/27, 10:01\u202fPM - {}: {}",
        "3. {} (10:01): {}",
        "{}：{}",
        "{}:\n    {}\n",
        "\x1b[32m{}:\x1b[0m\xa0{}",
    ],
)
def test_labels_are_read_as_people_write_them(said, form):
    lines = [("USER", "at 12:30"), ("bot", "Fine"), ("User", "Note: yes")]
    text = "\n".join(form.format(*line) for line in lines)
    assert said(text.encode()) == [["at 12:30", "Note: yes"]]


def test_a_message_goes_on_until_the_next_label(said):
    assert said("User: Hauptstraße 5\n  01067 Dresden\n\nBot: ok") == [
        ["Hauptstraße 5\n01067 Dresden"]
    ]


def test_a_rule_starts_a_new_case(said):
    assert said("Title\n=====\nUser: a\nBot: b\n---\nUser: c\n") == [["a"], ["c"]]


def test_what_is_left_out_or_doubtful_is_listed(listed):
    text = "Monday\nBot: Welcome\nUser: a\nBot: b\nAnna: c\nCustomer: C-1\nUser: d\n\nThe end"
    assert listed(text) == {
        1: "not imported (it has no speaker): Monday",
        2: "not imported (no user message comes before it): bot: Welcome",
        5: "please check: `Anna: c` was read as part of the bot's message",
        6: "please check: `customer:` was read as the user speaking",
        9: "please check: `The end` was read as part of the user's message",
    }


def test_other_speakers_have_to_be_named(said, refusal):
    text = "Anna Lee: hello\nMax: hi"
    assert "log:1: no line starts with `User:`, and who is `Anna Lee`?" in refusal(text)
    assert said(text, users=["anna lee"], bots=["Max"]) == [["hello"]]


def test_a_list_in_a_reply_is_no_csv_header(said):
    assert said("Bot: I need your name, question, date\nUser: a") == [["a"]]
