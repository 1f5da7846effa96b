"""The options of a compilation."""

from collections.abc import Mapping
from pathlib import Path

from msgspec import field

from ...backends.output_layout import DEFAULT_BACKEND
from ...ir.values import Node


class Options(Node, frozen=True, kw_only=True):
    root: Path
    """The directory that contains `lhp.yaml`."""
    env: str | None = "dev"
    """The environment to compile for. `None` leaves environment tokens unresolved."""
    output_directory: str | None = None
    """The directory for pipeline code, relative to `root`. Builds own every file in the default, `generated/<env>`."""
    backend: str | None = DEFAULT_BACKEND
    """The name of the back end. `None` stops after the IR is built."""
    include_tests: bool = False
    """Also compile the actions of `type: test`."""
    bundle: bool = True
    """Write bundle resources if the project has a `databricks.yml`."""
    pipeline_config: str | None = None
    """The path of the pipeline config, relative to `root`."""
    pipeline: str | None = None
    """Build only this pipeline."""
    select: tuple[str, ...] = ()
    """Build only the pipelines that have a flowgroup that matches one of these selectors."""
    sandbox: bool = False
    """Rename tables according to the developer's sandbox profile."""
    format: bool = True
    """Format generated Python with ruff."""
    render_flowgroups: bool = True
    """Generate the module of each flowgroup. `check` omits them if the back end reports no diagnostics for them."""
    analyze: bool = False
    """Also run the checks that depend on inference: SQL, columns and streaming mode."""
    check_setup: bool = False
    """Also report project setup that endangers a deploy but does not affect the output. `check` sets this."""
    allow_credentials: bool = False
    """Report a literal credential as a warning. For a compilation whose output is never written."""
    strict: bool = False
    """Warnings fail the compilation."""
    cache: bool = True
    """Read and write the cache in `.lhpc/`."""
    save_cache: bool = True
    """If false, the cache is only read."""
    workers: int | None = None
    """The number of worker processes. The default is the CPU count, at most 16."""
    file_overlays: Mapping[str, bytes] = field(default_factory=dict[str, bytes])
    """Contents to use instead of those on disk, by path from `root`."""
    allowed_root_directory: Path | None = None
    """Refuse to read a file outside this directory, after resolving symbolic links."""
