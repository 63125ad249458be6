"""Values and conditions, from the YAML that a user would write."""

from textwrap import dedent

from pydantic import TypeAdapter, ValidationError

from monitor.conditions.base import Scene
from monitor.conditions.evaluation import evaluate
from monitor.conditions.registry import Check
from monitor.config.model import explain
from monitor.config.reader import YamlReader
from monitor.records.plays import Reply

_CHECK = TypeAdapter(Check)


def written(text):
    return YamlReader(dedent(text).encode()).read()


def condition(text):
    return _CHECK.validate_python(written(text))


async def verdict_of(text, reply, **variables):
    """`reply` is a Reply, or its text."""
    reply = Reply(reply) if isinstance(reply, str) else reply
    (verdict,) = await evaluate([condition(text)], Scene(reply, variables), variables)
    return verdict


def refusal_of(text):
    """Why this condition is refused at load."""
    try:
        condition(text)
    except ValidationError as error:
        return "\n".join(why for _, why in explain(error))
    raise AssertionError(f"`{text}` was accepted")
