"""Adds the monitoring pipeline, and the settings of the monitoring job."""

from ....ir.program import Program
from ...session.session import CompilationSession


def add_monitoring(session: CompilationSession, program: Program) -> Program:
    name = session.config.monitoring_pipeline
    if not name or session.options.sandbox:
        return program
    from .monitoring_pipeline import add_monitoring_pipeline  # Slow to import.

    return add_monitoring_pipeline(session, program, name)
