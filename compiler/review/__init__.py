"""Rates the effect of a change on deployed pipelines and their data, without running the project's code.

`versions.review_baseline` and `fixing.apply_pins` are not exported, because they are slow to import.
"""

from .baseline.compilation import Baseline, compile_environment, compile_revision
from .drift.output import review_output
from .model.changes import RISKS, Change, Review, Risk

__all__ = ["RISKS", "Baseline", "Change", "Review", "Risk", "compile_environment", "compile_revision", "review_output"]
