-- Subqueries, LATERAL, set operations and the first rows of a group.

-- name: counts_by_equality_and_by_range
SELECT id, (SELECT count(*) FROM trips WHERE origin = d.id) AS leaving,
       (SELECT count(*) FROM trips WHERE origin > d.racks HAVING count(*) <> 2) AS beyond
FROM docks d;

-- name: argument_with_several_forms
SELECT id, (SELECT max(t.tip::text || plan) FROM rates WHERE dock < t.origin) FROM trips t;

-- name: lookup_by_key
SELECT id, (SELECT city FROM docks WHERE id = t.origin),
       (SELECT 1 FROM rates WHERE dock = t.origin AND plan = t.plan) AS rated
FROM trips t;

-- name: division_behind_a_guard
SELECT trip, CASE WHEN battery <> 0 THEN (SELECT count(*) FROM docks WHERE id = 6 / s.battery) END FROM scans s;

-- name: three_valued
SELECT id, racks IN (SELECT battery FROM scans WHERE trip = d.id) AS seen,
       (id, racks) NOT IN (SELECT bike, battery FROM scans WHERE trip < 2) AS unseen,
       racks = ALL (SELECT battery FROM scans WHERE trip = d.id) AS always
FROM docks d;

-- name: not_in_under_or
SELECT id FROM docks WHERE staffed OR racks NOT IN (SELECT bike FROM scans WHERE trip = 3);

-- name: aggregate_of_the_outer_query
SELECT plan, (SELECT count(*) FROM docks WHERE id < max(t.origin)) FROM trips t GROUP BY plan;

-- name: full_join_inside
SELECT id, (SELECT count(*) FROM (SELECT bike FROM scans WHERE trip = d.id) s
            FULL JOIN (SELECT dock FROM rates WHERE dock > d.racks) r ON dock = bike)
FROM docks d;

-- name: subquery_in_outer_join
SELECT d.id, t.id AS trip FROM docks d
LEFT JOIN trips t ON t.origin = d.id AND t.fare = (SELECT max(fare) FROM trips WHERE origin = d.id);

-- name: recursion_for_each_row
SELECT id, (WITH RECURSIVE reach (dock) AS (SELECT d.id UNION SELECT destination FROM trips JOIN reach ON origin = dock)
            SELECT count(*) FROM reach)
FROM docks d;

-- name: limit_for_each_row
SELECT id, ARRAY(SELECT id FROM trips WHERE origin <= d.id ORDER BY id DESC LIMIT d.racks) FROM docks d;

-- name: lateral_chain
SELECT d.id, n, last.id AS trip FROM docks d, generate_series(1, racks) n
LEFT JOIN LATERAL (SELECT id FROM trips WHERE origin = n AND destination <> d.id ORDER BY id DESC LIMIT 1) last ON true;

-- name: bags
SELECT bike FROM scans INTERSECT ALL SELECT origin FROM trips EXCEPT ALL SELECT racks FROM docks;

-- name: ordered_input_of_an_aggregate
SELECT string_agg(city, '/') FROM (SELECT city FROM docks ORDER BY id DESC) s;

-- name: lateral_behind_where
SELECT trip, n FROM scans s, LATERAL (SELECT count(*) AS n FROM docks WHERE id < 6 / s.battery) near
WHERE battery <> 0;

-- name: uncorrelated_division
SELECT id FROM docks WHERE racks IN (SELECT 6 / battery FROM scans WHERE battery <> 0);

-- name: recursion_in_both_directions
WITH RECURSIVE near (id) AS (
  SELECT 1::bigint UNION (WITH last AS (TABLE near)
                  SELECT bike FROM scans JOIN last ON trip = id UNION SELECT trip FROM scans JOIN last ON bike = id))
SELECT id FROM near;
