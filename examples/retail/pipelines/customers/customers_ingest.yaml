pipeline: crm_bronze
flowgroup: customers_ingest
presets: [bronze]
use_template: ingest_csv
template_parameters:
  table: customer_changes
  directory: crm/customers
  columns: schemas/customer_changes.yaml
