<%
    source = action.source
    dataframe = f"{module.render_reader(action)}{module.render_options(source.options)}.table({format_literal(quote_identifier(source.name))})"
    for clause in source.where_clause:
        dataframe += f".where({format_literal(clause)})"
    if source.select_columns:
        dataframe += f".select({format_literal(source.select_columns)})"
%>\
${module.render_view_header(action, f"Delta source: {source.name}")}
    ${module.render_return(action, dataframe)}
