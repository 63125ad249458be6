"""A base for values that are parsed once, when their file is loaded."""

from typing import Any, ClassVar

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler
from pydantic_core import CoreSchema, core_schema


class Parsed:
    """Usable as a model's field type. The constructor parses, and raises ValueError if it can't."""

    __slots__ = ("source",)

    from_text: ClassVar[bool] = True  # otherwise from any written value
    kind: ClassVar[str | None] = None  # its name in the reference; by default that of the class

    def __init__(self, source: Any) -> None:
        self.source = source

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.source!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and bool(self.source == other.source)

    def __hash__(self) -> int:
        return hash(repr(self))

    @classmethod
    def __get_pydantic_core_schema__(cls, _: Any, __: GetCoreSchemaHandler) -> CoreSchema:
        def parse(source: Any) -> "Parsed":
            return cls(source)

        return core_schema.no_info_after_validator_function(
            parse,
            core_schema.str_schema() if cls.from_text else core_schema.any_schema(),
            serialization=core_schema.plain_serializer_function_ser_schema(lambda v: v.source),
        )

    @classmethod
    def __get_pydantic_json_schema__(
        cls, _: CoreSchema, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        title = {"title": cls.kind or cls.__name__.lower()}
        return (handler(core_schema.str_schema()) if cls.from_text else {}) | title
