name: orders
columns:
  - {name: id, type: BIGINT}
  - {name: customer_id, type: BIGINT}
  - {name: status, type: STRING}
  - {name: amount, type: "DECIMAL(12,2)"}
  - {name: discount, type: "DECIMAL(12,2)"}
  - {name: ordered_at, type: TIMESTAMP}
