-- Two rules that flag a card, as one job in Flink's dialect.

CREATE TABLE payments (
  card STRING,
  amount DECIMAL(10, 2),
  paid TIMESTAMP(3),
  WATERMARK FOR paid AS paid - INTERVAL '5' SECOND
) WITH (
  'connector' = 'kafka',
  'topic' = 'payments',
  'properties.bootstrap.servers' = 'localhost:9092',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

CREATE TABLE alerts (card STRING, reason STRING, raised TIMESTAMP(3)) WITH (
  'connector' = 'kafka',
  'topic' = 'alerts',
  'properties.bootstrap.servers' = 'localhost:9092',
  'format' = 'json'
);

EXECUTE STATEMENT SET BEGIN

-- Velocity: a fourth payment within a minute.
INSERT INTO alerts
SELECT card, 'velocity', paid
FROM (
  SELECT card, paid, COUNT(*) OVER (
    PARTITION BY card ORDER BY paid RANGE BETWEEN INTERVAL '1' MINUTE PRECEDING AND CURRENT ROW
  ) AS recent
  FROM payments)
WHERE recent = 4;

-- Card testing: two or more tiny payments, and then a large one.
INSERT INTO alerts
SELECT card, 'card testing', raised
FROM payments MATCH_RECOGNIZE (
  PARTITION BY card ORDER BY paid
  MEASURES large.paid AS raised
  AFTER MATCH SKIP PAST LAST ROW
  PATTERN (tiny{2,} large) WITHIN INTERVAL '10' MINUTE
  DEFINE tiny AS tiny.amount < 2, large AS large.amount > 500);

END;
