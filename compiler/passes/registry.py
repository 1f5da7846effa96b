"""Lists all passes in order, and runs them. Each pass is a function in a module of the same name."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar, cast

from ...ir.program import Program
from ..session.queries import TaskResult
from ..session.session import CompilationSession
from .expansion.load_flowgroups import load_flowgroups, repeat_flowgroups
from .program.add_event_hooks import add_event_hooks
from .program.add_monitoring import add_monitoring
from .program.add_test_reporting import add_test_reporting
from .program.apply_sandbox import apply_sandbox
from .program.check_program_credentials import check_program_credentials
from .program.check_required_settings import check_required_settings
from .program.configure_pipelines import configure_pipelines
from .program.copy_modules import copy_modules
from .program.declare_tables import declare_tables
from .program.resolve_artifact_volume import resolve_artifact_volume
from .stages import SourceFlowgroup, StagedFlowgroup, TypedFlowgroup, UntypedFlowgroup
from .typed.add_metadata import add_metadata
from .typed.check_actions import check_actions
from .typed.check_credentials import check_credentials
from .typed.check_declared_columns import check_declared_columns
from .typed.check_fused_rules import check_fused_rules
from .typed.check_sql_identifiers import check_sql_identifiers
from .typed.inherit_read_modes import inherit_read_modes
from .typed.order_actions import order_actions
from .typed.protect_tables import protect_tables
from .typed.read_references import read_references
from .typed.resolve_tags import resolve_tags
from .typed.type_actions import type_actions
from .untyped.apply_preset_overrides import apply_preset_overrides
from .untyped.apply_presets import apply_presets
from .untyped.check_names import check_names
from .untyped.drop_tests import drop_tests
from .untyped.expand_structured_tokens import expand_structured_tokens
from .untyped.expand_template import expand_template
from .untyped.normalise_legacy import normalise_legacy
from .untyped.resolve_secrets import resolve_secrets
from .untyped.resolve_tokens import resolve_tokens
from .untyped.resolve_variables import resolve_variables

T = TypeVar("T")
UntypedPass = Callable[[CompilationSession, UntypedFlowgroup], UntypedFlowgroup]
TypedPass = Callable[[CompilationSession, TypedFlowgroup], TypedFlowgroup]
ProgramPass = Callable[[CompilationSession, Program], Program]
FlowgroupTask = TaskResult[StagedFlowgroup]
"""One flowgroup after the last pass that returned, with the inputs and diagnostics of its passes."""

EXPANSION_PASS_NAMES = ("expand_blueprint", "repeat_flowgroup")
"""Listed by name, because their modules are imported only for files that use them."""
SHARED_PASSES: tuple[UntypedPass, ...] = (check_names, expand_template)
"""These and `resolve_variables` do not read the environment, so a check of several environments runs them once."""
UNTYPED_PASSES: tuple[UntypedPass, ...] = (
    expand_structured_tokens,
    drop_tests,
    apply_presets,
    apply_preset_overrides,
    # The passes above read only the structured tokens of the environment.
    resolve_tokens,
    resolve_secrets,
    normalise_legacy,
)
TYPED_PASSES: tuple[TypedPass, ...] = (
    check_actions,
    read_references,
    check_declared_columns,
    check_sql_identifiers,
    resolve_tags,
    add_metadata,
    check_credentials,
    order_actions,
    inherit_read_modes,
    check_fused_rules,
    protect_tables,
)
LAST_ORIGIN_PASS_NAME = resolve_tags.__name__
"""No later pass changes a flowgroup's `OriginMap`, so locating a diagnostic stops here."""
PROGRAM_PASSES: tuple[ProgramPass, ...] = (
    configure_pipelines,
    add_event_hooks,
    copy_modules,
    check_required_settings,
    declare_tables,
    add_test_reporting,
    add_monitoring,
    check_program_credentials,
    apply_sandbox,
    resolve_artifact_volume,
)
PROGRAM_PASS_NAMES = tuple(program_pass.__name__ for program_pass in PROGRAM_PASSES)
PASS_NAMES = (
    *EXPANSION_PASS_NAMES,
    resolve_variables.__name__,
    *(untyped_pass.__name__ for untyped_pass in SHARED_PASSES + UNTYPED_PASSES),
    type_actions.__name__,
    *(typed_pass.__name__ for typed_pass in TYPED_PASSES),
    *PROGRAM_PASS_NAMES,
)


class PassOutcome(NamedTuple):
    flowgroup: StagedFlowgroup
    """The result of the last pass that returned."""
    failed: bool
    """Whether a pass raised `Failure`. Its diagnostics have been reported."""


def run_expansion_passes(session: CompilationSession, file: str, last_pass: str = "") -> list[SourceFlowgroup]:
    """Return the flowgroups that `file` expands to. Stop after the pass named `last_pass`, if there is one."""
    flowgroups = load_flowgroups(session, file)
    if last_pass == "expand_blueprint":
        return flowgroups
    return repeat_flowgroups(session, flowgroups)


def run_flowgroup_passes(session: CompilationSession, source: SourceFlowgroup, last_pass: str = "") -> PassOutcome:
    """Run the untyped and typed passes on `source`, until one fails or the one named `last_pass` has run."""
    (task,) = run_environment_passes(session, run_shared_passes(session, [source], last_pass), last_pass)
    session.sources.input_digests.update(task.input_digests)
    session.diagnostics.report(*task.diagnostics)
    return PassOutcome(task.value or source, task.failed)


def run_shared_passes(
    session: CompilationSession, sources: Sequence[SourceFlowgroup], last_pass: str = ""
) -> list[FlowgroupTask]:
    """Run the passes whose results are the same in every environment, up to the one named `last_pass`.

    Each of `sources` is a task of its own. The running task does not depend on their inputs.
    """
    tasks = [TaskResult(source) for source in sources]
    for task, source in zip(tasks, sources, strict=True):
        task.failed = source.expansion_failed
    if _is_pass_enabled(resolve_variables, last_pass):
        untyped_tasks = session.queries.run_step(resolve_variables, session, tasks)
        _run_passes(session, SHARED_PASSES, untyped_tasks, last_pass)
    return cast("list[FlowgroupTask]", tasks)


def run_environment_passes(
    session: CompilationSession, shared_tasks: Sequence[FlowgroupTask], last_pass: str = ""
) -> list[FlowgroupTask]:
    """Run the remaining passes on copies of `shared_tasks`, the result of `run_shared_passes`."""
    tasks = [task.copy() for task in shared_tasks]
    untyped_tasks = cast("list[TaskResult[UntypedFlowgroup]]", tasks)
    _run_passes(session, UNTYPED_PASSES, untyped_tasks, last_pass)
    if _is_pass_enabled(type_actions, last_pass):
        typed_tasks = session.queries.run_step(type_actions, session, untyped_tasks)
        _run_passes(session, TYPED_PASSES, typed_tasks, last_pass)
    return tasks


def _run_passes(
    session: CompilationSession,
    passes: Sequence[Callable[[CompilationSession, T], T]],
    tasks: list[TaskResult[T]],
    last_pass: str,
) -> None:
    for flowgroup_pass in passes:
        if _is_pass_enabled(flowgroup_pass, last_pass):
            session.queries.run_step(flowgroup_pass, session, tasks)


def _is_pass_enabled(flowgroup_pass: Callable[..., object], last_pass: str) -> bool:
    return not last_pass or PASS_NAMES.index(flowgroup_pass.__name__) <= PASS_NAMES.index(last_pass)


def run_program_passes(session: CompilationSession, program: Program, last_pass: str = "") -> Program:
    """Run the program passes, up to the one named `last_pass`. A pass that fails leaves `program` unchanged."""
    for program_pass in PROGRAM_PASSES:
        with session.diagnostics.collect_errors():
            program = program_pass(session, program)
        if last_pass == program_pass.__name__:
            break
    return program
