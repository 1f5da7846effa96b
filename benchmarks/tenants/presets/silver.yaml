name: silver
extends: bronze
defaults:
  write_actions:
    streaming_table:
      table_properties: {layer: silver, delta.autoOptimize.optimizeWrite: "true"}
