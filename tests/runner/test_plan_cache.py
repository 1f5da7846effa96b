"""`show` reuses the tables of earlier commands, but only if computing them again would give the same rows."""

from datetime import UTC, datetime

import pytest
from spark_projects import STREAM_FLOWGROUP, STREAM_PROJECT, create_python_files, create_view_files

pytestmark = pytest.mark.spark

METADATA_CONFIGURATION = """\
name: example
operational_metadata:
  columns:
    loaded_at: {expression: F.current_timestamp(), applies_to: [view]}
"""
TIMESTAMPED_PROJECT = STREAM_PROJECT | {
    "lhp.yaml": METADATA_CONFIGURATION,
    "pipelines/f.yaml": STREAM_FLOWGROUP.replace(
        "target: v_rows", "target: v_rows\n    operational_metadata: [loaded_at]"
    ),
    "halve.sql": "SELECT * FROM STREAM(v_checked)",
}


def get_current_microseconds():
    return int(datetime.now(UTC).timestamp() * 1_000_000)


def list_cached_tables(project):
    code = """\
def halve(df, spark, parameters):
    print(*(table.name for table in spark.catalog.listTables("global_temp")))
    return df
"""
    project.write_files(create_python_files(code))
    return {word for word in project.run_command("show", "v_halved").stderr.split() if word.startswith("lhpc_cached")}


def test_editing_a_table_reuses_its_timestamped_input(warm_project):
    project_files = TIMESTAMPED_PROJECT | {"samples/in/rows/1.csv": "id,n\n1,4321\n"}
    previous_tables = list_cached_tables(warm_project)
    warm_project.write_files(project_files)
    for number in (1, 2):
        warm_project.write_files(create_view_files(f"SELECT n + {number} AS n FROM c.s.rows"))
        assert warm_project.show_rows("c.s.t") == [(4321 + number,)]
    assert len(list_cached_tables(warm_project) - previous_tables) == 1


@pytest.mark.parametrize(
    ("name", "expression"),
    [
        ("direct", "unix_micros(loaded_at)"),
        ("caught", "try_element_at(array(unix_micros(try_add(loaded_at, INTERVAL 0 DAY))), 1)"),
        ("filtered", "max(unix_micros(current_timestamp())) FILTER (WHERE loaded_at IS NOT NULL)"),
        ("literal", "unix_micros(CAST('now' AS TIMESTAMP))"),
    ],
)
def test_time_never_comes_from_an_earlier_command(warm_project, name, expression):
    warm_project.write_files(TIMESTAMPED_PROJECT | create_view_files(f"SELECT {expression} AS time FROM c.s.rows"))
    warm_project.write_files(create_view_files("SELECT time FROM c.s.t", name))
    for _ in range(2):
        start_time = get_current_microseconds()
        [(time,)] = warm_project.show_rows(f"c.s.{name}")
        assert start_time < time < get_current_microseconds()


def test_null_timestamps_of_an_outer_join_are_counted(warm_project):
    joined = create_view_files("SELECT loaded_at FROM range(3) LEFT JOIN c.s.rows USING (id)")
    counted = create_view_files("SELECT count(loaded_at) AS n FROM c.s.t WHERE loaded_at IS NOT NULL", "counted")
    assert warm_project.write_files(TIMESTAMPED_PROJECT | joined | counted).show_rows("c.s.counted") == [(1,)]


def test_random_values_are_not_reused(warm_project):
    warm_project.write_files(create_view_files("SELECT\nuuid() AS id") | create_view_files("SELECT * FROM c.s.t", "u"))
    assert warm_project.show_rows("c.s.u") != warm_project.show_rows("c.s.u")


@pytest.mark.parametrize(
    ("statement", "expression"),
    [
        ("spark.conf.set('spark.sql.session.timeZone', '+0NUMBER:00')", "hour(timestamp_seconds(0))"),
        ("spark.udf.register('get_number', lambda: NUMBER, 'int')", "get_number()"),
    ],
)
def test_session_state_of_python_code_is_not_reused(warm_project, statement, expression):
    code = f"def halve(df, spark, parameters):\n    {statement}\n    return df.selectExpr('{expression} AS n')\n"
    for number in (1, 2):
        warm_project.write_files(create_python_files(code.replace("NUMBER", str(number))))
        assert warm_project.write_files(create_view_files("SELECT n FROM c.s.rows")).show_rows("c.s.t") == [(number,)]


def test_concurrent_queries_read_their_own_inputs(warm_project):
    files = {}
    for number in range(8):
        files[f"samples/tables/c.s.input{number}.csv"] = f"n\n{number}\n"
        files |= create_view_files(f"SELECT n FROM c.s.input{number}", f"copy{number}")
    files |= create_view_files(" UNION ALL ".join(f"SELECT n FROM c.s.copy{number}" for number in range(8)))
    assert warm_project.write_files(files).show_rows("c.s.t") == [(number,) for number in range(8)]
