"""A warm session returns the same rows as a cold one, after any sequence of edits and commands."""

import json
import os
import random
import shutil
import subprocess

import pytest
from lhpc.runner import get_session_status
from spark_projects import PYTHON_FLOWGROUP, create_python_files, create_view_files

pytestmark = pytest.mark.spark

PARAMETERS = ["yaml", "token", "sql", "python", "udf", "stream_sample", "table_sample", "upstream_sql"]
UDF_FLOWGROUP = (
    PYTHON_FLOWGROUP.replace("pipeline: p", "pipeline: q")
    .replace("flowgroup: f", "flowgroup: g")
    .replace("code/halve.py", "code/udf.py")
    .replace("table: rows", "table: udf_rows")
)


class RandomProject:
    """A project with one parameter in each kind of file, and a model of its result.

    The session can cache the tables `rows` and `middle`, but not `udf_rows`.
    """

    def __init__(self, directory, random_generator):
        self.directory = directory
        self.random_generator = random_generator
        self.values = dict.fromkeys(PARAMETERS, 1)
        self.files = {}
        self.write_changed_files()

    def edit_parameter(self, name):
        self.values[name] = self.random_generator.choice([n for n in range(1, 10) if n != self.values[name]])
        self.write_changed_files()

    def write_changed_files(self):
        """Edits preserve each file's size and modification time, which therefore cannot reveal them."""
        changed_files = dict(self.render_files().items() - self.files.items())
        self.files |= changed_files
        self.directory.write_files(changed_files)
        for name in changed_files:
            os.utime(self.directory.root / name, (1e9, 1e9))

    def render_files(self):
        values = self.values
        header = "from pyspark.sql import functions as F\n\ndef halve(df, spark, parameters):\n    return df."
        columns = f"dict(a=F.lit(parameters['value']), b=F.lit({values['python']}))"
        files = create_python_files(f"{header}withColumns({columns})\n")
        parameters = f"function_name: halve\n    parameters: {{value: {values['yaml']}}}"
        files["pipelines/f.yaml"] = PYTHON_FLOWGROUP.replace("function_name: halve", parameters)
        files["pipelines/g.yaml"] = UDF_FLOWGROUP
        files["code/udf.py"] = f"{header}select(F.udf(lambda: {values['udf']}, 'int')().alias('c'))\n"
        middle_sql = f"SELECT int(a) AS a, ${{token}} AS token, b, n, m, {values['upstream_sql']} AS u"
        files |= create_view_files(f"{middle_sql} FROM c.s.rows, c.s.lookup", "middle", "gold")
        final_sql = f"SELECT a, token, {values['sql']} AS q, b, c, n, m, u FROM c.s.middle, c.s.udf_rows"
        files |= create_view_files(final_sql, "t", "gold")
        files["substitutions/dev.yaml"] = f"dev: {{token: {values['token']}}}\n"
        files["samples/in/rows/1.csv"] = f"id,n\n1,{values['stream_sample']}\n"
        files["samples/tables/c.s.lookup.csv"] = f"m\n{values['table_sample']}\n"
        test = {
            "name": "sql",
            "given": [
                {"input": "c.s.rows", "rows": [{"a": 0, "b": 0, "n": 0}]},
                {"input": "c.s.udf_rows", "rows": [{"c": 0}]},
                {"input": "c.s.lookup", "file": "samples/tables/c.s.lookup.csv"},
            ],
            "expect": [{"output": "c.s.t", "rows": [{"q": values["sql"], "m": values["table_sample"]}]}],
        }
        files["unit_tests/t.yaml"] = json.dumps({"tests": [test]})
        return files


def list_processes(column):
    return subprocess.run(["ps", "-A", "-ww", "-o", f"{column}="], capture_output=True, text=True).stdout


@pytest.mark.timeout(900)
def test_warm_results_equal_cold_results_after_random_edits(warm_project, cold_project, spark_server):
    """Each reference result comes from a new copy of the project, a new process without a cache, and another JVM."""
    random_generator = random.Random(17)
    project = RandomProject(warm_project, random_generator)
    warm_project.show_rows("c.s.t")
    spark_server.wait_until_ready()
    for name in random_generator.sample(PARAMETERS, len(PARAMETERS)) + random_generator.sample(PARAMETERS, 2):
        project.edit_parameter(name)
        shutil.rmtree(cold_project.root)
        cold_rows = cold_project.copy_from(warm_project.root).show_rows("c.s.t", "--remote", spark_server.address)
        spark_server.stop_python_workers()
        assert cold_rows == [tuple(project.values.values())]
        command = random_generator.choice(["show", "show", "run", "test"])
        if command == "test":
            warm_project.run_command("test")
        if command == "run":
            warm_project.run_pipelines("--full-refresh")
            assert warm_project.query_rows("SELECT * FROM c.s.t") == cold_rows
        assert warm_project.show_rows("c.s.t") == cold_rows

    assert cold_project.show_rows("c.s.t", CI="true") == cold_rows
    assert str(cold_project.root) not in list_processes("args")
    assert get_session_status(cold_project.root) is None
    spark_process_id = get_session_status(warm_project.root).spark_process_id
    assert list_processes("ppid").split().count(str(spark_process_id)) < 6, "Python workers accumulate"
