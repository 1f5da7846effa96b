"""Checks across flowgroups: duplicate names, tables without exactly one creator, and undefined views."""

from collections.abc import Iterable, Iterator

from ....ir.codes import Code
from ....ir.diagnostics import Diagnostic, create_unknown_name_diagnostic, error, warning
from ....ir.flowgroup import AnyAction, Flowgroup
from ....ir.origin import Note
from ....ir.program import Pipeline, Program
from ....ir.support.fuzzy_match import find_closest_match
from ....ir.transforms import QualityTransform
from ....ir.writes import CdcWrite, SnapshotWrite, TableWrite, Write
from ..actions.writes import CREATION_OPTIONS
from .backfills import check_backfills
from .flows import check_flows
from .published_views import check_published_views
from .replace_where import check_replace_where_tables

ActionEntry = tuple[Flowgroup, AnyAction]
WriteEntry = tuple[Flowgroup, TableWrite]
SHARED_CDC_SETTINGS = (
    "keys",
    "sequence_by",
    "scd_type",
    "track_history_column_list",
    "track_history_except_column_list",
)
TABLE_PATH = ("write_target", "table")


def check_flowgroup_names(flowgroups: Iterable[Flowgroup]) -> tuple[list[Flowgroup], list[Diagnostic]]:
    """Return `flowgroups` without duplicates, and the errors. Names become file names, so letter case is ignored."""
    unique_flowgroups: dict[tuple[str, str], Flowgroup] = {}
    flowgroups_by_pipeline: dict[str, Flowgroup] = {}
    diagnostics: list[Diagnostic] = []
    for flowgroup in flowgroups:
        pipeline = flowgroup.pipeline.lower()
        first = unique_flowgroups.setdefault((pipeline, flowgroup.name.lower()), flowgroup)
        if first is not flowgroup:
            diagnostics.append(_create_duplicate_flowgroup_error(flowgroup, first))
            continue
        first = flowgroups_by_pipeline.setdefault(pipeline, flowgroup)
        if first.pipeline != flowgroup.pipeline:
            message = f"The pipelines `{flowgroup.pipeline}` and `{first.pipeline}` differ only in letter case."
            note = Note("also defined here", first.at(None, "pipeline"))
            help = "Use the same letter case in both."
            diagnostics.append(error(Code.INVALID_FILE_NAME, message, flowgroup.at(None, "pipeline"), help, note))
    return list(unique_flowgroups.values()), diagnostics


def _create_duplicate_flowgroup_error(flowgroup: Flowgroup, first: Flowgroup) -> Diagnostic:
    if first.blueprint and flowgroup.blueprint:
        code = Code.DUPLICATE_INSTANCE_FLOWGROUP
    elif first.file == flowgroup.file:
        code = Code.DUPLICATE_FLOWGROUP_IN_FILE
    else:
        code = Code.DUPLICATE_FLOWGROUP
    message = f"Pipeline `{flowgroup.pipeline}` has two flowgroups named `{flowgroup.name}`."
    help = "Include a parameter that distinguishes them in the name." if flowgroup.blueprint else "Rename one of them."
    note = Note("first defined here", first.at(None, "flowgroup"))
    return error(code, message, flowgroup.at(None, "flowgroup"), help, note)


def check_pipelines(program: Program) -> Iterator[Diagnostic]:
    yield from check_replace_where_tables(program)
    owners: dict[str, WriteEntry] = {}
    for pipeline in program.pipelines.values():
        is_complete = not program.incomplete & {None, pipeline.name}
        tables: dict[str, list[WriteEntry]] = {}
        all_writes: list[tuple[Flowgroup, Write]] = []
        yield from _check_names(pipeline, all_writes, tables, is_complete)
        yield from check_flows(pipeline, all_writes, is_complete)
        yield from check_published_views(pipeline)
        for name, writes in tables.items():
            flowgroup, write = writes[0]
            if len(writes) > 1 or not write.creates_table:
                yield from _check_writes(writes, is_complete)
            if write.write_target.private or write.write_target.temporary:
                continue  # The table is local to its pipeline.
            if not write.creates_table and not any(other.creates_table for _, other in writes):
                continue  # VAL-009 covers it.
            first = owners.setdefault(name, writes[0])
            if first is not writes[0]:
                message = (
                    f"The pipelines `{first[0].pipeline}` and `{pipeline.name}` both write `{write.write_target.name}`."
                )
                help = "A table belongs to one pipeline: move the writes together, or rename a table."
                yield error(
                    Code.TABLE_IN_MULTIPLE_PIPELINES,
                    message,
                    flowgroup.at(write, *TABLE_PATH),
                    help,
                    _create_conflict_note(first, *TABLE_PATH),
                )


def _check_names(
    pipeline: Pipeline, writes: list[tuple[Flowgroup, Write]], tables: dict[str, list[WriteEntry]], is_complete: bool
) -> Iterator[Diagnostic]:
    """Report duplicate and undefined names in `pipeline`. Add its writes to `writes`, and by table to `tables`."""
    views: dict[str, ActionEntry] = {}
    flows: dict[str, ActionEntry] = {}
    sinks: dict[str, ActionEntry] = {}
    # The sources that no earlier action defines.
    reads: list[tuple[str, ActionEntry]] = []
    for flowgroup in pipeline.flowgroups:
        for action in flowgroup.actions:
            entry = flowgroup, action
            for source in action.sources:
                if source not in views:
                    reads.append((source, entry))
            if not isinstance(action, Write):
                first = views.setdefault(action.view.lower(), entry)
                if first is not entry:
                    yield _create_duplicate_name_error("view", action.view, entry, first, "target")
                continue
            writes.append((flowgroup, action))
            if isinstance(action, TableWrite):
                tables.setdefault(action.write_target.name.lower().replace("`", ""), []).append((flowgroup, action))
            else:
                first = sinks.setdefault(action.write_target.sink_name.lower(), entry)
                if first is not entry:
                    yield _create_duplicate_name_error(
                        "sink", action.write_target.sink_name, entry, first, "write_target", "sink_name"
                    )
                    continue
            for flow in action.flows:
                key = flow.name.lower()
                if key in flows:
                    yield _create_duplicate_name_error(
                        "flow", flow.name, entry, flows[key], "flow_name" if action.flow_name else "name"
                    )
                flows[key] = entry
    undefined_sources = [(name, entry) for name, entry in reads if "." not in name and name.lower() not in views]
    if undefined_sources and is_complete:
        yield from _check_undefined_sources(undefined_sources, pipeline, {name.rpartition(".")[2] for name in tables})


def _check_undefined_sources(
    undefined_sources: list[tuple[str, ActionEntry]], pipeline: Pipeline, tables: set[str]
) -> Iterator[Diagnostic]:
    views = [action.view for _, action in pipeline.actions() if action.view]
    generated_views = {
        f"_clean_{action.sources[0]}"
        for _, action in pipeline.actions()
        if isinstance(action, QualityTransform) and action.quarantine
    }
    for name, (flowgroup, action) in undefined_sources:
        if name.lower().strip("`") in tables or name in generated_views or "{" in name:
            continue
        reference = flowgroup.at(action, "source", action.sources.index(name))
        if isinstance(action, SnapshotWrite):
            reference = flowgroup.at(action, "write_target", "snapshot_cdc_config", "source")
        other_views = [view for view in views if view != action.view]
        is_typo = find_closest_match(name, other_views) is not None and not isinstance(action, SnapshotWrite)
        message = f"The source `{name}` is not defined in pipeline `{pipeline.name}`."
        help = "Define the view, or give a table's full name."
        yield create_unknown_name_diagnostic(
            Code.UNDEFINED_SOURCE, message, reference, name, other_views, help, "error" if is_typo else "warning"
        )


def _check_writes(writes: list[WriteEntry], is_complete: bool) -> Iterator[Diagnostic]:
    """Check that `writes`, which target one table in one pipeline, are compatible."""
    name = writes[0][1].write_target.name
    creators = [entry for entry in writes if entry[1].creates_table]
    if not creators and is_complete:
        reference = writes[0][0].at(writes[0][1], "write_target", "create_table")
        yield error(
            Code.MISSING_TABLE_CREATOR,
            f"No write of this pipeline creates `{name}`.",
            reference,
            "Remove `create_table: false` from one.",
        )
    for flowgroup, write in creators[1:]:
        help = "Set `create_table: false` on all but one, or give them different tables."
        if isinstance(write, SnapshotWrite):
            help = "Give it another table, or make it a backfill with `create_table: false` and `once: true`."
        yield error(
            Code.MULTIPLE_TABLE_CREATORS,
            f"Two writes create `{name}`.",
            flowgroup.at(write, *TABLE_PATH),
            help,
            _create_conflict_note(creators[0], *TABLE_PATH),
        )
    if len(creators) != 1:
        return
    creator = creators[0][1]
    if isinstance(creator, CdcWrite):
        yield from check_backfills(writes)
    for flowgroup, write in writes:
        if write is creator:
            continue
        if not _can_share_table(write, creator):
            message = f"The writes to `{name}` are of kinds that cannot share a table."
            help = "Only append writes to one type of table can share it, or CDC writes and a snapshot backfill."
            yield error(
                Code.INCOMPATIBLE_TABLE_WRITES,
                message,
                flowgroup.at(write, *TABLE_PATH),
                help,
                _create_conflict_note(creators[0], *TABLE_PATH),
            )
            continue
        for path in _find_conflicting_settings(write, creator):
            reference = flowgroup.at(write, *path)
            note = _create_conflict_note(creators[0], *path)
            if isinstance(write, CdcWrite):
                yield error(
                    Code.CONFLICTING_CDC_WRITES,
                    f"The CDC writes to `{name}` disagree on `{path[-1]}`.",
                    reference,
                    "Set the same value on each.",
                    note,
                )
            else:
                message = f"`{path[-1]}` has no effect here, as another write creates the table."
                create_diagnostic = warning if path[-1] == "comment" else error
                yield create_diagnostic(
                    Code.IGNORED_TABLE_CREATION_SETTING, message, reference, "Set it on that write.", note
                )


def _can_share_table(write: TableWrite, creator: TableWrite) -> bool:
    if isinstance(write, SnapshotWrite):
        return isinstance(creator, CdcWrite)
    return type(write) is type(creator)


def _find_conflicting_settings(write: TableWrite, creator: TableWrite) -> Iterator[tuple[str, ...]]:
    for key in CREATION_OPTIONS:
        value = getattr(write.write_target, key)
        applied_value = getattr(creator.write_target, key)
        if not isinstance(write, CdcWrite) and isinstance(value, dict) and value.items() <= applied_value.items():
            continue
        if value and value != applied_value:
            yield "write_target", key
    if isinstance(write, CdcWrite) and isinstance(creator, CdcWrite):
        for key in SHARED_CDC_SETTINGS:
            if getattr(write.write_target.cdc_config, key) != getattr(creator.write_target.cdc_config, key):
                yield "write_target", "cdc_config", key


def _create_duplicate_name_error(
    object_type: str, name: str, second: ActionEntry, first: ActionEntry, *keys: str
) -> Diagnostic:
    message = f"Pipeline `{second[0].pipeline}` has two {object_type}s named `{name}`."
    help = "Rename the newer write, or give it a `flow_name`." if object_type == "flow" else "Rename one of them."
    return error(
        Code.DUPLICATE_NAME_IN_PIPELINE,
        message,
        second[0].at(second[1], *keys),
        help,
        _create_conflict_note(first, *keys),
    )


def _create_conflict_note(entry: ActionEntry | WriteEntry, *keys: str) -> Note:
    return Note("also defined here", entry[0].at(entry[1], *keys))
