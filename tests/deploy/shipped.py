"""The files in deploy/, and the dashboard's queries as Grafana would send them."""

import json
import re
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
RULES = DEPLOY / "prometheus/rules.yml"
ROUTES = DEPLOY / "prometheus/alertmanager.yml"
DASHBOARD = DEPLOY / "grafana/botcanary.json"

_VARIABLES = {"job": "botcanary", "bot": ".+", "suite": ".+"}
_INTERVALS = {"__interval": "1s", "__rate_interval": "1m"}


def read(path):
    return yaml.safe_load(path.read_text("utf-8"))


def rules(kind):
    """The names of the rules of a kind, "alert" or "record"."""
    groups = read(RULES)["groups"]
    return {rule[kind] for group in groups for rule in group["rules"] if kind in rule}


def dashboard():
    return json.loads(DASHBOARD.read_text("utf-8"))


def queries(**chosen):
    """Of every panel, annotation and variable, by its title and a panel's letter."""
    board, values = dashboard(), _VARIABLES | _INTERVALS | chosen
    found = {mark["name"]: mark["expr"] for mark in board["annotations"]["list"]}
    for panel in board["panels"]:
        for target in panel.get("targets", []):
            found[f"{panel['title']} {target['refId']}".removesuffix(" A")] = target["expr"]
    for variable in board["templating"]["list"]:
        if variable["type"] == "query":
            series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
            found[variable["label"]] = f"group by ({label}) ({series})"
    return {
        title: re.sub(r"\$(\w+)", lambda name: values[name[1]], query)
        for title, query in found.items()
    }
