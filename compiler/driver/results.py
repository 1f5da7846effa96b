"""The cached results of the compilation stages."""

from collections.abc import Sequence
from typing import Any

from msgspec import Raw, Struct, field
from msgspec.structs import replace

from ...ir.diagnostics import Diagnostic
from ...ir.flowgroup import Flowgroup
from ...ir.graph import DatasetCoverage
from ..session.serialization import decode_value, encode_value


class FileOrigins(Struct, array_like=True, gc=False):
    file: str
    summaries: Raw
    """An encoded `OriginSummary` for each valid flowgroup of `file`."""


class CompilationUnit(Struct, array_like=True, gc=False):
    """The result of compiling one file under `pipelines/`, or one flowgroup of a large file."""

    flowgroups: Raw = field(default_factory=Raw)
    """Encoded, because a build without changes does not need them."""
    files: dict[str, Any] = field(default_factory=dict[str, Any])
    incomplete: list[str | None] = field(default_factory=list[str | None])
    """The pipelines that have a flowgroup with an error; `None` if the pipeline is unknown."""
    flowgroup_keys: list[str] = field(default_factory=list[str])
    """For a large file, the cache keys of the units that contain its flowgroups."""
    flowgroup_index: int | None = None
    """For such a unit, the flowgroup's current index in its file, which may differ from the cached one."""
    is_credential_free: bool = False
    """Whether the text of the file certainly has no credential. A worker checks this while it has the text."""
    origins: FileOrigins | None = None
    """Set for a whole file if `Options.analyze` is. Without it, locating a diagnostic compiles the flowgroup again."""
    decoded_flowgroups: list[Any] = field(default_factory=list[Any])
    """Filled on first use, so that both versions in a review share the IR of an unchanged unit.

    The items are untyped, because msgspec takes 4 ms to build a decoder for `Flowgroup`.
    """

    def decode_flowgroups(self) -> list[Flowgroup]:
        flowgroups = self.decoded_flowgroups
        if not flowgroups:
            flowgroups += decode_value(self.flowgroups, list[Flowgroup])
        if self.flowgroup_index is None:
            return flowgroups
        return [replace(flowgroup, index=self.flowgroup_index) for flowgroup in flowgroups]


class CoverageReport(Struct, gc=False):
    """Which of the datasets that a project writes are fully checked."""

    dataset_count: int
    unchecked_count: int
    unchecked_datasets: Raw
    """Encoded, because only `--show-unchecked` lists them."""

    @classmethod
    def from_datasets(cls, datasets: Sequence[DatasetCoverage] = ()) -> "CoverageReport":
        unchecked_datasets = [dataset for dataset in datasets if dataset.unchecked_reason]
        return cls(len(datasets), len(unchecked_datasets), Raw(encode_value(unchecked_datasets)))

    def decode_unchecked_datasets(self) -> list[DatasetCoverage]:
        return decode_value(self.unchecked_datasets, list[DatasetCoverage])


class LinkResult(Struct, gc=False):
    """The result of the link stage."""

    diagnostics: list[Diagnostic]
    pipelines: dict[str, int] = field(default_factory=dict[str, int])
    """The flowgroup count of each selected pipeline."""
    files: dict[str, bytes | None] = field(default_factory=dict[str, bytes | None])
    """Changes to the files of the units."""
    coverage: CoverageReport = field(default_factory=CoverageReport.from_datasets)
    """The datasets of the selected pipelines. Empty unless `Options.analyze` is set."""
