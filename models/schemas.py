"""The shapes in which background answers are asked for."""

from typing import Any

from pydantic import BaseModel


class Terse(BaseModel):
    """A model whose JSON schema has no titles, defaults or descriptions. It is sent, and paid for, with every call."""

    @classmethod
    def model_json_schema(cls, *args: Any, **kwargs: Any) -> dict[str, Any]:
        schema = super().model_json_schema(*args, **kwargs)
        return _bare(schema, schema.pop("$defs", {}))


def _bare(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    if "$ref" in schema:
        return _bare(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    bare = {name: value for name, value in schema.items() if name not in ("title", "default", "description")}
    if "items" in bare:
        bare["items"] = _bare(bare["items"], definitions)
    if "properties" in bare:
        bare["properties"] = {name: _bare(value, definitions) for name, value in bare["properties"].items()}
    return bare
