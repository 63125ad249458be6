from textwrap import dedent

import pytest

from monitor.authoring.importers.formats import read_files
from monitor.authoring.importers.source import Speakers
from monitor.config.problems import ConfigError


@pytest.fixture
def read(tmp_path):
    """The drafts of a file with this content. Its name says nothing about its format."""

    def read(content, name="log", **labels):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
        return [draft for each in read_files([path], Speakers(**labels)) for draft in each.drafts]

    return read


@pytest.fixture
def said(read):
    """The user's messages, for each case."""
    return lambda *args, **labels: [
        [turn.user for turn in draft.turns] for draft in read(*args, **labels) if draft.turns
    ]


@pytest.fixture
def listed(read):
    """What the user is told about, by line."""
    return lambda *args: {
        note.line: str(note)
        for draft in read(*args)
        for note in draft.all_notes()
        if note.why or note.is_doubt
    }


@pytest.fixture
def conditions(read):
    """For each turn of the last case."""
    return lambda *args: [
        [item for item in turn.items if isinstance(item, dict)] for turn in read(*args)[-1].turns
    ]


@pytest.fixture
def refusal(read, tmp_path):
    def refusal(*args):
        with pytest.raises(ConfigError) as raised:
            read(*args)
        return str(raised.value).replace(f"{tmp_path}/", "")

    return refusal
