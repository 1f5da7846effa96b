name: ingest_csv
description: Streams the CSV files of one landing directory into a bronze table.

parameters:
  - name: table
    required: true
  - name: directory
    required: true
    description: Under the environment's landing volume.
  - name: columns
    required: true
    description: A column file, for schema hints.
  - name: delimiter
    default: ","

actions:
  - name: "load_{{ table }}"
    type: load
    source:
      type: cloudfiles
      path: "${landing}/{{ directory }}"
      format: csv
      options:
        header: true
        delimiter: "{{ delimiter }}"
        cloudFiles.schemaHints: "{{ columns }}"
    target: "v_{{ table }}_files"

  - name: "write_{{ table }}"
    type: write
    source: "v_{{ table }}_files"
    write_target:
      type: streaming_table
      catalog: ${catalog}
      schema: bronze
      table: "{{ table }}"
