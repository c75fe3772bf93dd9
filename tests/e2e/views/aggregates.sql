-- Aggregates beyond the basic five, and grouping sets.

-- name: distinct_with_filters
SELECT plan, count(DISTINCT origin) AS origins, count(DISTINCT origin) FILTER (WHERE fare > 2) AS paying,
       count(DISTINCT destination) FILTER (WHERE km > 0) AS reached, count(DISTINCT (origin, tip)) AS pairs,
       max(began), count(*) FILTER (WHERE tip > 0) AS tipped
FROM trips GROUP BY plan;

-- name: flags_and_bits
SELECT bike, bool_and(battery > 1), bool_or(trip = battery), bit_and(battery), bit_or(-trip), bit_xor(trip)
FROM scans GROUP BY bike;

-- name: exact_spread
SELECT origin, variance(fare), stddev_pop(fare), var_pop(DISTINCT destination), stddev(id) FROM trips GROUP BY origin;

-- name: float_spread
SELECT plan, var_pop(grade)::numeric(12,4), covar_samp(grade, id)::numeric(12,4), regr_count(km, grade), regr_avgy(km, grade)
FROM trips GROUP BY plan;

-- name: lists_with_duplicates
SELECT bike, array_agg(battery ORDER BY battery DESC), array_agg(DISTINCT trip) FILTER (WHERE battery > 1) AS charged,
       count(*)
FROM scans GROUP BY bike;

-- name: table_of_pairs
SELECT array_agg(ARRAY[id, racks] ORDER BY id) FROM docks;

-- name: joined_text
SELECT staffed, string_agg(city, racks::text ORDER BY opened, id), string_agg(DISTINCT city, ',') AS cities
FROM docks GROUP BY staffed;

-- name: json_lists
SELECT origin, jsonb_agg(began ORDER BY id), jsonb_object_agg(id, plan), json_agg(fare ORDER BY id DESC)::text
FROM trips GROUP BY origin;

-- name: quantiles
SELECT plan, percentile_cont(0.5) WITHIN GROUP (ORDER BY km), percentile_disc(ARRAY[0.1, 0.9]) WITHIN GROUP (ORDER BY paid DESC)
FROM trips GROUP BY plan;

-- name: most_frequent
SELECT bike, mode() WITHIN GROUP (ORDER BY battery), mode() WITHIN GROUP (ORDER BY trip DESC) FILTER (WHERE battery > 0) AS last,
       min(trip)
FROM scans GROUP BY bike;

-- name: rolled_up
SELECT d.city, t.plan, grouping(d.city, t.plan), sum(t.fare), count(DISTINCT t.destination)
FROM trips t JOIN docks d ON d.id = t.origin GROUP BY ROLLUP (d.city, t.plan);

-- name: cubed
SELECT bike, battery % 2 AS odd, count(*), max(trip) FROM scans GROUP BY CUBE (bike, battery % 2), GROUPING SETS ((), ());
