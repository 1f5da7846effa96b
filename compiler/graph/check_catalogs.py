"""Finds a query that names the catalog of another environment."""

from collections.abc import Iterator, Mapping

from ...ir.codes import Code
from ...ir.diagnostics import Diagnostic, warning
from ...ir.graph import Graph
from ...ir.program import Program
from ..frontend.loaders.discovery import list_substitution_files
from ..frontend.syntax.tree import YamlMap
from ..frontend.syntax.yaml_loader import load_document
from ..session.session import CompilationSession


def check_catalogs(session: CompilationSession, program: Program, graph: Graph) -> Iterator[Diagnostic]:
    """A table that `external_tables` declares is exempt, because the project reads it deliberately."""
    files = list_substitution_files(session)
    env = program.target.env
    if env not in files or len(files) == 1:
        return
    own_tokens = _load_string_tokens(session, env, files[env])
    other_catalogs: dict[str, tuple[str, str]] = {}
    for other_env, file in files.items():
        for token, value in _load_string_tokens(session, other_env, file).items():
            if "catalog" in token.lower() and token in own_tokens and value not in own_tokens.values():
                other_catalogs.setdefault(value, (other_env, token))
    for dataset in graph.datasets.values():
        if dataset.writers:
            continue
        parts = dataset.key.split(".")
        if len(parts) != 3 or parts[0] not in other_catalogs or dataset.key in program.external_tables:
            continue
        other_env, token = other_catalogs[parts[0]]
        message = f"The query reads the catalog `{parts[0]}`, which belongs to the environment `{other_env}`"
        help = (
            f"Write `${{{token}}}`. If the read is deliberate, declare the table under `external_tables` in lhp.yaml."
        )
        for node in dataset.readers:
            for read in node.reads:
                if read.dataset == dataset.key and read.via == "sql":
                    yield warning(Code.OTHER_ENVIRONMENT_CATALOG, message, node.get_read_location(read), help)


def _load_string_tokens(session: CompilationSession, env: str, file: str) -> Mapping[str, str]:
    """Return the lower-case string tokens of `env`. An invalid file is reported when its environment is compiled."""
    document = session.queries.run_isolated(load_document, session, file).value
    tokens: dict[str, str] = {}
    for block_name in ("global", env):
        block = document.get(block_name) if isinstance(document, YamlMap) else None
        if isinstance(block, YamlMap):
            tokens.update((str(name), value.lower()) for name, value in block.items() if isinstance(value, str))
    return tokens
