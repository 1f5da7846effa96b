"""Describes a text or a request as a shape and the names that fill it."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from ....ir.data_types import ArrayType, DataType, MapType, StructType
from ..sql_tasks import AnalysisRequest
from .text_shapes import TextShape, is_renamable


class Instance(NamedTuple):
    key: Hashable
    """Equal for the instances that differ only in `names` and in the literal values and comments of their texts."""
    shape: TextShape
    names: Sequence[str]
    """The names of the text, then those of the schemas. A name that is not renamable is a part of `key` too."""
    request: AnalysisRequest | None = None

    def list_fixed_texts(self) -> Iterator[str]:
        """Yield the texts that are equal in all instances with this key, and that can contain a name."""
        yield from self.shape.list_kept_lexemes()
        yield from (name for name in self.names if not is_renamable(name))
        if self.request:
            for schema in self.request.schemas.values():
                for column in schema.columns:
                    yield from list_field_names(column.data_type)
            for data_type in self.request.functions.values():
                yield from list_field_names(data_type)


def create_text_instance(shape: TextShape) -> Instance:
    return Instance((shape.key, _index_equal_names(shape.names)), shape, shape.names)


def create_request_instance(request: AnalysisRequest, shape: TextShape) -> Instance:
    """`shape` is that of `request.text`."""
    names = list(shape.names)
    key: list[Hashable] = [shape.key, request.mode, request.ansi, tuple(request.functions.items())]
    for table_name, schema in request.schemas.items():
        table_parts = table_name.split(".")
        key_parts = schema.key.split(".")
        names += table_parts
        names += key_parts
        names += [column.name for column in schema.columns]
        data_types = tuple([column.data_type for column in schema.columns])
        key.append((len(table_parts), len(key_parts), schema.is_complete, data_types))
        if schema.cte:
            key.append((schema.cte.is_streaming, schema.cte.has_watermark, len(schema.cte.passthroughs)))
            for passthrough in schema.cte.passthroughs:
                relation_parts = passthrough.relation.split(".")
                names += relation_parts
                names += sorted(passthrough.excluded_columns)
                key.append((len(relation_parts), len(passthrough.excluded_columns)))
    key.append(tuple([None if is_renamable(name) else name for name in names]))
    key.append(_index_equal_names(names))
    return Instance(tuple(key), shape, names, request)


def _index_equal_names(names: Sequence[str]) -> tuple[int, ...]:
    """Return the index of the first equal name for each of `names`: as spelled, and then in lower case."""
    spelled_indexes: dict[str, int] = {}
    lower_indexes: dict[str, int] = {}
    return (
        *map(spelled_indexes.setdefault, names, count()),
        *map(lower_indexes.setdefault, map(str.lower, names), count()),
    )


def list_field_names(data_type: DataType | None) -> Iterator[str]:
    match data_type:
        case ArrayType(element_type):
            yield from list_field_names(element_type)
        case MapType(key_type, value_type):
            yield from list_field_names(key_type)
            yield from list_field_names(value_type)
        case StructType(fields):
            for field in fields:
                yield field.name
                yield from list_field_names(field.data_type)
        case _:
            pass
