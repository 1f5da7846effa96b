"""Computes cache keys for the flowgroups of a large file from their content, regardless of their source positions."""

from collections import Counter
from collections.abc import Sequence
from hashlib import sha1

from msgspec import msgpack
from msgspec.structs import replace

from ..passes.stages import SourceFlowgroup


def _encode_string_subclass(value: object) -> msgpack.Ext:
    """Encode the type and attributes of `value` too: an unquoted `1` and a quoted one compile differently."""
    assert isinstance(value, str), "the other nodes of a YAML tree are mappings, lists and structs"
    attributes = getattr(value, "__dict__", "")
    return msgpack.Ext(0, f"{type(value).__name__}{value!a}{attributes!a}".encode())


_encode_content = msgpack.Encoder(enc_hook=_encode_string_subclass).encode


def compute_flowgroup_keys(file: str, flowgroups: Sequence[SourceFlowgroup]) -> list[str]:
    """Return a distinct key for each of `flowgroups`, which `file` expands to."""
    keys: list[str] = []
    occurrence_counts: Counter[str] = Counter()
    action_digests: dict[int, bytes] = {}
    for flowgroup in flowgroups:
        # The instances of a blueprint share one `actions` list, which is most of their content.
        actions = flowgroup.tree.get("actions")
        if id(actions) not in action_digests:
            action_digests[id(actions)] = sha1(_encode_content(actions)).digest()
        tree = {**flowgroup.tree, "actions": action_digests[id(actions)]} if actions else flowgroup.tree
        digest = sha1(_encode_content((tree, replace(flowgroup, origins=None)))).hexdigest()
        occurrence_counts[digest] += 1
        keys.append(f"{file}:{digest}-{occurrence_counts[digest]}")
    return keys


def get_key_file(key: str) -> str:
    return key.rpartition(":")[0]
