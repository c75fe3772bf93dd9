-- TPC-H's 22 business questions, written afresh, with constants of about its selectivity.

-- name: q1
SELECT l_returnflag, l_linestatus, sum(l_quantity) AS quantity, sum(l_extendedprice) AS gross,
       sum(l_extendedprice * (1 - l_discount)) AS net, sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)) AS charged,
       avg(l_quantity) AS mean_quantity, avg(l_extendedprice) AS mean_price, avg(l_discount) AS mean_discount, count(*)
FROM lineitem WHERE l_shipdate <= DATE '1998-12-01' - INTERVAL '90 days' GROUP BY 1, 2 ORDER BY 1, 2;

-- name: q2
SELECT s_acctbal, s_name, n_name, p_partkey
FROM part JOIN partsupp ON ps_partkey = p_partkey JOIN supplier ON s_suppkey = ps_suppkey
JOIN nation ON n_nationkey = s_nationkey JOIN region ON r_regionkey = n_regionkey
WHERE p_size = 15 AND p_type LIKE '%BRASS' AND r_name = 'EUROPE' AND ps_supplycost = (
  SELECT min(ps_supplycost) FROM partsupp JOIN supplier ON s_suppkey = ps_suppkey
  JOIN nation ON n_nationkey = s_nationkey JOIN region ON r_regionkey = n_regionkey
  WHERE ps_partkey = p_partkey AND r_name = 'EUROPE')
ORDER BY 1 DESC, 3, 2, 4 LIMIT 100;

-- name: q3
SELECT o_orderkey, sum(l_extendedprice * (1 - l_discount)) AS revenue, o_orderdate, o_shippriority
FROM customer JOIN orders ON o_custkey = c_custkey JOIN lineitem ON l_orderkey = o_orderkey
WHERE c_mktsegment = 'BUILDING' AND o_orderdate < '1995-03-15' AND l_shipdate > '1995-03-15'
GROUP BY 1, 3, 4 ORDER BY revenue DESC, o_orderdate, o_orderkey LIMIT 10;

-- name: q4
SELECT o_orderpriority, count(*) FROM orders
WHERE o_orderdate >= '1993-07-01' AND o_orderdate < DATE '1993-07-01' + INTERVAL '3 months'
  AND EXISTS (SELECT 1 FROM lineitem WHERE l_orderkey = o_orderkey AND l_receiptdate > l_commitdate)
GROUP BY 1;

-- name: q5
SELECT n_name, sum(l_extendedprice * (1 - l_discount)) AS revenue
FROM region, nation, supplier, customer, orders, lineitem
WHERE r_name = 'ASIA' AND n_regionkey = r_regionkey AND s_nationkey = n_nationkey AND c_nationkey = s_nationkey
  AND o_custkey = c_custkey AND l_orderkey = o_orderkey AND l_suppkey = s_suppkey
  AND o_orderdate >= '1994-01-01' AND o_orderdate < '1995-01-01'
GROUP BY n_name;

-- name: q6
SELECT sum(l_discount * l_extendedprice) AS forgone FROM lineitem
WHERE l_shipdate >= '1995-01-01' AND l_shipdate < DATE '1995-01-01' + INTERVAL '1 year'
  AND l_discount BETWEEN 0.06 - 0.01 AND 0.06 + 0.01 AND l_quantity < 24;

-- name: q7
SELECT seller.n_name AS seller, buyer.n_name AS buyer, extract(year FROM l_shipdate) AS year,
       sum(l_extendedprice * (1 - l_discount)) AS revenue
FROM lineitem JOIN supplier ON s_suppkey = l_suppkey JOIN nation seller ON seller.n_nationkey = s_nationkey
JOIN orders ON o_orderkey = l_orderkey JOIN customer ON c_custkey = o_custkey
JOIN nation buyer ON buyer.n_nationkey = c_nationkey
WHERE (seller.n_name = 'FRANCE' AND buyer.n_name = 'GERMANY' OR seller.n_name = 'GERMANY' AND buyer.n_name = 'FRANCE')
  AND l_shipdate BETWEEN '1995-01-01' AND '1996-12-31'
GROUP BY 1, 2, 3;

-- name: q8
SELECT year, sum(CASE WHEN seller = 'BRAZIL' THEN amount ELSE 0 END) / sum(amount) AS share FROM (
  SELECT extract(year FROM o_orderdate) AS year, l_extendedprice * (1 - l_discount) AS amount, origin.n_name AS seller
  FROM region, nation market, customer, orders, lineitem, part, supplier, nation origin
  WHERE r_name = 'AMERICA' AND market.n_regionkey = r_regionkey AND c_nationkey = market.n_nationkey AND o_custkey = c_custkey
    AND l_orderkey = o_orderkey AND p_partkey = l_partkey AND s_suppkey = l_suppkey AND origin.n_nationkey = s_nationkey
    AND o_orderdate BETWEEN '1995-01-01' AND '1996-12-31' AND p_type = 'ECONOMY ANODIZED STEEL') sales
GROUP BY year;

-- name: q9
SELECT n_name, extract(year FROM o_orderdate) AS year,
       sum(l_extendedprice * (1 - l_discount) - l_quantity * ps_supplycost) AS profit
FROM lineitem JOIN part ON p_partkey = l_partkey JOIN orders ON o_orderkey = l_orderkey
JOIN partsupp ON (ps_partkey, ps_suppkey) = (l_partkey, l_suppkey)
JOIN supplier ON s_suppkey = l_suppkey JOIN nation ON n_nationkey = s_nationkey
WHERE p_name LIKE 'green%' GROUP BY 1, 2;

-- name: q10
SELECT c_custkey, c_name, sum(l_extendedprice * (1 - l_discount)) AS lost, c_acctbal, n_name, c_phone
FROM nation JOIN customer ON c_nationkey = n_nationkey JOIN orders ON o_custkey = c_custkey
JOIN lineitem ON l_orderkey = o_orderkey
WHERE l_returnflag = 'R' AND o_orderdate >= '1993-10-01' AND o_orderdate < '1994-01-01'
GROUP BY 1, 2, 4, 5, 6 ORDER BY lost DESC, c_custkey LIMIT 20;

-- name: q11
WITH held AS (
  SELECT ps_partkey, ps_availqty * ps_supplycost AS worth FROM partsupp JOIN supplier ON s_suppkey = ps_suppkey
  JOIN nation ON n_nationkey = s_nationkey WHERE n_name = 'GERMANY')
SELECT ps_partkey, sum(worth) FROM held GROUP BY 1 HAVING sum(worth) > (SELECT 0.0001 * sum(worth) FROM held);

-- name: q12
SELECT l_shipmode, sum(CASE WHEN o_orderpriority IN ('1-URGENT', '2-HIGH') THEN 1 ELSE 0 END) AS pressing,
       sum(CASE WHEN o_orderpriority NOT IN ('1-URGENT', '2-HIGH') THEN 1 ELSE 0 END) AS other
FROM lineitem JOIN orders ON o_orderkey = l_orderkey
WHERE l_shipmode IN ('MAIL', 'SHIP') AND l_shipdate < l_commitdate AND l_commitdate < l_receiptdate
  AND l_receiptdate >= '1994-01-01' AND l_receiptdate < '1995-01-01'
GROUP BY 1;

-- name: q13
SELECT placed, count(*) FROM (
  SELECT count(o_orderkey) AS placed FROM customer
  LEFT JOIN orders ON o_custkey = c_custkey AND o_comment NOT LIKE '%special%requests%' GROUP BY c_custkey) counts
GROUP BY placed;

-- name: q14
SELECT 100.00 * sum(CASE WHEN p_type LIKE 'PROMO%' THEN l_extendedprice * (1 - l_discount) ELSE 0 END)
       / sum(l_extendedprice * (1 - l_discount)) AS percent
FROM part JOIN lineitem ON l_partkey = p_partkey
WHERE l_shipdate >= '1995-03-01' AND l_shipdate < DATE '1995-03-01' + INTERVAL '1 month';

-- name: q15
WITH earned AS (
  SELECT l_suppkey, sum(l_extendedprice * (1 - l_discount)) AS revenue FROM lineitem
  WHERE l_shipdate >= '1996-01-01' AND l_shipdate < '1996-04-01' GROUP BY l_suppkey)
SELECT s_suppkey, s_name, revenue FROM earned JOIN supplier ON s_suppkey = l_suppkey
WHERE revenue = (SELECT max(revenue) FROM earned);

-- name: q16
SELECT p_brand, p_type, p_size, count(DISTINCT ps_suppkey) FROM part JOIN partsupp ON ps_partkey = p_partkey
WHERE p_brand <> 'Brand#45' AND p_type NOT LIKE 'MEDIUM POLISHED%' AND p_size IN (3, 9, 14, 19, 23, 36, 45, 49)
  AND ps_suppkey NOT IN (SELECT s_suppkey FROM supplier WHERE s_comment LIKE '%Customer%Complaints%')
GROUP BY 1, 2, 3;

-- name: q17
SELECT sum(l_extendedprice) / 7.0 AS yearly FROM part JOIN lineitem ON l_partkey = p_partkey
WHERE p_brand = 'Brand#23' AND p_container = 'MED BOX'
  AND l_quantity < (SELECT 0.2 * avg(l_quantity) FROM lineitem WHERE l_partkey = p_partkey);

-- name: q18
SELECT c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice, sum(l_quantity)
FROM customer JOIN orders ON o_custkey = c_custkey JOIN lineitem ON l_orderkey = o_orderkey
WHERE o_orderkey IN (SELECT l_orderkey FROM lineitem GROUP BY 1 HAVING sum(l_quantity) > 300)
GROUP BY 1, 2, 3, 4, 5 ORDER BY o_totalprice DESC, o_orderdate, o_orderkey LIMIT 100;

-- name: q19
SELECT sum(l_extendedprice * (1 - l_discount)) AS revenue FROM part, lineitem
WHERE l_partkey = p_partkey AND p_brand = 'Brand#12' AND l_quantity BETWEEN 1 AND 12 AND l_shipmode IN ('AIR', 'MAIL')
   OR l_partkey = p_partkey AND p_brand = 'Brand#23' AND p_size BETWEEN 1 AND 10 AND l_shipinstruct = 'DELIVER IN PERSON'
   OR l_partkey = p_partkey AND p_brand = 'Brand#34' AND p_container IN ('MED BOX', 'LG CASE') AND l_quantity >= 12;

-- name: q20
SELECT s_suppkey, s_name FROM supplier JOIN nation ON n_nationkey = s_nationkey
WHERE n_name = 'CANADA' AND s_suppkey IN (
  SELECT ps_suppkey FROM partsupp
  WHERE ps_partkey IN (SELECT p_partkey FROM part WHERE p_name LIKE 'forest g%') AND ps_availqty > (
    SELECT 0.5 * sum(l_quantity) FROM lineitem
    WHERE l_partkey = ps_partkey AND l_suppkey = ps_suppkey AND l_shipdate >= '1994-01-01' AND l_shipdate < '1995-01-01'));

-- name: q21
SELECT s_name, count(*) AS waits
FROM lineitem late JOIN orders ON o_orderkey = late.l_orderkey JOIN supplier ON s_suppkey = late.l_suppkey
JOIN nation ON n_nationkey = s_nationkey
WHERE o_orderstatus = 'F' AND n_name = 'SAUDI ARABIA' AND late.l_receiptdate > late.l_commitdate
  AND EXISTS (SELECT 1 FROM lineitem x WHERE x.l_orderkey = late.l_orderkey AND x.l_suppkey <> late.l_suppkey)
  AND NOT EXISTS (SELECT 1 FROM lineitem x WHERE x.l_orderkey = late.l_orderkey AND x.l_suppkey <> late.l_suppkey
                  AND x.l_receiptdate > x.l_commitdate)
GROUP BY s_name ORDER BY waits DESC, s_name LIMIT 100;

-- name: q22
SELECT substring(c_phone FROM 1 FOR 2) AS country, count(*), sum(c_acctbal) FROM customer
WHERE substring(c_phone FROM 1 FOR 2) IN ('13', '17', '18', '23', '29', '30', '31')
  AND c_acctbal > (SELECT avg(c_acctbal) FROM customer
                   WHERE c_acctbal > 0 AND substring(c_phone FROM 1 FOR 2) IN ('13', '17', '18', '23', '29', '30', '31'))
  AND NOT EXISTS (SELECT 1 FROM orders WHERE o_custkey = c_custkey)
GROUP BY 1;
