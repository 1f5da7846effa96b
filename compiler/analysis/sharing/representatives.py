"""Chooses the instances whose results are computed, and assigns every other instance to one of them.

The first instance with a key is computed as written. Its result lists the parts of the text that it depends on. An
instance that agrees on those parts has the same result after renaming. The others are grouped by those parts, and the
first of each group is computed in the next round. No result is computed that is not needed as it is.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

from ..types.results import TextDependencies
from .instances import Instance

T = TypeVar("T")
R = TypeVar("R", bound="Representative")

WORD = re.compile(r"\w+")
_COMPOSED_STRING = re.compile(r"""\\|['"]\s*(?:['"]|--|/\*|[rR]['"])""")
"""An escape, or adjacent strings. The value of such a literal can be a name that its text does not contain."""


class _Sensitivity(NamedTuple):
    """What an instance must have in common with a representative."""

    value_indexes: list[int]
    """The pieces that must be equal."""
    length_indexes: list[int]
    """The pieces that must have the same length."""
    fixed_words: frozenset[str]
    """Lower case. Renaming from or to one of these would change which names are equal."""


class Representative(ABC):
    """An instance with its computed result."""

    def __init__(self, instance: Instance) -> None:
        self.instance = instance

    @abstractmethod
    def get_dependencies(self) -> TextDependencies | None:
        """Return None if the result depends on all of the instance."""

    @cached_property
    def _sensitivity(self) -> _Sensitivity | None:
        dependencies = self.get_dependencies()
        if dependencies is None:
            return None
        shape = self.instance.shape
        read_texts = {shape.text[span.start : span.end] for span in dependencies.spans}
        if any(map(_COMPOSED_STRING.search, read_texts)):
            return None
        indexes = {index for span in dependencies.spans for index in shape.find_lexemes(span)}
        fixed_texts = [*read_texts, *map(shape.get_piece, indexes), *self.instance.list_fixed_texts()]
        fixed_texts += dependencies.generated_names
        return _Sensitivity(
            # `fixed_words` covers the names.
            [index for index in indexes if not shape.get_piece(index).isidentifier()],
            [index for span in dependencies.digit_count_spans for index in shape.find_lexemes(span)],
            frozenset(WORD.findall(" ".join(fixed_texts).lower())),
        )

    @cached_property
    def signature(self) -> Hashable:
        return self.compute_signature(self.instance)

    def compute_signature(self, instance: Instance) -> Hashable:
        """Return the parts of `instance` that the result depends on. `instance` has the key of `self.instance`."""
        sensitivity = self._sensitivity
        if sensitivity is None:
            return (instance.shape.text, *instance.names)
        get_piece = instance.shape.get_piece
        return (
            *map(get_piece, sensitivity.value_indexes),
            *map(len, map(get_piece, sensitivity.length_indexes)),
            *[name if name.lower() in sensitivity.fixed_words else None for name in instance.names],
        )


class RepresentativeIndex(Generic[T, R]):
    def __init__(self, create_representative: Callable[[Instance, T], R]) -> None:
        self._create_representative = create_representative
        self._representatives: dict[Hashable, R] = {}

    def __len__(self) -> int:
        return len(self._representatives)

    def assign_representatives(
        self, instances: Sequence[Instance], compute_results: Callable[[list[Instance]], Iterable[T]]
    ) -> list[R]:
        """Return a representative for each of `instances`. `compute_results` is called once for each round."""
        assigned: dict[int, R] = {}
        pending_keys = {index: instance.key for index, instance in enumerate(instances)}
        while pending_keys:
            missing: dict[Hashable, int] = {}
            deferred_keys: dict[int, Hashable] = {}
            for index, first_key in pending_keys.items():
                key, representative = self._find_representative(instances[index], first_key)
                if representative:
                    assigned[index] = representative
                elif missing.setdefault(key, index) != index:
                    deferred_keys[index] = key
            if missing:
                results = compute_results([instances[index] for index in missing.values()])
                for (key, index), result in zip(missing.items(), results, strict=True):
                    assigned[index] = self._create_representative(instances[index], result)
                    self._representatives[key] = assigned[index]
            pending_keys = deferred_keys
        return [assigned[index] for index in range(len(instances))]

    def _find_representative(self, instance: Instance, key: Hashable) -> tuple[Hashable, R | None]:
        """Search from `key`. Return the key of the representative of `instance`, and None if it is not computed."""
        while candidate := self._representatives.get(key):
            signature = candidate.compute_signature(instance)
            if signature == candidate.signature:
                break
            key = (candidate, signature)
        return key, candidate
