import httpx

from monitor.authoring.suite_file import append_cases
from tests.support.projects import play_project, write_project

E2E = """
test_cases:
  - test_case: written
    steps:
      - user: send a parcel
      - user: from Dresden
        assertions:
          - slot_was_set: [{name: city, value: Dresden}]
          - slot_was_not_set: [{name: parcels}]
          - bot_uttered: {utter_name: utter_ask_parcels}
"""


def test_a_real_tracker_gives_the_state_after_each_turn(rasa, conditions):
    with httpx.Client(base_url=rasa.url, params={"token": rasa.token}, trust_env=False) as http:
        for text in "send a parcel", "from Dresden", "3 parcels":
            message = {"sender": "saved", "message": text}
            http.post("/webhooks/rest/webhook", json=message, timeout=60)
        tracker = http.get("/conversations/saved/tracker", timeout=60).content

    _, second, third = conditions(tracker)

    assert second == [
        {"flow": "pickup_form"},
        {"intent": "inform"},
        {"data": {"city": "Dresden", "requested_slot": "parcels"}},
        {"tool": "pickup_form"},
    ]
    assert {"tool": "utter_booked"} in third
    assert {"flow": "pickup_form"} not in third


async def test_an_imported_test_passes_on_the_good_model_and_fails_on_the_broken_one(
    rasa, read, tmp_path
):
    bot = f"{{type: rasa, url: '{rasa.url}', token: {rasa.token}}}"
    config = write_project(tmp_path, f"bots: {{parcels: {bot}}}")
    append_cases(tmp_path / "suites/a.yaml", read(E2E))

    (good,) = await play_project(config)
    rasa.load("broken")
    (broken,) = await play_project(config)

    assert [verdict.held for verdict in good.turns[1].verdicts] == [True] * 3
    # Its form turns the unknown city down, and its fallback has nothing to say.
    assert broken.detail.startswith("turn 2: Rasa sent no message")
