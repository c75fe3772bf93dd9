-- What is in stock now, and a message whenever an item runs low or has been refilled.

CREATE TABLE items (sku text PRIMARY KEY, reorder_below integer NOT NULL);

-- Deliveries are positive and sales negative.
CREATE SOURCE movements (sku text, quantity integer)
WITH (connector = 'kafka', topic = 'movements', properties.bootstrap.server = 'localhost:9092')
FORMAT PLAIN ENCODE JSON;

CREATE MATERIALIZED VIEW stock AS
SELECT sku, sum(quantity) AS on_hand FROM movements GROUP BY sku;

-- An item's message is replaced while it stays low, and followed by a tombstone when it is not.
CREATE SINK low_stock AS
SELECT sku, coalesce(on_hand, 0) AS on_hand
FROM items LEFT JOIN stock USING (sku)
WHERE coalesce(on_hand, 0) < reorder_below
WITH (connector = 'kafka', topic = 'low_stock', properties.bootstrap.server = 'localhost:9092',
      primary_key = 'sku')
FORMAT UPSERT ENCODE JSON;
