import random
from textwrap import dedent

import pytest
import yaml

from monitor.config.problems import ConfigError
from monitor.project.loader import load_project
from monitor.project.selection import NothingSelectedError, select
from tests.support.projects import http_bot, problems_of, write_project
from tests.support.stage import one_case

CONFIG = http_bot("https://bot.example.com")
SUITE = one_case("turns: [{user: hi}]")

FULL_CONFIG = """
    bots:
      support:
        type: http
        url: https://bot.example.com/chat
        headers: {Authorization: "Bearer ${BOT_TOKEN}"}
        body: {session_id: "{{ session_id }}", message: "{{ message }}"}
        reply:                   # JSONPath into the response; only `text` is required
          text: $.reply
          flow: $.flow
          data: $.slots
          tool_calls: $.tool_calls
          model: $.model
        timeout: 30s
        concurrency: 4
    suites: [suites]
    llm: {model: gpt-5-mini, base_url: "https://api.openai.com/v1", api_key: "${OPENAI_API_KEY}"}
    alerts:
      - {type: webhook, url: "${ALERT_URL}"}
    regression: {confirm_for: 1m}
    listen: 127.0.0.1:9753
    storage: botcanary.db
"""
FULL_SUITE = r"""
    name: address-change
    bot: support
    schedule: 5m
    cases:
      - name: step-by-step
        turns:
          - user: I have moved
            conditions:
              - flow: address_change
              - contains: new address
          - user: Hauptstraße 5, 01067 Dresden
            conditions:
              - data: {zip: 01067, city: Dresden}
              - not: {tool: update_address}
          - user: yes
            conditions:
              - tool: {name: update_address, args: {zip: 01067}}
              - matches: 'AC-\d{6}'
              - judge: The bot confirms the change and promises nothing else.
      - name: impatient-customer
        persona: In a hurry, writes lower-case German with typos.
        turns:
          - user: {generate: Say that you have moved. Do not give the address yet.}
            conditions:
              - flow: address_change
          - user: {goal: "Get your address changed to Hauptstraße 5, 01067 Dresden.", max_turns: 6}
            conditions:
              - tool: {name: update_address, args: {zip: 01067}}
"""


@pytest.fixture
def environment(monkeypatch):
    monkeypatch.setenv("BOT_TOKEN", "auk-1001")
    monkeypatch.setenv("OPENAI_API_KEY", "auk-1002")
    monkeypatch.setenv("ALERT_URL", "https://alerts.example.com/hook")


def scripts_of(folder, suite, config=CONFIG):
    return load_project(write_project(folder, config, s=suite)).scripts


def test_a_full_project_loads(tmp_path, environment):
    scripts = scripts_of(tmp_path, FULL_SUITE, FULL_CONFIG)
    assert [script.key.case for script in scripts] == ["step-by-step", "impatient-customer"]


def test_all_problems_are_reported_at_once_at_their_lines(tmp_path):
    config = CONFIG + "regression:\n  confirm_for: ${GONE}\nlisen: 80\n"
    suite = """
        schedule: often
        cases:
          - name: a
            turns:
              - user: hi
                conditons: []
          - name: b
            turns:
              - user: Hello {{ nmae }}
                conditions:
                  - contains: fine
                  - flow: greeting
    """
    problems = problems_of(write_project(tmp_path, config, s=suite, t="cases: ["))
    expected = [
        "monitor.yaml:4: the environment variable `GONE` is not set",
        "monitor.yaml:5: unknown key `lisen`; did you mean `listen`?",
        "suites/s.yaml:1: `often` is not a duration",
        "suites/s.yaml:6: unknown key `conditons`; did you mean `conditions`?",
        "suites/s.yaml:9: unknown variable `nmae`",
        "suites/s.yaml:12: the bot `support` does not expose `flow`",
        "suites/t.yaml:2: not valid YAML",
    ]
    assert [p[: len(start)] for p, start in zip(problems, expected, strict=True)] == expected


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("turns: []", "`turns` is empty"),
        ("turns: [hi]", "an item of `turns` needs keys with values, not `hi`"),
        ("turns: [{user: [a, b]}]", "`user` needs text, not a list"),
        ("turns: [{user: }]", "`user` is empty"),
        ("turns: [{user: {one_of: [a, '']}}]", "`user` is empty"),
        ("turns: [{user: Hello, how are you}]", "put quotes around text that holds a comma"),
        ("turns: [{user: {goal: win}}]", "a `goal` needs `conditions`"),
        ("turns: [{user: {generate: hi}}]", "add `llm` to monitor.yaml"),
        ("turns: [{user: {press: Yes}}]", "does not expose `buttons`"),
        ("turns: [{user: a, conditions: {not: {tool: refund}}}]", "does not expose `tool_calls`"),
        ("turns: [{user: '{{ id }}', capture: {id: $.id}}]", "unknown variable `id`"),
        ("turns: [{user: a, capture: {id: '{{ x }}-.'}}]", "unknown variable `x`"),
        ("turns: [{user: a, capture: {today: $.id}}]", "`today` is built in"),
        ("turns: [{user: a}], setup: {backend: shop}", "add it under `backends`"),
        (
            "turns: [{user: a}], min_pass_rate: 90",
            "`min_pass_rate` should be less than or equal to 1",
        ),
        ("turns: [{user: a}], examples: [{a: 1}, {a: 1}]", "give each row its own `name`"),
        ("turns: [{user: '{{ a }}'}], examples: [{a: 1}, {name: x}]", "this row has no `a`"),
    ],
)
def test_a_faulty_case_has_one_clear_problem(tmp_path, keys, cause):
    (problem,) = problems_of(write_project(tmp_path, CONFIG, s=one_case(keys)))
    assert cause in problem


@pytest.mark.parametrize(
    ("config", "suite", "cause"),
    [
        (CONFIG, "cases: []", "`cases` is empty"),
        (CONFIG, "name: a", "`cases` is missing"),
        (CONFIG, "bot: suport\n" + SUITE, "did you mean `support`"),
        (CONFIG, "labels: {bot: a}\n" + SUITE, "is set by botcanary"),
        (CONFIG, "redact: '{{ pin }}'\n" + SUITE, "cannot use variables"),
        (CONFIG, "redact: {patterns: $.iban}\n" + SUITE, "put it under `paths`"),
        (CONFIG + "suites: [suites, nightly/*.yaml]", SUITE, "no suite file at `nightly/*.yaml`"),
        (CONFIG + "suites: ~nobody-here", SUITE, "no suite file"),
        (CONFIG + "suites: []", SUITE, "`suites` is empty"),
        (CONFIG + "suites:", SUITE, "needs a path"),
        (CONFIG.replace("type: http", "type: htp"), SUITE, "did you mean `http`"),
        (
            http_bot("https://bot.example.com", "error_when: {flow: error}"),
            SUITE,
            "does not expose",
        ),
        (http_bot("https://bot.example.com/{{ tenant }}"), SUITE, "give it a value under `vars`"),
    ],
)
def test_a_faulty_project_has_one_clear_problem(tmp_path, config, suite, cause):
    (problem,) = problems_of(write_project(tmp_path, config, s=suite))
    assert cause in problem


def test_a_name_may_hold_any_visible_text(tmp_path):
    name = "Umzug\u00a0\U0001f469\u200d\U0001f4bb"
    assert scripts_of(tmp_path, f"name: {name}\n{SUITE}")[0].key.suite == name


def test_two_suites_cannot_share_a_name(tmp_path):
    (problem,) = problems_of(write_project(tmp_path, CONFIG, a=SUITE, b="name: a\n" + SUITE))
    assert problem == "suites/b.yaml:1: suites/a.yaml is called `a` too"


def test_a_problem_does_not_quote_a_secret(tmp_path, monkeypatch):
    monkeypatch.setenv("WRONG", "fulmar-5521")
    config = CONFIG + "regression: {confirm_for: '${WRONG}'}"
    (problem,) = problems_of(write_project(tmp_path, config, s=SUITE))
    assert "`[secret]` is not a duration" in problem


def test_hidden_folders_and_other_files_are_passed_over(tmp_path):
    path = write_project(tmp_path, CONFIG, a=SUITE)
    for name in ("..data/a.yaml", "more/b.YML", "more/notes.md"):
        (tmp_path / "suites" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "suites" / name).write_text(SUITE)
    assert [suite.name for suite in load_project(path).suites] == ["a", "b"]


def test_rows_keep_their_names_and_fingerprints_when_the_table_changes(tmp_path):
    def rows(table):
        scripts = scripts_of(tmp_path, one_case(f"turns: [{{user: a}}], examples: {table}"))
        return {script.key.case: script.fingerprint for script in scripts}

    before = rows("[{zip: 01067, city: Dresden}, {name: south, zip: 1, city: Ulm}]")
    after = rows("[{name: south, zip: 2, city: Ulm}, {city: Dresden, zip: 01067}]")
    assert before["c[Dresden, 01067]"] == after["c[Dresden, 01067]"]
    assert before["c[south]"] != after["c[south]"]


def test_only_an_edit_that_may_change_the_pass_rate_changes_the_fingerprint(tmp_path):
    cases = ["turns: [{user: a}]", "tags: x, turns: [{&k user: a}]", "turns: [{user: b}]"]
    first, tagged, edited = (scripts_of(tmp_path, one_case(keys))[0].fingerprint for keys in cases)
    assert first == tagged != edited


def test_a_suite_overrides_the_regression_settings_key_by_key(tmp_path):
    config = CONFIG + "regression: {confirm_for: 5s, min_pass_rate: 0.7}"
    path = write_project(tmp_path, config, s="regression: {min_pass_rate: 0.9}\n" + SUITE)
    regression = load_project(path).suites[0].regression
    assert (regression.confirm_for, regression.min_pass_rate) == (5, 0.9)


def test_selecting_cases(tmp_path):
    suite = """
        cases:
          - {name: a, tags: smoke, examples: [{n: 1}, {n: 2}], turns: [{user: hi}]}
          - {name: b, turns: [{user: hi}]}
    """
    scripts = scripts_of(tmp_path, suite)

    def names(**filters):
        return [script.key.case for script in select(scripts, **filters)]

    assert names(cases=["a"]) == names(tags=["sm*"]) == ["a[1]", "a[2]"]
    assert names(cases=["a[2]", "b"]) == ["a[2]", "b"]
    with pytest.raises(NothingSelectedError):
        names(cases=["b"], tags=["smoke"])


@pytest.mark.slow
def test_any_value_in_any_place_gives_a_project_or_problems(tmp_path, environment):
    chance = random.Random(1)
    odd = ["", "x", "-1", "{{ x }}", "$[", "\0", [], {}, [[]], [""], {"": ""}, {"a": ["b"]}]

    def damaged(node):
        if isinstance(node, str) or chance.random() < 0.15:
            return chance.choice(odd)
        key = chance.choice(list(node) if isinstance(node, dict) else range(len(node)))
        node[key] = damaged(node[key])
        return node

    refused = 0
    for n in range(300):
        files = [dedent(FULL_CONFIG), dedent(FULL_SUITE)]
        files[n % 2] = yaml.safe_dump(damaged(yaml.load(files[n % 2], yaml.CBaseLoader)))
        try:
            assert scripts_of(tmp_path, files[1], files[0])
        except ConfigError as error:
            refused += 1
            assert all(problem.line for problem in error.problems)
    assert refused > 200
