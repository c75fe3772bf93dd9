#include <fmt/core.h>
#include <gtest/gtest.h>

#include "sql/optimizer/optimizer.h"
#include "sql/query/point_read.h"
#include "sql/types/text_format.h"
#include "tests/sql/query/test_database.h"

namespace freshet {
namespace {

class ExecuteTest : public testing::Test {
 protected:
  void SetUp() override {
    db_.Create("CREATE TABLE t (id int PRIMARY KEY, name text, n int)");
    db_.Load("t", "SELECT i, 'row ' || i::text, i % 10 FROM generate_series(1, 10000) i");
  }

  // Pairs of a query and what QueryDatabase::Query gives.
  void Expect(std::initializer_list<std::pair<const char*, const char*>> cases) {
    for (const auto& [sql, expected] : cases) EXPECT_EQ(db_.Query(sql), expected) << sql;
  }

  std::string PointRead(const std::string& sql, const Value& parameter) {
    const Plan plan = OptimizeQuery(db_.BindPlan(sql, {parameter.type()}));
    const std::optional<RelationId> relation = PointReadRelation(plan);
    if (!relation) return "not a point read";
    const std::optional<Batch> batch =
        TryPointRead(plan, db_.context().stored_rows(*relation), {.parameters = {&parameter, 1}});
    if (!batch) return "not in memory";
    EXPECT_EQ(batch->columns.size(), plan.types.size());
    return batch->empty() ? "" : DescribeRow(batch->columns, 0);
  }

  QueryDatabase db_;
};

TEST_F(ExecuteTest, Series) {
  Expect({
      {"SELECT * FROM generate_series(5, 1, -2)", "(5) (3) (1)"},
      {"SELECT * FROM generate_series(2, 1)", ""},
      {"SELECT * FROM generate_series(1, NULL, 0)", ""},
      {"SELECT * FROM generate_series(1, 2, 0)", "22023"},
      {"SELECT * FROM generate_series(2147483646, 2147483647)", "(2147483646) (2147483647)"},
      {"SELECT count(*) FROM generate_series(0, 9223372036854775807, 4611686018427387904)", "(2)"},
      {"SELECT * FROM generate_series(1, 2, 0.5)", "(1) (1.5) (2.0)"},
      {"SELECT count(*), max(x) FROM generate_series(1e40, 1e40 + 5000) x",
       "(5001, 10000000000000000000000000000000000005000)"},
      {"SELECT * FROM generate_series(1.0, 'NaN')", "22023"},
      {"SELECT x::date FROM generate_series(timestamp '2023-01-31', '2023-04-01', '1 month') x",
       "(2023-01-31) (2023-02-28) (2023-03-28)"},
  });
}

TEST_F(ExecuteTest, SortAndLimit) {
  Expect({
      {"SELECT id FROM t ORDER BY n DESC, name LIMIT 3", "(1009) (1019) (1029)"},
      {"SELECT id FROM t ORDER BY id DESC LIMIT 2 OFFSET 4095", "(5905) (5904)"},
      {"SELECT id FROM t ORDER BY n LIMIT 3", "(10) (20) (30)"},
      {"SELECT id FROM t ORDER BY 'a long common prefix ' || name DESC OFFSET 9998", "(10) (1)"},
      {"SELECT nullif(id, 2) FROM t WHERE id < 4 ORDER BY 1 DESC", "(null) (3) (1)"},
      {"SELECT id FROM t LIMIT NULL OFFSET 9999", "(10000)"},
      {"SELECT 1 / (id - 2) FROM t LIMIT 1", "(-1)"},
      {"SELECT * FROM generate_series(1, 9000000000000) LIMIT 1", "(1)"},
      {"SELECT id FROM t ORDER BY n LIMIT 0", ""},
      {"SELECT id FROM t LIMIT -1", "2201W"},
      {"SELECT id FROM t OFFSET -1", "2201X"},
  });
}

TEST_F(ExecuteTest, JoinsAndAggregates) {
  Expect({
      {"SELECT count(*), sum(b.id) FROM t a JOIN t b ON a.id = b.n", "(9000, 45000000)"},
      {"SELECT count(*) FROM t a JOIN t b ON a.n = b.n WHERE a.id <= 20", "(20000)"},
      {"SELECT count(*) FROM t a JOIN t b ON a.n = b.n WHERE b.id <= 20", "(20000)"},
      {"SELECT count(*) FROM t a JOIN t b ON nullif(a.id, 1) = nullif(b.id, 1)", "(9999)"},
      {"SELECT count(*) FROM t, generate_series(1, 3)", "(30000)"},
      {"SELECT id FROM t, generate_series(1, 9000000000000) i WHERE i = id LIMIT 1", "(1)"},
      {"SELECT count(*), sum(n), min(name) FROM t WHERE n < 0", "(0, null, null)"},
      {"SELECT n, count(*) FROM t WHERE n < 0 GROUP BY n", ""},
      {"SELECT count(*) FROM (SELECT DISTINCT id / 2 FROM t) halves", "(5001)"},
      {"SELECT x, count(*) FROM (VALUES (2.50), (NULL), (2.5), (NULL)) v (x) GROUP BY x",
       "(2.50, 2) (null, 2)"},
  });
}

TEST_F(ExecuteTest, GuardedExpressionsDoNotFail) {
  Expect({
      {"SELECT count(*) FROM t WHERE 10 / n = 5 AND n <> 0", "(1000)"},
      {"SELECT count(*) FROM (SELECT 10 / n AS q, n FROM t) s WHERE n + 0 <> 0 AND q = 5",
       "(1000)"},
      {"SELECT sum(q) FROM (SELECT 10 / n AS q, id FROM t) s JOIN generate_series(1, 2) i ON i = "
       "id",
       "(15)"},
      {"SELECT count(id) FROM (SELECT 10 / n AS q, id FROM t) s", "(10000)"},
      {"SELECT max(CASE WHEN n > 0 THEN q END) FROM (SELECT 10 / n AS q, n FROM t) s", "(10)"},
      {"SELECT count(*) FROM t a, t b, t c "
       "WHERE a.id = b.id + 10 AND a.n - b.n <> 0 AND c.id = 1 / (a.n - b.n)",
       "(0)"},
      {"SELECT count(*) FROM t WHERE 10 / n = 5", "22012"},
  });
}

TEST_F(ExecuteTest, LargeStatementsArePlannedQuickly) {
  std::string joins = "SELECT count(*) FROM t t0";
  std::string branches = "SELECT 0 AS x";
  std::string squares = "SELECT n / 9 AS x FROM t WHERE id = 9";
  std::string list = "1";
  for (int i = 1; i < 100; ++i) {
    joins += fmt::format(" JOIN t t{0} ON t{0}.id = t{1}.id", i, i - 1);
    squares = fmt::format("SELECT x * x AS x FROM ({}) s WHERE x > 0", squares);
    branches += fmt::format(" UNION ALL SELECT {}", i);
    for (int j = 0; j < 100; ++j) list += fmt::format(", {}", 100 * i + j);
  }
  EXPECT_EQ(db_.Query(joins + " WHERE t0.id = 5"), "(1)");
  EXPECT_EQ(db_.Query(squares), "(1)");
  EXPECT_EQ(db_.Query(fmt::format("SELECT x FROM ({}) u WHERE x IN ({})", branches, list)), "(1)");
}

TEST_F(ExecuteTest, KeysOfWiderTypes) {
  db_.Create("CREATE TABLE pairs (code varchar(3), day date, PRIMARY KEY (code, day))");
  db_.Load("pairs",
           "VALUES ('a', date '2024-01-01'), ('a', date '2024-01-02'), ('ab', date '2024-01-01')");
  Expect({
      {"SELECT name FROM t WHERE id = 7::bigint", "(row 7)"},
      {"SELECT name FROM t WHERE id = 4294967303", ""},
      {"SELECT name FROM t WHERE 7.0 = id", "(row 7)"},
      {"SELECT name FROM t WHERE id = 7.2", ""},
      {"SELECT name FROM t WHERE id = 'NaN'::float8", ""},
      {"SELECT name FROM t WHERE id = 7 AND id = 8", ""},
      {"SELECT day FROM pairs WHERE code = 'a'", "(2024-01-01) (2024-01-02)"},
      {"SELECT day FROM pairs WHERE code = 'abcd'", ""},
      {"SELECT code FROM pairs WHERE code = 'a' AND day = timestamp '2024-01-02'", "(a)"},
      {"SELECT code FROM pairs WHERE code = 'a' AND day = timestamp '2024-01-02 03:00'", ""},
  });
}

TEST_F(ExecuteTest, PointReads) {
  const Value seven = Value::Of<int64_t>(TypeId::kInt64, 7);
  EXPECT_EQ(PointRead("SELECT n + 1, name FROM t WHERE id = $1", seven), "(8, row 7)");
  EXPECT_EQ(PointRead("SELECT id FROM t WHERE id = $1 ORDER BY n LIMIT 1", seven), "(7)");
  EXPECT_EQ(PointRead("SELECT id FROM t WHERE id = $1 OFFSET 1", seven), "");
  EXPECT_EQ(PointRead("SELECT id FROM t WHERE id = $1 AND n = 0", seven), "");
  EXPECT_EQ(PointRead("SELECT id FROM t WHERE id = $1", Value::Null(TypeId::kInt32)), "");
  EXPECT_EQ(PointRead("SELECT id FROM t WHERE n = $1", seven), "not a point read");
}

TEST_F(ExecuteTest, WeightsBecomeCopies) {
  db_.Create("CREATE MATERIALIZED VIEW hashed AS SELECT n FROM t");
  db_.Create("CREATE MATERIALIZED VIEW chunks AS VALUES (1), (2)");
  for (const std::string view : {"hashed", "chunks"}) {
    db_.Load(view, "VALUES (1), (2)", 5000);
    db_.Load(view, "VALUES (1), (1)");
    db_.Load(view, "VALUES (3)", -1);
    EXPECT_EQ(db_.Query("SELECT x, count(*) FROM " + view + " v (x) GROUP BY x ORDER BY x"),
              "(1, 5002) (2, 5000)");
    EXPECT_EQ(db_.Rows(db_.BindPlan("SELECT * FROM " + view)).size(), 10002);
  }
}

TEST_F(ExecuteTest, KeepsWithinTheBudget) {
  MemoryBudget budget(size_t{4} << 20);
  db_.context().budget = &budget;
  Expect({
      {"SELECT i FROM generate_series(1, 300000) i ORDER BY i DESC", "53200"},
      {"SELECT i FROM generate_series(1, 300000) i ORDER BY i DESC LIMIT 1", "(300000)"},
      {"SELECT DISTINCT i FROM generate_series(1, 300000) i", "53200"},
      {"SELECT 1 FROM generate_series(1, 300000) i, generate_series(1, 300000) j", "53200"},
      {"SELECT count(*) FROM generate_series(1, 300000) i, generate_series(1, 2) j", "(600000)"},
  });
  EXPECT_EQ(budget.Used(MemoryUse::kQueries), 0);
}

TEST_F(ExecuteTest, CancellationIsSeenWhereNoRowPasses) {
  CancelToken cancel;
  db_.context().cancel = &cancel;
  const Plan plan = db_.BindPlan("SELECT * FROM generate_series(1, 9000000000000) i WHERE i = 1");
  const auto stream = OpenQuery(plan, db_.context());
  EXPECT_TRUE(stream->Next().has_value());
  cancel.Cancel();
  EXPECT_THROW(stream->Next(), SqlError);
}

}  // namespace
}  // namespace freshet
