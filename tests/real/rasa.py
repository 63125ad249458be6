"""Rasa 3.6, with the parcel bot in rasa_bot/. Run this module to train its models in advance.

    hello            intent `greet`; the buttons "Send a parcel" and "Opening hours"
    send a parcel    intent `send_parcel`; form `pickup_form`; "Which city ..."
    from Dresden     slot `city`; "How many parcels ..."
    3 parcels        slot `parcels`; action `utter_booked`; "Pickup booked: 3 from Dresden."

The "broken" model was trained without the cities, so it has no answer to "from Dresden".
"""

import hashlib
import os
import tempfile
from pathlib import Path

import httpx
import pytest

from tests.real.programs import TOOLS, Server, find_program
from tests.support.processes import PATIENCE, run

BOT = Path(__file__).with_name("rasa_bot")
TRAINING_DATA = {"good": ["dialogue.yml", "cities.yml"], "broken": ["dialogue.yml"]}
_ENVIRONMENT = {"RASA_TELEMETRY_ENABLED": "false", "TF_CPP_MIN_LOG_LEVEL": "2"}


def trained_model(name):
    """The model's file, trained now unless these same sources were trained before."""
    rasa = find_program("rasa")
    sources = [BOT / file for file in ("config.yml", "domain.yml", *TRAINING_DATA[name])]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    model = TOOLS / "rasa-models" / digest[:16] / f"{name}.tar.gz"
    if not model.exists():
        model.parent.mkdir(parents=True, exist_ok=True)
        config, domain, *data = sources
        with tempfile.TemporaryDirectory(dir=model.parent) as scratch:
            run(
                *(rasa, "train", "--config", config, "--domain", domain, "--data", *data),
                *("--out", ".", "--fixed-model-name", name),
                cwd=scratch,
                env=os.environ | _ENVIRONMENT,
            )
            Path(scratch, model.name).replace(model)
    return model


class Rasa(Server):
    token = "rasa-test-token"

    def start(self, folder):
        self.model = "good"
        self.launch(
            "rasa",
            *("run", "--enable-api", "--auth-token", self.token, "--connector", "rest"),
            *("--interface", "127.0.0.1", "--port", self.port),
            *("--model", trained_model(self.model)),
            cwd=folder,
            env=_ENVIRONMENT,
            ready=f"/status?token={self.token}",
        )

    def load(self, model):
        """Swaps in the "good" or the "broken" model, as a deployment does, without a restart."""
        if model != self.model:
            httpx.put(
                f"{self.url}/model",
                params={"token": self.token},
                json={"model_file": str(trained_model(model))},
                timeout=PATIENCE,
                trust_env=False,
            ).raise_for_status()
            self.model = model


@pytest.fixture(scope="session")
def rasa_server(tmp_path_factory):
    with Rasa() as server:
        server.start(tmp_path_factory.mktemp("rasa"))
        yield server


@pytest.fixture
def rasa(rasa_server):
    """The shared, running Rasa with the good model: `.url`, `.token`, `load("broken")`."""
    rasa_server.load("good")
    return rasa_server


if __name__ == "__main__":
    for name in TRAINING_DATA:
        print(trained_model(name))
