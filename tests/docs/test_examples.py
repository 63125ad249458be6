"""An example that starts with `# monitor.yaml` or `# suites/NAME.yaml` has to load."""

import re
import tomllib

import pytest
import trustme
import yaml

from monitor.project.loader import load_project, load_settings
from tests.docs.examples import examples
from tests.support.editor import marks
from tests.support.plugins import installed
from tests.support.projects import play_project, write_project
from tests.support.servers import serving

EXAMPLES = list(examples())
YAML = [example for example in EXAMPLES if example.language == "yaml"]
CONFIGS = [example for example in YAML if example.file == "monitor.yaml"]
SUITES = [example for example in YAML if example.file.startswith("suites/")]
PLUGIN = {example.file: example.text for example in EXAMPLES if example.page == "plugins.md"}

FIELDS = "text", "buttons", "flow", "intent", "handoff", "data", "tool_calls"
BOT = {
    "url": "https://bot.example.com",
    "body": {"message": "{{ message }}"},
    "reply": {field: f"$.{field}" for field in FIELDS},
}
# By a word in the variable's name; the first that fits.
VALUES = {
    "^VIEWER_TOKEN": "differs-from-the-operators",
    "DSN": "https://0123456789abcdef@sentry.example.com/1",
    "DATABASE|POSTGRES": "postgresql://db.example.com/botcanary",
    "URL|WEBHOOK|PROXY|ENDPOINT": "https://service.example.com/hook",
    "": "made-up-0123456789abcdef0123456789",
}


@pytest.fixture(scope="module", autouse=True)
def documented_plugin(tmp_path_factory):
    points = tomllib.loads(PLUGIN["pyproject.toml"])["project"]["entry-points"]
    folder = tmp_path_factory.mktemp("plugin")
    with installed(folder, "shop_canary", PLUGIN["shop_canary.py"], points):
        yield


@pytest.fixture
def prepared(tmp_path, monkeypatch):
    """Sets the variables and writes the files that a text names, and returns it."""

    def write(name):
        authority = trustme.CA()
        is_pem = name.endswith((".pem", ".crt", ".key"))
        pem = authority.cert_pem.bytes() + authority.private_key_pem.bytes()
        path = tmp_path / ("pem" if is_pem else "text")
        if not path.exists():
            path.write_bytes(pem if is_pem else VALUES[""].encode())
        return str(path)

    def prepare(text):
        for name in re.findall(r"\$\{(\w+)\}", text):
            monkeypatch.setenv(name, next(v for k, v in VALUES.items() if re.search(k, name)))
        return re.sub(r"(file: ?)([\w./-]+)", lambda found: found[1] + write(found[2]), text)

    return prepare


def read(text):
    return yaml.load(text, yaml.CBaseLoader)


@pytest.mark.parametrize("example", CONFIGS, ids=str)
def test_a_configuration_loads(example, tmp_path, prepared):
    text = example.text
    if "bots" not in read(text):
        text += yaml.dump({"bots": {"support": BOT}})
    assert load_settings(write_project(tmp_path, prepared(text))).bots
    assert marks("monitor", text) == []


@pytest.mark.parametrize("example", SUITES, ids=str)
def test_a_suite_loads(example, tmp_path, prepared):
    """With a bot that exposes everything, and the back ends and variables of its page."""
    bots = read(example.text).get("bot", "support")
    config = {
        "bots": dict.fromkeys([bots] if isinstance(bots, str) else bots, BOT),
        "llm": {"model": "judge", "embeddings": "embedder", "base_url": "https://llm.example.com"},
        "backends": {"shop": {"url": "https://shop.example.com"}},
    }
    for other in (read(other.text) for other in CONFIGS if other.page == example.page):
        for key in other.keys() & {"backends", "vars"}:
            config[key] = config.get(key, {}) | other[key]
    path = write_project(tmp_path, prepared(yaml.dump(config)), example=prepared(example.text))
    assert load_project(path).scripts
    assert marks("suite", example.text) == []


def test_any_other_example_is_yaml_and_no_unmarked_file_of_ours():
    for example in set(YAML) - {*CONFIGS, *SUITES}:
        for value in yaml.load_all(example.text, yaml.CBaseLoader):
            assert example.file or not {"bots", "cases"} & set(map(str, value)), str(example)


@pytest.mark.parametrize(("answer", "outcome"), [("Open 9 to 5", "pass"), ("Open " * 50, "fail")])
async def test_the_documented_plugin_works(tmp_path, answer, outcome):
    with serving(lambda seen: {"answer": answer, "topic": "hours"}) as kiosk:
        config = PLUGIN["monitor.yaml"].replace("https://kiosk.example.com", kiosk.url)
        (play,) = await play_project(write_project(tmp_path, config, s=PLUGIN["suites/kiosk.yaml"]))
    assert play.outcome == outcome
    assert kiosk.requests[0].json == {"visitor": play.session_id, "question": "When are you open?"}
