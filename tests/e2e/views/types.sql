-- Arrays, records, JSON, bytea, uuid, time and char as values, keys and sort keys.

-- name: grouped_by_array
SELECT ARRAY[origin, destination] AS route, count(*) FROM trips GROUP BY 1;

-- name: distinct_records
SELECT (pair).f1 AS plan, (pair).f2 AS fare FROM (SELECT DISTINCT ROW(plan, fare) AS pair FROM trips) pairs;

-- name: joined_on_arrays
SELECT a.id, b.id AS back FROM trips a JOIN trips b ON ARRAY[a.origin, a.destination] = ARRAY[b.destination, b.origin];

-- name: extreme_arrays
SELECT bike, min(ARRAY[battery, trip]), max(ARRAY[battery, trip]) FROM scans GROUP BY bike;

-- name: grouped_by_jsonb
SELECT ('{"racks": ' || racks || ', "a": [true]}')::jsonb AS doc, count(*) FROM docks GROUP BY 1;

-- name: numbers_through_jsonb
SELECT id, fare::text::jsonb::numeric AS exact, fare::text::jsonb::integer AS rounded, fare::text::json FROM trips;

-- name: padded_cities
SELECT city::char(5) AS padded, count(*), max(city::char(7)) FROM docks GROUP BY 1;

-- name: chars_of_two_lengths
SELECT t.id, r.dock FROM trips t JOIN rates r ON t.plan::char(4) = r.plan::char(9);

-- name: times_of_day
SELECT began::time(0) AS at, min(paid::time), max(lasted::time) FROM trips GROUP BY 1;

-- name: bytes_with_zeros
SELECT ('\x' || repeat('00', racks))::bytea AS zeros, count(*) FROM docks GROUP BY 1;

-- name: distinct_uuids
SELECT DISTINCT lpad(bike::text, 32, '0')::uuid AS bike FROM scans;

-- name: arrays_cast_by_element
SELECT id, ARRAY[fare, tip]::integer[] AS whole, ARRAY[plan]::char(2)[] AS short, ARRAY[began]::text AS printed FROM trips;

-- name: first_by_record
SELECT id FROM trips ORDER BY ROW(plan, fare) DESC, id LIMIT 3;
