% if action.creates_table:
<%
    table = action.write_target
    rules = {"expect_all": table.expect_all, "expect_all_or_drop": table.expect_all_or_drop, "expect_all_or_fail": table.expect_all_or_fail}
%>\
% if action.kind == "write.table":
dp.create_table(${module.render_template("table_arguments", action, table_kind="Managed table", extra_arguments=rules)})
% else:
dp.create_streaming_table(${module.render_template("table_arguments", action, table_kind="Streaming table", extra_arguments=rules)})
% endif
% endif
