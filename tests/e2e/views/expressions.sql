-- Row comparisons, whole rows, subscripts, and calls that are polymorphic or name their arguments.

-- name: rows_in_order
SELECT id FROM trips WHERE (origin, destination, fare) >= (3, 2, 2.5);

-- name: rows_in_list
SELECT id, (origin, plan) IN ((1, 'day'), (2, 'year')) AS listed,
       (origin, destination) NOT IN ((1, 2), (destination, origin)) AS unlisted
FROM trips;

-- name: joined_on_rows
SELECT t.id, r.price FROM trips t JOIN rates r ON (t.origin, t.plan) = (r.dock, r.plan);

-- name: rows_not_distinct
SELECT a.trip, count(*) FROM scans a JOIN scans b
  ON (a.bike, a.battery) IS NOT DISTINCT FROM (b.bike, b.battery)
GROUP BY a.trip;

-- name: rows_of_nulls
SELECT trip, (bike, battery) IS NULL AS neither, (bike, battery) IS NOT NULL AS both_known FROM scans;

-- name: whole_rows
SELECT d::text, (d).city, ROW(d.*, racks + 1)::text AS longer FROM docks d;

-- name: padded_whole_rows
SELECT d.id, count(s) AS seen, min(s::text) AS least_row
FROM docks d LEFT JOIN scans s ON s.bike IS NOT DISTINCT FROM d.racks
GROUP BY d.id;

-- name: row_beside_subquery
SELECT id, (origin, fare) = (SELECT min(dock), max(price) FROM rates) AS cheapest FROM trips;

-- name: computed_subscripts
SELECT trip, (ARRAY[bike, battery, trip])[bike] AS picked,
       (ARRAY[bike, battery, trip])[battery:]::text AS rest
FROM scans;

-- name: quantified_arrays
SELECT id, origin = ANY (ARRAY[destination, 1]) AS near, fare > ALL (ARRAY[tip, 1]) AS dear,
       plan LIKE ANY ('{d%,%r}') AS lower_case
FROM trips;

-- name: named_and_variadic_arguments
SELECT id, make_interval(hours => racks, days => id), concat_ws('/', VARIADIC ARRAY[city, 'x']) FROM docks;

-- name: compatible_arguments
SELECT id, array_append(ARRAY[origin], tip)::text, coalesce(ARRAY[id], ARRAY[fare])::text FROM trips;
