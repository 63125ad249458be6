"""Named kinds of things (bot types, conditions, receivers), each imported when first used."""

from importlib import import_module
from typing import Any, Generic, TypeVar

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler, TypeAdapter, ValidationInfo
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
            known = self.entries if name in self.entries else self._with_plugins()
            if name not in known:
                raise ValueError(unknown(self.what, name, known))
            module, _, attribute = known[name].partition(":")
            try:
                self._loaded[name] = getattr(import_module(module), attribute)
            except Exception as error:  # another package's code can raise anything
                raise ValueError(f"the {self.what} `{name}` cannot be loaded: {error}") from error
        return self._loaded[name]

    def json_schemas(self, handler: GetJsonSchemaHandler) -> dict[str, dict[str, Any]]:
        """Each built-in kind's schema, by name."""
        return {name: handler(TypeAdapter(self[name]).core_schema) for name in self.entries}

    def _with_plugins(self) -> dict[str, str]:
        from importlib.metadata import entry_points

        found = entry_points(group=self._plugins) if self._plugins else ()
        return {point.name: point.value for point in found} | self.entries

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
        forms = []
        for name, schema in self.json_schemas(handler).items():
            required = [] if name == self._default else ["type"]
            tag = {"properties": {"type": {"const": name}}, "required": required}
            forms.append({"allOf": [tag, schema]})
        return {"anyOf": forms}
