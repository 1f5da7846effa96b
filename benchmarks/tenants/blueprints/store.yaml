name: store
parameters:
  - {name: tenant, required: true}
  - {name: region, required: true}
  - {name: file_format, default: json}
  - {name: currency, default: EUR}
flowgroups:
  - pipeline: "%{tenant}_ingest"
    flowgroup: "%{tenant}_orders_raw"
    use_template: ingest
    template_parameters: {tenant: "%{tenant}", entity: orders, file_format: "%{file_format}"}
  - pipeline: "%{tenant}_ingest"
    flowgroup: "%{tenant}_customers_raw"
    use_template: ingest
    template_parameters: {tenant: "%{tenant}", entity: customers, file_format: "%{file_format}"}
  - pipeline: "%{tenant}_ingest"
    flowgroup: "%{tenant}_orders"
    presets: [silver]
    actions:
      - name: read_orders
        type: load
        readMode: stream
        source: {type: delta, catalog: "${catalog}", schema: "%{tenant}", table: orders_raw}
        target: v_orders_bronze
      - name: clean_orders
        type: transform
        transform_type: sql
        sql_path: sql/clean_orders.sql
        source: v_orders_bronze
        target: v_orders_clean
      - name: check_orders
        type: transform
        transform_type: data_quality
        expectations_file: expectations/rows.yaml
        source: v_orders_clean
        target: v_orders_checked
      - name: write_orders
        type: write
        source: v_orders_checked
        write_target:
          type: streaming_table
          catalog: ${catalog}
          schema: "%{tenant}"
          table: orders
          cluster_columns: [day]
          table_properties: {region: "%{region}"}
  - pipeline: "%{tenant}_ingest"
    flowgroup: "%{tenant}_customers"
    presets: [silver]
    actions:
      - name: read_customers
        type: load
        readMode: stream
        source: {type: delta, catalog: "${catalog}", schema: "%{tenant}", table: customers_raw}
        target: v_customers_bronze
      - name: write_customers
        type: write
        source: v_customers_bronze
        write_target:
          type: streaming_table
          mode: cdc
          catalog: ${catalog}
          schema: "%{tenant}"
          table: customers
          cdc_config: {keys: [id], sequence_by: updated_at, scd_type: 2}
  - pipeline: "%{tenant}_reports"
    flowgroup: "%{tenant}_daily_sales"
    actions:
      - name: read_orders
        type: load
        readMode: batch
        source: {type: delta, catalog: "${catalog}", schema: "%{tenant}", table: orders}
        target: v_orders
      - name: read_customers
        type: load
        readMode: batch
        source: {type: delta, catalog: "${catalog}", schema: "%{tenant}", table: customers}
        target: v_customers
      - name: sum_sales
        type: transform
        transform_type: sql
        sql_path: sql/daily_sales.sql
        source: [v_orders, v_customers]
        target: v_sales
      - name: label_sales
        type: transform
        transform_type: sql
        sql: SELECT *, '%{region}' AS region, '%{currency}' AS currency FROM v_sales
        source: v_sales
        target: v_daily_sales
      - name: write_daily_sales
        type: write
        source: v_daily_sales
        write_target:
          type: materialized_view
          catalog: ${catalog}
          schema: "%{tenant}"
          table: daily_sales
          comment: "Daily sales of %{tenant}, in %{currency}"
