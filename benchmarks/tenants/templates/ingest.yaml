name: ingest
presets: [bronze]
parameters:
  - {name: tenant, required: true}
  - {name: entity, required: true}
  - {name: file_format, required: true}
actions:
  - name: "load_{{ entity }}"
    type: load
    operational_metadata: [_loaded_at]
    source:
      type: cloudfiles
      path: "${landing}/{{ tenant }}/{{ entity }}"
      format: "{{ file_format }}"
      options:
        cloudFiles.maxFilesPerTrigger: 50
        cloudFiles.schemaHints: "schemas/{{ entity }}.yaml"
    target: "v_{{ entity }}_raw"
  - name: "write_{{ entity }}_raw"
    type: write
    source: "v_{{ entity }}_raw"
    write_target:
      type: streaming_table
      catalog: ${catalog}
      schema: "{{ tenant }}"
      table: "{{ entity }}_raw"
