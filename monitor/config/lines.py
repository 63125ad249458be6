"""On which line each key and list item of a YAML file stands."""

from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

import yaml

from monitor.config.reader import Loader

_NOTHING: dict[str | int, "Place"] = {}


class Place(NamedTuple):
    line: int
    inside: dict[str | int, "Place"]


def places(source: bytes) -> Place:
    """For a file that YamlReader has accepted. What an alias holds stands at its anchor."""
    next_event = Loader(source).get_event
    anchors: dict[str, dict[str | int, Place]] = {}

    def read(start: Any) -> Place:
        line, kind = start.start_mark.line + 1, type(start)
        if kind is yaml.AliasEvent:
            return Place(line, anchors[start.anchor])
        inside = _NOTHING if kind is yaml.ScalarEvent else dict(children(kind))
        if start.anchor:
            anchors[start.anchor] = inside
        return Place(line, inside)

    def children(kind: type) -> Iterator[tuple[str | int, Place]]:
        for n in count():
            if isinstance(event := next_event(), yaml.CollectionEndEvent):
                return
            if kind is yaml.SequenceStartEvent:
                yield n, read(event)
            else:
                yield (
                    getattr(event, "value", ""),
                    Place(read(event).line, read(next_event()).inside),
                )

    next_event()  # the stream's start
    next_event()  # the document's
    return read(next_event())
