-- Scalar functions of text, numbers, times and bytes.

-- name: text_edits
SELECT id, initcap(city), reverse(city), translate(city, 'Åso', 'A5'), overlay(city PLACING '-' FROM racks + 1),
       chr(id + 945), to_hex(-id)
FROM docks;

-- name: text_built
SELECT concat(city, racks, staffed), concat_ws('/', opened, city), city || staffed AS flagged,
       format('%2$-8s|%1$3s|%2$L', racks, city), quote_nullable(opened), quote_ident(city)
FROM docks;

-- name: patterns_from_rows
SELECT d.id, r.dock, r.plan, regexp_instr(d.city, '[' || r.plan || ']', 1, 1, 0, 'i')
FROM docks d JOIN rates r ON d.city ~* ('[' || r.plan || ']');

-- name: regex_parts
SELECT id, regexp_match(began::text, '(\d+)-(\d+)(x)?'), regexp_replace(lasted::text, '\m(\d+) (\w)\w*', '\1\2', 'g'),
       substring(paid::text FROM ' .*?:'), plan SIMILAR TO '(d|y)_+' AS lower_case
FROM trips;

-- name: letters_counted
SELECT letter, count(*) FROM docks, regexp_split_to_table(lower(city), '') AS letter GROUP BY letter;

-- name: numbers_found
SELECT id, found[1] AS digits FROM trips, regexp_matches(fare::text, '\d+', 'g') AS found;

-- name: exact_powers
SELECT id, ln(abs(fare) + 0.5), log(2, abs(tip) + 1), exp(tip), abs(fare) ^ 0.3 AS damped, gcd(fare, tip), trim_scale(tip)
FROM trips;

-- name: fare_histogram
SELECT width_bucket(fare, 0, 20, 8) AS bucket, count(*), max(cosd(grade)), min(cbrt(km)) FROM trips GROUP BY 1;

-- name: local_days
SELECT date_trunc('day', paid, 'Pacific/Auckland') AS day, (paid AT TIME ZONE 'America/St_Johns')::time AS clock, count(*)
FROM trips GROUP BY 1, 2;

-- name: ages
SELECT t.id, age(t.began, d.opened), justify_interval(t.lasted * 17), date_bin('7 hours', t.began, d.opened::timestamp),
       (t.began, t.lasted) OVERLAPS (d.opened::timestamp, INTERVAL '30 days') AS early
FROM trips t JOIN docks d ON d.id = t.origin;

-- name: receipts
SELECT to_char(began, 'Dy FMDDth FMMonth YYYY, HH:MI am') AS day, to_char(lasted, 'DD HH24:MI:SS') AS length,
       to_char(fare, 'FM9,990.00PR') AS total, to_date(to_char(began, 'IYYY IW'), 'IYYY IW') AS monday
FROM trips;

-- name: digests
SELECT md5(city), encode(sha224(convert_to(city, 'UTF8')), 'base64'), count(*) FROM docks GROUP BY 1, 2;
