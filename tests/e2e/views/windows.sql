-- Window functions and leading rows. Where position matters, rows that tie are identical.

-- name: standings_by_plan
SELECT id, rank() OVER w, dense_rank() OVER w, percent_rank() OVER w, cume_dist() OVER w FROM trips
WINDOW w AS (PARTITION BY plan ORDER BY tip NULLS FIRST);

-- name: copies_keep_their_places
SELECT bike, battery, row_number() OVER w, lag(battery) OVER w, sum(battery) OVER (w ROWS UNBOUNDED PRECEDING)
FROM scans WINDOW w AS (PARTITION BY bike ORDER BY battery);

-- name: shifts_by_a_column
SELECT id, lead(fare, origin - 3, tip) OVER (ORDER BY id), ntile(5) OVER (ORDER BY id DESC) FROM trips;

-- name: range_of_dates
SELECT id, count(*) OVER (ORDER BY opened DESC RANGE BETWEEN '4 years' PRECEDING AND '1 day' FOLLOWING) FROM docks;

-- name: range_of_floats
SELECT id, max(fare) OVER (PARTITION BY origin % 2 ORDER BY km RANGE 2 PRECEDING EXCLUDE GROUP) FROM trips;

-- name: groups_ahead
SELECT trip, bike, avg(battery) OVER (ORDER BY trip GROUPS BETWEEN 1 FOLLOWING AND 3 FOLLOWING) FROM scans;

-- name: values_in_a_frame
SELECT id, first_value(city) OVER w, nth_value(city, 2) OVER w, array_agg(racks) FILTER (WHERE staffed) OVER w AS racks
FROM docks WINDOW w AS (ORDER BY id ROWS BETWEEN 1 PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE CURRENT ROW);

-- name: share_of_all_groups
SELECT origin, count(*) / sum(count(*)) OVER () AS share, var_pop(max(id)) OVER (ORDER BY origin) FROM trips GROUP BY origin;

-- name: second_page
SELECT bike, battery FROM scans ORDER BY battery DESC, bike LIMIT 4 OFFSET 4;

-- name: all_but_the_first
SELECT id, lasted FROM trips ORDER BY lasted, id OFFSET 5;

-- name: cheapest_with_ties
SELECT id, fare FROM trips ORDER BY fare FETCH FIRST 3 ROWS WITH TIES;

-- name: latest_by_origin
SELECT DISTINCT ON (origin) origin, id FROM trips ORDER BY origin, began DESC, id;

-- name: two_best_levels
SELECT * FROM (SELECT *, dense_rank() OVER (PARTITION BY bike ORDER BY battery DESC) AS level FROM scans) s WHERE level <= 2;
