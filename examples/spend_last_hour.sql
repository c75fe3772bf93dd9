-- What each customer has spent in the last hour. A purchase leaves the sum by itself.

CREATE SOURCE purchases (customer text, amount numeric(10, 2), at timestamptz)
WITH (connector = 'kafka', topic = 'purchases', properties.bootstrap.server = 'localhost:9092')
FORMAT PLAIN ENCODE JSON;

CREATE MATERIALIZED VIEW recent_spend AS
SELECT customer, sum(amount) AS spent
FROM purchases
WHERE at > now() - interval '1 hour'
GROUP BY customer;
