name: customers
columns:
  - {name: id, type: BIGINT}
  - {name: name, type: STRING}
  - {name: segment, type: STRING}
  - {name: country, type: STRING}
  - {name: updated_at, type: TIMESTAMP}
