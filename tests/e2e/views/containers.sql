-- The functions of arrays and JSON, and those that return sets.

-- name: array_parts
SELECT id, (ARRAY[origin, destination, 7])[id::integer % 4] AS picked, (ARRAY[origin, destination, 7])[origin:] AS rest FROM trips;

-- name: array_edits
SELECT id, array_remove(ARRAY[origin, destination] || 3, 3) AS kept, array_position(ARRAY[fare, tip], 2.5),
       array_to_string(ARRAY[plan, 'x'], '/', '-')
FROM trips;

-- name: any_and_all
SELECT id, origin = ANY (ARRAY[destination, 2]) AS listed, origin > ALL ('{1,3}') AS above, plan LIKE ANY ('{d%,%r}') AS named FROM trips;

-- name: joined_on_any
SELECT d.id, count(*) FROM docks d JOIN trips t ON d.id = ANY (ARRAY[t.origin, t.destination]) GROUP BY d.id;

-- name: overlapping_arrays
SELECT d.id, s.trip FROM docks d JOIN scans s ON ARRAY[d.id, d.racks] && ARRAY[s.bike, s.battery];

-- name: unnested_stops
SELECT dock, place, count(*) FROM trips, unnest(ARRAY[origin, destination]) WITH ORDINALITY AS stops (dock, place) GROUP BY 1, 2;

-- name: series_per_row
SELECT d.id, rack FROM docks d LEFT JOIN LATERAL generate_series(1, d.racks) rack ON true;

-- name: sets_side_by_side
SELECT trip, generate_series(1, bike), unnest(ARRAY[battery, NULL]) FROM scans;

-- name: rows_as_json
SELECT row_to_json(t)::text AS written, to_jsonb(t) - 'id' AS doc FROM trips t;

-- name: json_members
SELECT key, count(value), max(value) FROM docks d, jsonb_each_text(to_jsonb(d)) GROUP BY key;

-- name: json_edits
SELECT jsonb_strip_nulls(jsonb_set(jsonb_build_object('city', city, 'racks', ARRAY[racks]), '{racks,1}', to_jsonb(id))) AS doc FROM docks;

-- name: json_filters
SELECT id, to_jsonb(t) ->> 'plan' AS plan FROM trips t WHERE to_jsonb(t) @> '{"tip": 1}' OR to_jsonb(t) @? '$.fare ? (@ > 2.5)';

-- name: json_path_items
SELECT id, item FROM trips, jsonb_path_query(jsonb_build_array(origin, plan, tip), '$[*] ? (@ >= 1 || @ starts with "d")') item;

-- name: records_from_json
SELECT t.id, r.* FROM trips t, jsonb_to_record(to_jsonb(t)) AS r (origin bigint, plan text, fare numeric(8, 1));
