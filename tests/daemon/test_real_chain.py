"""The main job against a real Rasa and a real Prometheus."""

import pytest

from tests.support.daemons import Served
from tests.support.processes import free_port
from tests.support.projects import write_project

PICKUP = """
schedule: 1s
cases:
  - name: pickup
    turns:
      - user: send a parcel
        conditions: [{intent: send_parcel}, {flow: pickup_form}]
      - user: from Dresden
        conditions: [{data: {city: Dresden}}]
      - user: 3 parcels
        conditions: [{tool: utter_booked}, {contains: 3 from Dresden}]
"""


@pytest.mark.timeout(400)
def test_a_broken_rasa_model_lowers_the_ratio_pages_once_and_resolves(
    rasa, prometheus, switched, tmp_path
):
    port = free_port()
    config = f"""
        bots:
          parcels: {{type: rasa, url: '{rasa.url}', token: {rasa.token}, timeout: 2m}}
        alerts: [{{type: webhook, url: '{switched.url}/hook'}}]
        regression: {{confirm_for: 2s}}
        listen: {port}
    """
    with Served(write_project(tmp_path, config, parcels=PICKUP), port).ready() as daemon:
        prometheus.start([f"127.0.0.1:{port}"])

        def ratio_reads(value):
            daemon.wait_until(lambda: prometheus.values("botcanary_suite_pass_ratio") == [value])

        ratio_reads(1)
        daemon.wait_until(lambda: daemon.values("suite_runs_total")[0] >= 8)
        rasa.load("broken")
        ratio_reads(0)
        daemon.wait_until(lambda: switched.alerts)
        rasa.load("good")
        ratio_reads(1)
        daemon.wait_until(lambda: len(switched.alerts) == 2)
        assert rasa.token not in daemon.output + daemon.get("/metrics").text
    firing, resolved = switched.alerts
    assert (firing["status"], resolved["status"]) == ("firing", "resolved")
    assert (firing["kind"], "Rasa sent no message" in firing["summary"]) == ("outage", True)
    assert firing["id"] == resolved["id"]
    assert firing["cases"] == [{"suite": "parcels", "case": "pickup"}]
    assert firing["details"][0]["evidence"]["turn"] == 2
