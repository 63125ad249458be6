import pytest


@pytest.mark.parametrize(
    "text",
    [
        'role,text\nuser,"a, ""b"""\nbot,c\nuser,007',
        'sep=;\nSpeaker ; Message\n;\nUSER; "a, ""b"""\nBot;c\n\nCustomer;007;\n',
        'Export of Monday\t\nText\tRole\n"a, ""b"""\tuser\nText\tRole\n007\tuser',
        'User Message,Bot Response\n"a, ""b""",c\n"=""007""",d',
        'user,message\nuser,"a, ""b"""\nbot,c\nuser,007',
        'user,message,response\nu17,"a, ""b""",c\nu17,007,d',
    ],
)
def test_layouts_give_the_same_case(said, text):
    assert said(text) == [['a, "b"', "007"]]


def test_rows_are_grouped_by_conversation(read):
    drafts = read("session_id,user,bot\nx,a,-\ny,b,-\n,c,-\nx,d,-")
    assert {draft.name: [turn.user for turn in draft.turns] for draft in drafts} == {
        "log-x": ["a", "d"],
        "log-y": ["b", "c"],
    }


@pytest.mark.parametrize(
    ("column", "late", "early"),
    [
        ("timestamp", "2027-01-02T10:00:09Z", "2027-01-02T10:00:01Z"),
        ("timestamp", "1798884009", "1798884001"),
        ("timestamp", "1/2/2027 1:00 PM", "1/2/2027 12:59 PM"),
        ("timestamp", "02.01.2027 10:00", "02.01.2027 9:59"),
        ("turn", "10", "9"),
    ],
)
def test_newest_first_is_turned_round(read, column, late, early):
    (draft,) = read(f"{column},role,text\n{late},user,c\n{early},bot,b\n{early},user,a\nTotal,,")
    assert [turn.user for turn in draft.turns] == ["a", "c"]
    assert str(draft.turns[0].items[0]) == "bot: b"


def test_ambiguous_dates_leave_the_order_alone(said):
    text = "time,user\n02/01/2027 23:59,a\n01/02/2027 00:01,b"
    assert said(text) == [["a", "b"]]


def test_state_columns_become_conditions(conditions):
    assert conditions("user,bot,intent,flow\na,b,greet,start") == [
        [{"flow": "start"}, {"intent": "greet"}]
    ]


def test_what_is_left_out_or_doubtful_is_listed(listed):
    assert listed("Monday\nuser,bot,rating\na,b,5\n,,4\nTotal,,9") == {
        1: "not imported (it stands above the header): Monday",
        2: "not imported (a case has no place for these columns): rating",
        4: "not imported (it has no message of the user's or the bot's): 4",
        5: "please check: `Total` has no reply; is it a message?",
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("role,text\nuser,Main St 5, Dresden", "a.csv:2: this row has more cells than the header"),
        ('role,text\nuser,"a\nb"\nuser,"c\nbot,d', "a.csv:4: not valid CSV"),
        ("role,text\nAnna,hi", "a.csv:2: who is `Anna`?"),
        ("user,hello\nbot,hi", "a.csv:1: no header names the columns"),
        ("role,text\n", "a.csv: there is no conversation in it"),
    ],
)
def test_what_is_ambiguous_is_refused(refusal, text, message):
    assert refusal(text, "a.csv").startswith(message)
