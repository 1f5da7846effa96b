SELECT
  id,
  customer_id,
  lower(trim(status)) AS status,
  amount - coalesce(discount, 0) AS amount,
  to_date(ordered_at) AS day
FROM stream(v_orders_bronze)
WHERE status <> 'test'
