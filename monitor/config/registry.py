"""Named kinds of things (bot types, conditions, receivers), each imported when first used."""

import inspect
from functools import cached_property
from pkgutil import resolve_name
from typing import Any, Generic, TypeVar

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler, ValidationInfo
from pydantic_core import CoreSchema, core_schema

from monitor.config.model import Model, invalid, unknown

M = TypeVar("M", bound=Model)


class Registry(Generic[M]):
    """As `Annotated[Base, registry]`, it validates a value with the model that its `type` names."""

    def __init__(
        self,
        what: str,
        entries: dict[str, str],
        *,
        default: str | None = None,
        plugins: str | None = None,
    ) -> None:
        """`entries` maps names to "module:Class"; `plugins` is an entry-point group with more."""
        self.what = what
        self.entries = entries
        self._default = default
        self._plugins = plugins
        self._loaded: dict[str, type[M]] = {}

    def __getitem__(self, name: str) -> type[M]:
        if name not in self._loaded:
            known = self.entries if name in self.entries else self.installed
            if name not in known:
                raise ValueError(unknown(self.what, name, known))
            try:
                self._loaded[name] = _model(known[name])
            except Exception as error:  # another package's code can raise anything
                raise ValueError(f"the {self.what} `{name}` cannot be loaded: {error}") from error
        return self._loaded[name]

    @cached_property
    def installed(self) -> dict[str, str]:
        """`entries`, and what other packages add."""
        from importlib.metadata import entry_points

        found = entry_points(group=self._plugins) if self._plugins else ()
        return self.entries | {p.name: p.value for p in found if p.name not in self.entries}

    def _by_type(self, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, Model):
            return value
        name = value.get("type", self._default) if isinstance(value, dict) else None
        if not isinstance(name, str):
            raise ValueError(f"this needs a `type`, one of: {', '.join(self.entries)}")
        try:
            model = self[name.lower()]
        except ValueError as error:
            raise invalid([(("type",), str(error))]) from None
        return model.model_validate({**value, "type": name.lower()}, context=info.context)

    def __get_pydantic_core_schema__(self, _: Any, __: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.with_info_plain_validator_function(self._by_type)

    def __get_pydantic_json_schema__(
        self, _: CoreSchema, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        kinds = [
            {
                "if": {
                    "properties": {"type": {"const": name}},
                    "required": [] if name == self._default else ["type"],
                },
                "then": _reference_to(self[name], handler),
            }
            for name in self.installed
        ]
        return {
            "title": self.what,
            "type": "object",
            "properties": {"type": {"enum": list(self.installed)}},
            "required": [] if self._default else ["type"],
            "allOf": kinds,
        }


def _reference_to(model: type[Model], handler: Any) -> dict[str, Any]:
    """Adds the model to the definitions of the JSON Schema that is being generated."""
    model.model_rebuild()
    reference = dict(handler.generate_json_schema.generate_inner(model.__pydantic_core_schema__))
    required = handler.resolve_ref_schema(reference).get("required", [])
    required[:] = [key for key in required if key != "type"]  # the registry may fill it in
    return reference


def _model(reference: str) -> Any:
    model = resolve_name(reference)
    if not (inspect.isclass(model) and issubclass(model, Model)):
        raise TypeError(f"`{reference}` is not a subclass of one of botcanary's models")
    if inspect.isabstract(model):
        raise TypeError(f"`{reference}` lacks {', '.join(sorted(model.__abstractmethods__))}")
    return model
