-- Revenue per store every five minutes, from a topic of orders.

-- An order may come up to ten seconds after a later one. A quiet partition holds nothing back for
-- more than a minute, and when all are quiet, the last window still closes.
CREATE SOURCE orders (
  store text,
  amount numeric(10, 2),
  at timestamp,
  WATERMARK FOR at AS at - interval '10 seconds'
) WITH (
  connector = 'kafka', topic = 'orders', properties.bootstrap.server = 'localhost:9092',
  watermark.idle_timeout = '1 minute', watermark.follow_clock = true
) FORMAT PLAIN ENCODE JSON;

-- For a dashboard: the open window is there too, with its figures so far.
CREATE MATERIALIZED VIEW revenue AS
SELECT store, window_start, count(*) AS orders, sum(amount) AS revenue
FROM tumble(orders, at, interval '5 minutes')
GROUP BY store, window_start;

-- For the books: each row appears once, when it is final, and stays for a year.
CREATE MATERIALIZED VIEW closed_revenue WITH (retention = '365 days') AS
SELECT store, window_start, sum(amount) AS revenue
FROM tumble(orders, at, interval '5 minutes')
GROUP BY store, window_start
EMIT ON WINDOW CLOSE;
