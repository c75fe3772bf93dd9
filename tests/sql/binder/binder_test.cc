#include "sql/binder/binder.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <memory>
#include <string>

#include "sql/parser/parser.h"
#include "sql/types/sql_error.h"

namespace freshet {
namespace {

struct Example {
  const char* sql;
  const char* expected;
};

std::string Names(const std::vector<Type>& types) {
  std::string names;
  for (const Type type : types) names += (names.empty() ? "" : ", ") + TypeName(type);
  return names;
}

class BinderTest : public testing::Test {
 protected:
  BinderTest() {
    Create(
        "CREATE TABLE t (id int PRIMARY KEY, small smallint, r real, price numeric(6,2), "
        "code varchar(4) DEFAULT 'x', day date)");
    Create("CREATE TABLE log (line text)");
    Create("CREATE VIEW recent AS SELECT id FROM t WHERE day < current_date");
    Create("CREATE SINK drain FROM t WITH (connector = 'blackhole')");
  }

  template <typename Bound>
  Bound BindAs(const std::string& sql) const {
    return std::get<Bound>(Bind(Parse(sql).at(0), catalog_));
  }

  RelationPtr Create(const std::string& sql) {
    auto relation = std::make_shared<Relation>(BindAs<BoundCreate>(sql).relation);
    relation->id = RelationId{next_id_++};
    catalog_.Apply(AddRelation{relation});
    return relation;
  }

  SqlError ErrorOf(const std::string& sql) const {
    try {
      Bind(Parse(sql).at(0), catalog_);
    } catch (const SqlError& error) {
      return error;
    }
    return {SqlState::kSuccess, "no error"};
  }

  std::string ParameterTypes(const std::string& sql, std::vector<Type> types = {}) const {
    Bind(Parse(sql).at(0), catalog_, types);
    return Names(types);
  }

 private:
  Catalog catalog_;
  uint32_t next_id_ = static_cast<uint32_t>(kFirstUserRelation);
};

TEST_F(BinderTest, TypesExpressions) {
  constexpr Example kExamples[] = {
      {"-2147483648, 2147483648, 9223372036854775808, 'a'", "integer, bigint, numeric, text"},
      {"small + small, small + id, r + r, r + id", "smallint, integer, real, double precision"},
      {"price, price + 1, coalesce(price, price), coalesce(price, 0)",
       "numeric(6,2), numeric, numeric(6,2), numeric"},
      {"nullif(small, 0), nullif(id, 0.5), greatest(r, id)", "smallint, numeric, real"},
      {"code || id, CASE WHEN true THEN code END", "text, character varying"},
      {"day + 1, day - day, day + INTERVAL '4' SECOND",
       "date, integer, timestamp without time zone"},
      {"sum(small), avg(id), max(code), count(DISTINCT r)", "bigint, numeric, text, bigint"},
      {"NULL, price FROM t UNION ALL SELECT id, id", "integer, numeric"},
  };
  for (const Example& example : kExamples) {
    const auto query = BindAs<BoundQuery>(fmt::format("SELECT {} FROM t", example.sql));
    EXPECT_EQ(Names(query.plan.types), example.expected) << example.sql;
  }
}

TEST_F(BinderTest, NamesColumns) {
  const auto query = BindAs<BoundQuery>(
      "SELECT log.*, id::text, 1::bigint, -id, CASE WHEN true THEN 1 END, trim(code) FROM t, log");
  const std::vector<std::string> expected = {"line", "id", "int8", "?column?", "case", "btrim"};
  EXPECT_EQ(query.column_names, expected);
}

TEST_F(BinderTest, InfersParameters) {
  constexpr Example kExamples[] = {
      {"SELECT $1, $2::date", "text, date"},
      {"SELECT 1 FROM t WHERE id = $1 AND code = $2 LIMIT $3", "integer, text, bigint"},
      {"SELECT 1 FROM t WHERE $1 IS NULL OR day = $1", "date"},
      {"SELECT $1 BETWEEN 1 AND 2.5", "integer"},
      {"INSERT INTO t (code, price) VALUES ($1, $2)", "character varying, numeric"},
      {"SELECT id = ANY ($1), (day, r) < ($2, $3) FROM t", "integer[], date, real"},
      {"INSERT INTO t SELECT $1 LIMIT 1", "integer"},
      {"UPDATE t SET r = $1 WHERE small IN ($2, $3)", "real, smallint, smallint"},
  };
  for (const Example& example : kExamples) {
    EXPECT_EQ(ParameterTypes(example.sql), example.expected) << example.sql;
  }
  EXPECT_EQ(ParameterTypes("SELECT $1 + $2", {TypeId::kInt64}), "bigint, bigint");
  EXPECT_THROW(ParameterTypes("CREATE VIEW v AS SELECT $1"), SqlError);
}

TEST_F(BinderTest, RefusesWithPostgresCodes) {
  constexpr Example kExamples[] = {
      {"SELECT $1", "42P02"},
      {"SELECT _row_id FROM log", "42703"},
      {"SELECT id FROM t, recent", "42702"},
      {"SELECT t.id FROM t AS other", "42P01"},
      {"SELECT id + code FROM t", "42883"},
      {"SELECT '1' + '2'", "42725"},
      {"SELECT id + 'x' FROM t", "22P02"},
      {"SELECT day::int FROM t", "42846"},
      {"SELECT id FROM t GROUP BY code", "42803"},
      {"SELECT code FROM t GROUP BY id", "00000"},
      {"SELECT DISTINCT code FROM t ORDER BY id", "42P10"},
      {"SELECT 1::money", "0A000"},
      {"SELECT 1::jsonc", "42704"},
      {"SELECT * FROM drain", "42809"},
      {"SELECT * FROM t, generate_series(1, id)", "00000"},
      {"INSERT INTO t VALUES (true)", "42804"},
      {"INSERT INTO log VALUES ('a', 1)", "42601"},
      {"DELETE FROM freshet.errors", "42809"},
      {"DROP VIEW t", "42809"},
      {"CREATE MATERIALIZED VIEW v AS SELECT id, current_date FROM recent", "0A000"},
      {"CREATE MATERIALIZED VIEW v AS SELECT id FROM t ORDER BY id", "00000"},
      {"CREATE MATERIALIZED VIEW v AS SELECT * FROM freshet.errors", "0A000"},
      {"CREATE SINK s FROM t WITH (connector = 'kafka', primary_key = 'nope')", "42703"},
      {"CREATE SINK s FROM t WITH (conector = 'blackhole')", "22023"},
      {"CREATE SOURCE s (a int) WITH (a = 1, A = 2) FORMAT PLAIN ENCODE JSON", "22023"},
      {"CREATE SOURCE s (a int) WITH (connector = 'kafka') FORMAT PLAIN ENCODE XML", "0A000"},
  };
  for (const Example& example : kExamples) {
    EXPECT_EQ(SqlStateCode(ErrorOf(example.sql).state()), example.expected) << example.sql;
  }
}

TEST_F(BinderTest, SuggestsANearName) {
  const SqlError error = ErrorOf("SELECT 1 + prise FROM t");
  EXPECT_EQ(error.position(), 11);
  EXPECT_EQ(error.hint(), R"(Perhaps you meant to reference the column "t.price".)");
  EXPECT_EQ(ErrorOf("SELECT cuont(id) FROM t").hint(),
            R"(Perhaps you meant to reference the function "cot" or the function "count".)");
}

TEST_F(BinderTest, HidesTheRowIdFromInsertButNotFromUpdate) {
  EXPECT_EQ(Names(BindAs<BoundInsert>("INSERT INTO log DEFAULT VALUES").plan.types), "text");
  EXPECT_EQ(Names(BindAs<BoundDelete>("DELETE FROM log").plan.types), "text, bigint");
  EXPECT_EQ(Names(BindAs<BoundUpdate>("UPDATE log SET line = 1").plan.types),
            "text, bigint, text, bigint");
}

TEST_F(BinderTest, DependsOnlyOnWhatADefinitionNames) {
  const RelationPtr inner = Create("CREATE VIEW ids AS SELECT id FROM t");
  const RelationPtr outer =
      Create("CREATE MATERIALIZED VIEW v AS WITH log AS (TABLE ids) TABLE log");
  EXPECT_EQ(outer->depends_on, std::vector{inner->id});
}

TEST_F(BinderTest, RefusesTreesThatMultiply) {
  std::string operands = "true";
  for (int i = 0; i < 50; ++i) operands = fmt::format("({} BETWEEN false AND true)", operands);
  EXPECT_EQ(ErrorOf("SELECT " + operands).state(), SqlState::kStatementTooComplex);
}

TEST_F(BinderTest, CountsDepthThroughWithQueries) {
  std::string chain = "WITH q0 AS (SELECT 1 AS n)";
  for (int i = 0; i < 600; ++i) {
    chain += fmt::format(", q{} AS (SELECT DISTINCT n FROM q{})", i + 1, i);
  }
  EXPECT_EQ(ErrorOf(chain + " TABLE q600").state(), SqlState::kStatementTooComplex);
}

TEST_F(BinderTest, CountsDepthThroughViews) {
  std::string sum = "id";
  for (int i = 0; i < 900; ++i) sum += " + 1";
  Create(fmt::format("CREATE VIEW v1 AS SELECT {} AS id FROM t", sum));
  Create(fmt::format("CREATE VIEW v2 AS SELECT {} AS id FROM v1", sum));
  EXPECT_EQ(ErrorOf(fmt::format("SELECT {} FROM v2", sum)).state(), SqlState::kStatementTooComplex);
}

}  // namespace
}  // namespace freshet
