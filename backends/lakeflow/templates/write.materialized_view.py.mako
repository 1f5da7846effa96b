<%! from lhpc.ir.fusion import find_fused_transform %>\
<%
    view = action.write_target
    extra_arguments = {"refresh_policy": view.refresh_policy}
    transform = find_fused_transform(action, module.flowgroup.actions) if module.fuses_expectations else None
    reader = transform or action
%>\
@dp.materialized_view(${module.render_template("table_arguments", action, table_kind="Materialized view", extra_arguments=extra_arguments)})
${module.render_expectations(transform.rules if transform else view.rules)}\
${module.render_function_header(view.table, action.description or f"Write to {view.name}", view.name)}
    ${module.render_return(reader, f"spark.sql({format_query(view.sql)})" if view.sql else module.render_read(reader, reader.sources[0]))}
