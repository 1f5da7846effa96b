"""Finds back ends under the entry-point group `lhpc.backends`, and their output layouts."""

import functools
from collections.abc import Sequence

from ..ir.codes import Code
from ..ir.diagnostics import Failure, create_unknown_name_diagnostic, error
from ..ir.origin import Span
from ..ir.program import CODE_DIRECTORY
from . import Backend
from .output_layout import DEFAULT_BACKEND, OutputLayout, PackagingStep, create_default_layout


def _load_lakeflow_packaging_steps() -> Sequence[PackagingStep]:
    # These import Mako and PyYAML, which are slow to load.
    from .packaging.bundle import render_bundle_resources
    from .packaging.monitoring import render_monitoring_files
    from .packaging.wheel import package_wheels

    return render_monitoring_files, package_wheels, render_bundle_resources


# Defined here because a build without changes needs the layout, but must not pay for importing the back end.
_LAKEFLOW_LAYOUT = OutputLayout(
    CODE_DIRECTORY, is_deployable=True, is_cacheable=True, load_packaging_steps=_load_lakeflow_packaging_steps
)


@functools.cache
def load_backend(name: str) -> Backend:
    """Import the back end `name`. Raise `Failure` if it is not installed or cannot be imported."""
    if name == DEFAULT_BACKEND:
        # A search of the installed packages would take a tenth of an incremental build.
        from .lakeflow import BACKEND

        return BACKEND
    from importlib.metadata import entry_points  # Slow to import.

    installed_backends = entry_points(group="lhpc.backends")
    if name not in installed_backends.names:
        message = f"Unknown back end `{name}`."
        raise Failure(
            create_unknown_name_diagnostic(
                Code.UNKNOWN_BACKEND, message, Span("lhp.yaml"), name, installed_backends.names
            )
        )
    try:
        return installed_backends[name].load()
    except (ImportError, AttributeError) as exception:
        message = f"The back end `{name}` cannot be imported: {exception}."
        raise Failure(error(Code.UNKNOWN_BACKEND, message, Span("lhp.yaml"), "Reinstall its package.")) from None


def load_output_layout(name: str | None) -> OutputLayout:
    """Return the `layout` attribute of the back end `name`, or the default layout if it has none."""
    if name is None or name == DEFAULT_BACKEND:
        return _LAKEFLOW_LAYOUT
    try:
        return getattr(load_backend(name), "layout", create_default_layout(name))
    except Failure:
        # Rendering loads the back end again, and reports the failure.
        return create_default_layout(name)
