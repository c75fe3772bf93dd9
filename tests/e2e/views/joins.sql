-- Joins that are not inner, and recursion.

-- name: left_by_key
SELECT t.id, d.city FROM trips t LEFT JOIN docks d ON d.id = t.origin;

-- name: left_to_many
SELECT d.id, t.id AS trip, t.fare FROM docks d LEFT JOIN trips t ON t.origin = d.id AND t.fare > 0 AND d.staffed;

-- name: full_with_duplicates
SELECT s.bike, s.battery, d.racks FROM scans s FULL JOIN docks d ON d.racks = s.battery;

-- name: full_with_condition
SELECT s.trip, s.bike, t.origin FROM scans s FULL JOIN trips t ON t.id = s.trip AND t.origin > s.bike;

-- name: condition_tells_forms_apart
SELECT t.id, r.dock FROM trips t LEFT JOIN rates r ON r.plan = t.plan AND length(t.tip::text) > length(r.price::text);

-- name: nulls_match
SELECT s.trip, d.id FROM scans s JOIN docks d ON d.racks IS NOT DISTINCT FROM s.battery;

-- name: padding_filtered_out
SELECT d.id, t.fare FROM docks d FULL JOIN trips t ON t.origin = d.id WHERE t.fare > 0 OR t.tip < 1;

-- name: reachable_docks
WITH RECURSIVE reach (origin, dock) AS (
  SELECT origin, destination FROM trips
  UNION SELECT r.origin, t.destination FROM reach r JOIN trips t ON t.origin = r.dock)
SELECT * FROM reach;

-- name: recursion_past_a_changing_barrier
WITH RECURSIVE reach (dock) AS (
  SELECT id FROM docks WHERE staffed
  UNION SELECT destination FROM reach JOIN trips ON origin = dock
  WHERE NOT EXISTS (SELECT FROM scans WHERE trip = trips.id AND battery = 0))
SELECT * FROM reach;

-- name: counted_walks
WITH RECURSIVE walk (dock, hops) AS (
  SELECT bike, 0 FROM scans
  UNION ALL SELECT destination, hops + 1 FROM walk JOIN trips ON origin = dock WHERE hops < 3)
SELECT dock, hops, count(*) FROM walk GROUP BY dock, hops;
