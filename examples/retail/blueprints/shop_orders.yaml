name: shop_orders
description: One shop's orders, from its own bronze pipeline into the silver table that all shops share.

parameters:
  - name: shop
    required: true
  - name: country
    required: true
  - name: delimiter
    default: ","
    description: What the shop's till puts between fields.

flowgroups:
  - pipeline: "%{shop}_bronze"
    flowgroup: "%{shop}_orders_ingest"
    presets: [bronze]
    use_template: ingest_csv
    template_parameters:
      table: "%{shop}_orders"
      directory: "%{shop}/orders"
      columns: schemas/till_orders.yaml
      delimiter: "%{delimiter}"

  - pipeline: retail_silver
    flowgroup: "%{shop}_orders_clean"
    actions:
      - name: "load_%{shop}_orders"
        type: load
        readMode: stream
        source:
          type: delta
          catalog: ${catalog}
          schema: bronze
          table: "%{shop}_orders"
        target: "v_%{shop}_till"

      - name: "rename_%{shop}_orders"
        type: transform
        transform_type: schema
        source: "v_%{shop}_till"
        schema_file: schema_transforms/orders.yaml
        enforcement: strict
        target: "v_%{shop}_renamed"

      - name: "price_%{shop}_orders"
        type: transform
        transform_type: sql
        source: "v_%{shop}_renamed"
        sql: |
          SELECT '%{shop}' AS shop, '%{country}' AS country, order_id, customer_id, sku, order_date, quantity,
                 CAST(quantity * unit_price AS DECIMAL(12, 2)) AS amount
          FROM stream(v_%{shop}_renamed)
        target: "v_%{shop}_priced"

      - name: "check_%{shop}_orders"
        type: transform
        transform_type: data_quality
        source: "v_%{shop}_priced"
        expectations_file: expectations/orders.yaml
        target: "v_%{shop}_checked"

      - name: "write_%{shop}_orders"
        type: write
        source: "v_%{shop}_checked"
        write_target:
          type: streaming_table
          catalog: ${catalog}
          schema: silver
          table: orders
          create_table: false
