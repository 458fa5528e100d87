"""The shapes in which background answers are asked for."""

from typing import Any

from pydantic import BaseModel


class Terse(BaseModel):
    """A model whose JSON schema has no titles, defaults or descriptions. It is sent, and paid for, with every call."""

    @classmethod
    def model_json_schema(cls, *args: Any, **kwargs: Any) -> dict[str, Any]:
        schema = super().model_json_schema(*args, **kwargs)
        return _bare(schema, schema.pop("$defs", {}))


def sketch(model: type[BaseModel]) -> str:
    """The model as a TypeScript type, which takes a third of the tokens of its JSON schema."""
    schema = model.model_json_schema()
    return _type_of(_bare(schema, schema.pop("$defs", {})))


def _type_of(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return "|".join(f'"{value}"' for value in schema["enum"])
    if "anyOf" in schema:
        return "|".join(map(_type_of, schema["anyOf"]))
    if "items" in schema:
        return f"{_type_of(schema['items'])}[]"
    if "properties" in schema:
        return "{" + ", ".join(f'"{name}": {_type_of(each)}' for name, each in schema["properties"].items()) + "}"
    return str(schema.get("type", "any"))


def _bare(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    if "$ref" in schema:
        return _bare(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    bare = {name: value for name, value in schema.items() if name not in ("title", "default", "description")}
    if "items" in bare:
        bare["items"] = _bare(bare["items"], definitions)
    if "properties" in bare:
        bare["properties"] = {name: _bare(value, definitions) for name, value in bare["properties"].items()}
    return bare
