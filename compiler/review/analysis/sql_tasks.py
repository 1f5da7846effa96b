"""The analyses that need sqlglot. Each imports it only when it runs, which can be in the SQL worker."""

from ..model.sql_worker import run_in_sql_worker
from .query_results import DerivationRequest, QueryDerivation, QuerySummary


@run_in_sql_worker
def summarize_query(sql: str) -> QuerySummary:
    from . import queries

    return queries.summarize_query(sql)


@run_in_sql_worker
def find_column_names(expression: str) -> list[str]:
    from . import queries

    return queries.find_column_names(expression)


@run_in_sql_worker
def find_required_constants(condition: str) -> dict[str, str]:
    from . import queries

    return queries.find_required_constants(condition)


@run_in_sql_worker
def derive_query(request: DerivationRequest) -> QueryDerivation | None:
    from . import sql_derivations

    return sql_derivations.derive_query(request)
