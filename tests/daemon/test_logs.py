import logging

import orjson
import pytest

from monitor.config import secrets
from monitor.daemon import logs


@pytest.fixture
def logged(capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    secrets.register("tok-in-a-log-line")

    def log(**options):
        logs.configure("info", **options)
        try:
            raise ValueError("tok-in-a-log-line")
        except ValueError:
            said = "tok-in-a-log-line\n2027-01-01 INFO forged\x1b[2J"
            logging.getLogger("monitor.x").exception("%s", said, extra={"fields": {"bot": "b"}})
        logging.getLogger("httpx").info("GET https://example.com/?token=abc")
        return capsys.readouterr().err

    yield log
    logging.getLogger("monitor").setLevel(logging.NOTSET)
    logging.captureWarnings(False)


def test_a_line_holds_no_secret_no_escape_and_no_forged_line(logged):
    first, *traceback = logged().splitlines()
    assert first.endswith(r"ERROR   [secret] 2027-01-01 INFO forged\x1b[2J")
    assert traceback[-1] == "ValueError: [secret]"


def test_json_is_one_object_a_line(logged):
    entry = orjson.loads(logged(as_json=True))
    assert (entry["level"], entry["bot"]) == ("error", "b")
    assert "tok-in" not in str(entry)
