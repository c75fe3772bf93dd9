-- The queries of test_views_match_postgres.py, each under its name. One may read those above it.
-- Floats are multiples of a power of two, so that their sums do not depend on the order of rows.

-- name: keyed_rows
SELECT * FROM trips;

-- name: duplicate_rows
SELECT * FROM scans;

-- name: key_dropped
SELECT city, staffed FROM docks;

-- name: output_names
SELECT d.id, racks * 2, city::varchar, CAST(racks AS numeric), nullif(city, ''), opened AS "First Day",
       CASE WHEN staffed THEN 'yes' END
FROM docks d;

-- name: integers
SELECT battery + battery AS small, battery * bike AS medium, trip - battery AS large, -battery AS negated,
       (battery - 3) / 2 AS half, (battery - 3) % 2 AS rest, bike / nullif(battery, 0) AS guarded
FROM scans;

-- name: decimals
SELECT id, fare * 1.19 AS gross, fare - tip AS net, fare / 7 AS daily, tip % 0.4 AS rest,
       (fare * tip)::numeric(10,1) AS rounded, fare::integer AS whole
FROM trips;

-- name: floats
SELECT id, km * 1.1 AS padded, km / 3 AS third, grade * grade AS squared, grade + km AS widened,
       fare * km AS mixed, km::integer AS to_even, km::text AS spelled
FROM trips;

-- name: times
SELECT id, began + lasted AS ended, paid - lasted AS before, began::date + 30 AS due, paid - began AS lag,
       lasted * 2 AS twice, began::timestamptz AS zoned, began::date - DATE '2024-01-01' AS days
FROM trips;

-- name: conditionals
SELECT id, CASE plan WHEN 'day' THEN 1 WHEN 'year' THEN 0.5 ELSE tip END AS rate,
       CASE WHEN fare <> 0 THEN 10 / fare END AS inverse, coalesce(tip, fare, -1) AS first_known
FROM trips;

-- name: unknowns
SELECT id, staffed AND racks > 1 AS both_hold, staffed OR racks > 1 AS either, NOT staffed AS closed,
       staffed IS NOT FALSE AS maybe, racks IN (0, 2, NULL) AS listed, city IS DISTINCT FROM 'Oslo' AS away
FROM docks;

-- name: filters
SELECT id, plan, fare FROM trips
WHERE NOT (plan = 'day' AND fare < 3) AND (began >= '2024-02-29' OR lasted < INTERVAL '1 hour');

-- name: text_order
SELECT id, city || '!' AS shout FROM docks WHERE city BETWEEN 'O' AND 'z' OR city > 'Å';

-- name: join_by_key
SELECT t.id, d.city, t.fare FROM trips t JOIN docks d ON d.id = t.origin;

-- name: join_duplicates
SELECT a.bike, b.battery FROM scans a JOIN scans b ON a.trip = b.trip;

-- name: join_four
SELECT o.city AS origin, d.city AS destination, s.bike
FROM docks o, scans s, docks d, trips t
WHERE t.origin = o.id AND t.destination = d.id AND s.trip = t.id;

-- name: join_composite_key
SELECT t.id, r.price FROM trips t JOIN rates r ON r.dock = t.origin AND r.plan = t.plan;

-- name: join_using
SELECT * FROM rates JOIN (SELECT id, plan FROM trips) t USING (plan);

-- name: join_across_types
SELECT t.id, s.bike, r.dock FROM trips t JOIN scans s ON s.battery = t.origin JOIN rates r ON r.price = t.tip;

-- name: join_with_residual
SELECT a.id AS cheap, b.id AS dear FROM trips a JOIN trips b ON a.id % 3 = b.id % 3 AND a.fare < b.fare;

-- name: join_without_equality
SELECT d.id, r.dock, r.plan FROM docks d JOIN rates r ON r.price > d.racks;

-- name: grouped
SELECT plan, count(*), count(tip) AS tips, sum(fare), avg(fare), min(fare), max(fare) FROM trips GROUP BY plan;

-- name: grouped_integers
SELECT bike % 2 AS side, sum(battery) AS a, sum(bike) AS b, sum(trip) AS c, avg(battery) AS d, avg(trip) AS e,
       min(battery) AS f
FROM scans GROUP BY 1;

-- name: grouped_scales
SELECT origin, sum(tip), avg(tip) FROM trips GROUP BY origin;

-- name: grouped_floats
SELECT origin, sum(km) AS a, avg(km) AS b, sum(grade) AS c, avg(grade) AS d, max(km) AS e FROM trips GROUP BY origin;

-- name: grouped_times
SELECT destination, min(began), max(paid), sum(lasted), avg(lasted), max(lasted) AS longest
FROM trips GROUP BY destination;

-- name: grouped_by_nulls
SELECT city, staffed, count(*), max(opened), min(city) AS same FROM docks GROUP BY city, staffed;

-- name: grouped_by_primary_key
SELECT d.id, d.city, d.racks, sum(t.fare) FROM docks d JOIN trips t ON t.origin = d.id GROUP BY d.id;

-- name: with_having
SELECT bike, max(battery) - min(battery) AS drain FROM scans GROUP BY bike HAVING count(*) > 1 AND sum(trip) > 5;

-- name: one_row
SELECT count(*), sum(fare), avg(origin), min(plan), max(began) FROM trips;

-- name: one_row_of_few
SELECT count(*), max(id), sum(tip) FROM trips WHERE plan = 'year' AND fare > 10;

-- name: one_row_or_none
SELECT sum(racks) FROM docks HAVING count(*) % 2 = 0;

-- name: distinct_rows
SELECT DISTINCT bike, battery FROM scans;

-- name: distinct_after_join
SELECT DISTINCT d.city, t.plan FROM docks d JOIN trips t ON t.destination = d.id;

-- name: unions
SELECT battery AS amount, 'scan' AS kind FROM scans
UNION ALL SELECT fare, plan FROM trips
UNION ALL SELECT NULL, city FROM docks;

-- name: flows
SELECT dock, sum(change) FROM (SELECT origin, -1 FROM trips UNION ALL SELECT destination, 1 FROM trips) f (dock, change)
GROUP BY dock;

-- name: histogram
SELECT seen, count(*) FROM (SELECT count(*) AS seen FROM scans GROUP BY trip) s GROUP BY seen;

-- name: dearest
SELECT t.id, t.plan FROM trips t JOIN grouped g ON g.plan = t.plan AND g.max = t.fare;

-- name: on_duplicates
SELECT battery, count(*) FROM join_duplicates GROUP BY battery;

-- name: diamond
SELECT g.plan, g.sum / nullif(o.sum, 0) AS share, h.seen FROM grouped g, one_row o, histogram h WHERE h.seen = g.tips;

-- name: with_series
SELECT d.id, rack FROM docks d JOIN generate_series(1, 3) rack ON rack <= d.racks;
