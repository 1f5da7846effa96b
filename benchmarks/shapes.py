"""Generates large projects of several shapes, for timing."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

Files = Iterator[tuple[str, str]]
MATRIX_PATH = "pipelines/tenants.yaml"
TENANT_FILES_DIRECTORY = Path(__file__).with_name("tenants")

BASE_FILES = {
    "lhp.yaml": """name: bench
operational_metadata:
  columns:
    _loaded_at: {expression: F.current_timestamp(), applies_to: [view]}
""",
    **{
        f"substitutions/{env}.yaml": f"{env}:\n  catalog: bench_{env}\n  landing: /Volumes/${{catalog}}/landing\n"
        for env in ("dev", "test", "prod")
    },
    "presets/bronze.yaml": """name: bronze
defaults:
  write_actions:
    streaming_table:
      table_properties: {layer: bronze, delta.enableChangeDataFeed: "true"}
""",
    "expectations/rows.yaml": "id IS NOT NULL: {name: has_id, action: drop}\namount >= 0: {name: sane, action: warn}\n",
}


def render_flowgroup(pipeline: str, name: str, transform_yaml: str = "") -> str:
    """Return a flowgroup with a load, a transform with the keys `transform_yaml`, a quality check and a write."""
    transform_yaml = (
        transform_yaml
        or f"transform_type: sql\n    sql: SELECT id, amount * 100 AS amount, day FROM stream(v_{name}_raw)"
    )
    return f"""pipeline: "{pipeline}"
flowgroup: "{name}"
presets: [bronze]
actions:
  - name: "load_{name}"
    type: load
    operational_metadata: [_loaded_at]
    source:
      type: cloudfiles
      path: "${{landing}}/{name}"
      format: json
      options: {{cloudFiles.maxFilesPerTrigger: 50}}
    target: "v_{name}_raw"
  - name: "shape_{name}"
    type: transform
    {transform_yaml}
    source: "v_{name}_raw"
    target: "v_{name}_shaped"
  - name: "check_{name}"
    type: transform
    transform_type: data_quality
    expectations_file: expectations/rows.yaml
    source: "v_{name}_shaped"
    target: "v_{name}"
  - name: "write_{name}"
    type: write
    source: "v_{name}"
    write_target:
      type: streaming_table
      catalog: ${{catalog}}
      schema: bronze
      table: "{name}"
"""


def generate_plain(count: int, per_pipeline: int = 40) -> Files:
    for index in range(count):
        pipeline = f"p{index // per_pipeline}"
        yield f"pipelines/{pipeline}/t{index}.yaml", render_flowgroup(pipeline, f"t{index}")


def generate_one_pipeline(count: int) -> Files:
    return generate_plain(count, count)


def render_blueprint(tables: tuple[str, ...]) -> str:
    specs = [render_flowgroup("%{tenant}_bronze", f"%{{tenant}}_{table}") for table in tables]
    specs_yaml = "".join("  - " + spec.rstrip().replace("\n", "\n    ") + "\n" for spec in specs)
    return f"name: shop\nparameters:\n  - {{name: tenant, required: true}}\nflowgroups:\n{specs_yaml}"


def generate_instances(count: int, tables: tuple[str, ...] = ("orders",)) -> Files:
    yield "blueprints/shop.yaml", render_blueprint(tables)
    for index in range(count):
        yield f"pipelines/t{index}.yaml", f'use_blueprint: shop\nparameters:\n  tenant: "t{index}"\n'


def generate_blueprint(count: int) -> Files:
    return generate_instances(count, ("orders", "stock", "staff"))


def generate_matrix(count: int) -> Files:
    yield "blueprints/shop.yaml", render_blueprint(("orders",))
    tenants = "".join(f"    - t{index}\n" for index in range(count))
    yield MATRIX_PATH, f"use_blueprint: shop\nmatrix:\n  tenant:\n{tenants}"


def generate_tenants(count: int) -> Files:
    for path in sorted(TENANT_FILES_DIRECTORY.glob("*/*")):
        yield path.relative_to(TENANT_FILES_DIRECTORY).as_posix(), path.read_text()
    for index in range(count):
        region = f"region_{index % 12}"
        parameters = f'  tenant: "t{index}"\n  region: {region}\n'
        if index % 3 == 0:
            parameters += "  file_format: parquet\n"
        if index % 4 == 0:
            parameters += "  currency: USD\n"
        yield f"pipelines/{region}/t{index}.yaml", f"use_blueprint: store\nparameters:\n{parameters}"


def generate_wide_table(count: int) -> Files:
    names = ["id", "amount", *(f"c{index}" for index in range(count))]
    columns = "".join(f"  - {{name: {name}, type: INT}}\n" for name in names)
    yield "schemas/t0.yaml", f"name: t0\ncolumns:\n{columns}"
    projections = ",\n".join(f"  {name} + 1 AS {name}" for name in names)
    yield "sql/t0.sql", f"SELECT\n{projections}\nFROM stream(v_t0_raw)\n"
    flowgroup = render_flowgroup("p0", "t0", "transform_type: sql\n    sql_path: sql/t0.sql")
    yield "pipelines/t0.yaml", flowgroup.replace("options: {", "options: {cloudFiles.schemaHints: schemas/t0.yaml, ")


def generate_heavy_sql(count: int) -> Files:
    for index in range(count):
        ctes = [f"s0 AS (SELECT id, amount, day FROM stream(v_t{index}_raw))"]
        ctes += [
            f"""s{depth} AS (
  SELECT id, day,
    CASE WHEN amount > {index + depth} THEN amount * 1.{depth} ELSE coalesce(r.floor, 0) END AS amount
  FROM s{depth - 1} LEFT JOIN ${{catalog}}.reference.rates_{depth % 7} r ON r.code = id % {depth + 1}
  WHERE day >= date_sub(current_date(), {depth})
)"""
            for depth in range(1, 41)
        ]
        yield f"sql/t{index}.sql", "WITH " + ",\n".join(ctes) + "\nSELECT * FROM s40\n"
        transform_yaml = f"transform_type: sql\n    sql_path: sql/t{index}.sql"
        yield f"pipelines/t{index}.yaml", render_flowgroup(f"p{index // 20}", f"t{index}", transform_yaml)


def generate_heavy_python(count: int) -> Files:
    def render_functions(prefix: str) -> str:
        return "".join(
            f'''

def {prefix}_{index}(df, limit={index}):
    """Keeps the rows of one band."""
    bands = [band * 2 for band in range(limit) if band % 3]
    return df.where(df.amount.isin(bands)).withColumnRenamed("band_{index}", "band")
'''
            for index in range(80)
        )

    yield "python/helpers/__init__.py", ""
    yield "python/helpers/bands.py", render_functions("band").lstrip()
    for index in range(count):
        if index % 5 == 0:
            entry = "\n\ndef shape(df, spark, parameters):\n    return band_1(step_2(df))\n"
            yield f"python/m{index // 5}.py", "from helpers.bands import band_1\n" + render_functions("step") + entry
        transform_yaml = f"transform_type: python\n    module_path: python/m{index // 5}.py\n    function_name: shape"
        yield (
            f"pipelines/t{index}.yaml",
            render_flowgroup(f"p{index // 20}", f"t{index}", f"{transform_yaml}\n    readMode: stream"),
        )


def generate_bundle(count: int) -> Files:
    yield "databricks.yml", "bundle: {name: bench}\ninclude: [resources/lhp/*.yml]\n"
    yield (
        "config/pipeline_config.yaml",
        "project_defaults:\n  catalog: ${catalog}\n  schema: bronze\n  tags: {team: data}\n",
    )
    yield from generate_plain(count, 10)


class Shape(NamedTuple):
    generate_files: Callable[[int], Files]
    default_size: int
    """The number of instances if the shape has a blueprint, of columns for `wide_table`, otherwise of flowgroups."""


SHAPES = {
    "plain": Shape(generate_plain, 4000),
    "blueprint": Shape(generate_blueprint, 1000),
    "matrix": Shape(generate_matrix, 5000),
    "tenants": Shape(generate_tenants, 600),
    "one_pipeline": Shape(generate_one_pipeline, 2000),
    "heavy_sql": Shape(generate_heavy_sql, 1000),
    "heavy_python": Shape(generate_heavy_python, 1000),
    "bundle": Shape(generate_bundle, 3000),
    "wide_table": Shape(generate_wide_table, 2000),
}


def write_project(root: Path, shape: str, size: int | None = None, *, for_lhp: bool = False) -> None:
    generate_files, default_size = SHAPES[shape]
    if for_lhp and shape == "matrix":
        # LHP has no matrix, so its equivalent project has a file for each instance.
        generate_files = generate_instances
    for name, text in (*BASE_FILES.items(), *generate_files(size or default_size)):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def edit_project(root: Path) -> None:
    """Add a tenant to the matrix, or else rename one flowgroup or tenant, so that the output changes."""
    path = root / MATRIX_PATH
    if path.exists():
        text = path.read_text()
        path.write_text(text.replace("  tenant:\n", f"  tenant:\n    - new{len(text)}\n"))
    else:
        path = next(root.glob("pipelines/**/t0.yaml"))
        path.write_text(path.read_text().replace(': "t0', ': "t0x', 1))
