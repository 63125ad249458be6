"""One YAML file: its value, and the line of anything that is wrong with it."""

from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from monitor.config.lines import Place, places
from monitor.config.model import Location, explain
from monitor.config.problems import Problem
from monitor.config.reader import YamlError, YamlReader
from monitor.config.values import Origin

MAX_FILE_BYTES = 16 * 2**20

M = TypeVar("M", bound=BaseModel)


class Document:
    """Collects problems instead of raising, so that all of them can be shown at once."""

    def __init__(self, path: Path, source: bytes | None = None) -> None:
        self.path = path
        self.origin = Origin(path.parent, {path})
        self.problems: list[Problem] = []
        self.value: dict[str, Any] | None = None  # None if the file could not be read
        self.unfilled: set[Location] = set()  # already reported; validating them says nothing new
        try:
            if source is None:
                with path.open("rb") as file:
                    source = file.read(MAX_FILE_BYTES + 1)
            self._source = source
            self.value = self._parse()
        except OSError as error:
            self.problems.append(Problem(path, None, f"cannot be read: {error.strerror}"))
        except YamlError as error:
            self.problems.append(Problem(path, error.line, str(error)))

    def validate(self, model: type[M], value: Any, where: Location = ()) -> M | None:
        try:
            return model.model_validate(value, context=self.origin)
        except ValidationError as error:
            for inside, why in explain(error):
                if where + inside not in self.unfilled:
                    self.report(where + inside, why)
            return None

    def report(self, where: Location, message: str) -> None:
        self.problems.append(Problem(self.path, self.line(where), message))

    def line(self, where: Location) -> int:
        """The line of the innermost part of `where` that was written out."""
        place = self._root
        for step in where:
            place = place.inside.get(step, place)
        return place.line

    def _parse(self) -> dict[str, Any]:
        if len(self._source) > MAX_FILE_BYTES:
            raise YamlError(1, f"larger than the limit of {MAX_FILE_BYTES >> 20} MiB; split it")
        reader = YamlReader(self._source)
        value = reader.read()
        self.problems += [Problem(self.path, line, message) for line, message in reader.problems]
        if not value:
            raise YamlError(1, "the file is empty")
        if not isinstance(value, dict):
            raise YamlError(1, "the file needs keys with values at its top level")
        return value

    @cached_property
    def _root(self) -> Place:
        # Positions are needed only for problems, so a good file is parsed once.
        return places(self._source)
