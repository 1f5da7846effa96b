WITH current_customers AS (
  SELECT id, segment FROM v_customers WHERE __END_AT IS NULL
)
SELECT o.day, c.segment, count(*) AS order_count, sum(o.amount) AS revenue
FROM v_orders o
LEFT JOIN current_customers c ON c.id = o.customer_id
GROUP BY o.day, c.segment
