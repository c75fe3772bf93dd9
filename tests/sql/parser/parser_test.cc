#include "sql/parser/parser.h"

#include <gtest/gtest.h>

#include <string>

#include "sql/ast/feed.h"
#include "sql/types/sql_error.h"

namespace freshet {
namespace {

// In prefix form: (+ 1 2).
std::string Shape(const ast::Expr& expr) {
  if (const auto* literal = std::get_if<ast::Literal>(&expr.node)) return literal->text;
  if (const auto* column = std::get_if<ast::ColumnName>(&expr.node)) return column->name;
  std::string head = "form";
  if (const auto* op = std::get_if<ast::Operator>(&expr.node)) head = op->symbol;
  if (const auto* call = std::get_if<ast::FunctionCall>(&expr.node)) head = call->name.name;
  if (const auto* cast = std::get_if<ast::Cast>(&expr.node)) head = cast->type->name.name;
  if (const auto* logical = std::get_if<ast::Logical>(&expr.node)) {
    constexpr const char* kNames[] = {"and", "or", "not"};
    head = kNames[static_cast<size_t>(*logical)];
  }
  std::string shape = "(" + head;
  for (const ast::Expr& arg : expr.args) shape += " " + Shape(arg);
  return shape + ")";
}

template <typename Node>
Node ParseOne(const std::string& sql) {
  return std::get<Node>(std::move(Parse(sql).at(0).node));
}

// "SQLSTATE@position message", or "ok".
std::string Outcome(const std::string& sql) {
  try {
    Parse(sql);
    return "ok";
  } catch (const SqlError& error) {
    return SqlStateCode(error.state()) + "@" + std::to_string(error.position().value_or(0)) + " " +
           error.message();
  }
}

std::string Repeat(const std::string& text, size_t times) {
  std::string repeated;
  for (size_t i = 0; i < times; ++i) repeated += text;
  return repeated;
}

struct Example {
  const char* sql;
  const char* expected;
};

TEST(ParserTest, ReadsExpressions) {
  constexpr Example kExamples[] = {
      {"1 + 2 * 3 - 4", "(- (+ 1 (* 2 3)) 4)"},
      {"-2 ^ 2", "(^ -2 2)"},
      {"-1::int", "(- (int4 1))"},
      {"a=-1", "(= a -1)"},
      {"a != b || c", "(<> a (|| b c))"},
      {"a or b and not c = d and e", "(or a (and b (not (= c d)) e))"},
      {"a between 1 and 2 and b", "(and (form a 1 2) b)"},
      {"a not ilike b escape c", "(!~~* a (like_escape b c))"},
      {"a || b at time zone c + d", "(|| a (+ (timezone c b) d))"},
      {"a not similar to b", "(!~ a (similar_to_escape b))"},
      {"a -> b ->> c = d", "(= (->> (-> a b) c) d)"},
      {"a::struct<b struct<c int>>[] = d", "(= (struct a) d)"},
      {"position(a in b)", "(position b a)"},
      {"trim(leading a from b)", "(ltrim b a)"},
      {"substring(a for 3 from 2)", "(substring a 2 3)"},
      {"timestamp with time zone 'x' - timestamp", "(- (timestamptz x) timestamp)"},
      {"cast(a as float(24))", "(float4 a)"},
      {R"(Abc || "Abc" || "a""b")", R"((|| (|| abc Abc) a"b))"},
      {"'it''s' -- a comment\n' here'", "it's here"},
      {R"(E'\x41\101\t\u00e9\ud83d\ude00\'')", "AA\té😀'"},
      {"$a$ $$ ' $a$", " $$ ' "},
      {"1 /* a /* nested */ comment */ +/**/2", "(+ 1 2)"},
  };
  for (const Example& example : kExamples) {
    const auto query = ParseOne<ast::Query>(std::string("SELECT ") + example.sql);
    EXPECT_EQ(Shape(std::get<ast::Select>(query.body).items.at(0).expr), example.expected);
  }
}

TEST(ParserTest, PointsAtWhatItRefuses) {
  constexpr Example kExamples[] = {
      {"SELEC 1", R"(42601@0 syntax error at or near "SELEC")"},
      {"SELECT 1 +", "42601@10 syntax error at end of input"},
      {"SELECT 1 = 2 = 3", R"(42601@13 syntax error at or near "=")"},
      {"SELECT 12ab", R"(42601@7 trailing junk after numeric literal at or near "12ab")"},
      {"SELECT 'a", R"(42601@7 unterminated quoted string at or near "'a")"},
      {"SELECT * FROM (SELECT 1)", "42601@14 subquery in FROM must have an alias"},
      {"SELECT $0", "42P02@7 there is no parameter $0"},
      {"CREATE SINK s FROM t WITH (password 'x')", "42601@36 syntax error in the list of options"},
      {"SELECT * FROM a LEFT JOIN b", "42601@27 syntax error at end of input"},
      {"SELECT * FROM f() WITH ORDINALITY AS r(a int)",
       "42601@39 WITH ORDINALITY cannot be used with a column definition list"},
      {"SELECT f() OVER (ROWS UNBOUNDED FOLLOWING)",
       "42P20@22 frame start cannot be UNBOUNDED FOLLOWING"},
      {"WITH RECURSIVE a AS (TABLE a) CYCLE n", "42601@15 WITH query is not recursive"},
      {"ALTER TYPE t RENAME TO u", "0A000@0 ALTER TYPE is not supported"},
      {"CREATE TABLE t (a int REFERENCES u MATCH PARTIAL)",
       "0A000@35 MATCH PARTIAL is not supported"},
      {"CREATE SERVER s", "0A000@0 CREATE SERVER is not supported"},
  };
  for (const Example& example : kExamples) EXPECT_EQ(Outcome(example.sql), example.expected);
}

TEST(ParserTest, SkipsEmptyStatements) {
  EXPECT_TRUE(Parse(" ; -- nothing").empty());
  EXPECT_EQ(Parse("BEGIN;; SELECT ';'; END").size(), 3);
}

TEST(ParserTest, CutsLongNamesBetweenCharacters) {
  const auto drop = ParseOne<ast::Drop>("DROP TABLE " + Repeat("a", 62) + "éz");
  EXPECT_EQ(drop.names.at(0).name, Repeat("a", 62));
}

TEST(ParserTest, EndsASinksQueryAtItsOptions) {
  const auto sink = ParseOne<ast::CreateSink>(
      "CREATE SINK s AS SELECT a FROM t WITH (Connector = blackhole, a.group.b = -5)");
  EXPECT_EQ(sink.query_text, "SELECT a FROM t");
  ASSERT_EQ(sink.feed->options.size(), 2);
  EXPECT_EQ(sink.feed->options[0].name.text, "connector");
  EXPECT_EQ(sink.feed->options[1].name.text, "a.group.b");
  EXPECT_EQ(sink.feed->options[1].value, "-5");
}

TEST(ParserTest, ReadsSessionCommands) {
  const auto begin = std::get<ast::Begin>(
      ParseOne<ast::Command>("START TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"));
  EXPECT_EQ(begin.modes.isolation, ast::IsolationLevel::kRepeatableRead);
  EXPECT_EQ(begin.modes.read_only, true);

  const auto set = std::get<ast::Set>(ParseOne<ast::Command>("SET LOCAL TIME ZONE 'UTC'"));
  EXPECT_TRUE(set.local);
  EXPECT_EQ(set.name, "timezone");
  EXPECT_EQ(set.values, std::vector<std::string>{"UTC"});
}

TEST(ParserTest, RefusesWhatWouldBeADeepTree) {
  constexpr size_t kLevels = 20'000;
  const std::string too_deep[] = {
      "SELECT " + Repeat("(", kLevels),
      "SELECT 1" + Repeat("+1", kLevels),
      "SELECT 1" + Repeat("::int", kLevels),
      "SELECT " + Repeat("NOT ", kLevels) + "true",
      "SELECT " + Repeat("CASE WHEN ", kLevels),
      Repeat("SELECT * FROM (", 500),
      Repeat("WITH a AS (", 500),
      "SELECT ARRAY" + Repeat("[", kLevels),
      "SELECT a" + Repeat("[1].b", kLevels),
      "SELECT 1::" + Repeat("STRUCT<a ", kLevels),
      "SELECT GROUP BY " + Repeat("GROUPING SETS (", 500),
      Repeat("SELECT (", 3) + "SELECT 1" + Repeat(")" + Repeat("+1", 400), 3),
      "SELECT " + Repeat("f() OVER (ORDER BY ", 3) + "1" + Repeat(")" + Repeat("+1", 400), 3),
      "SELECT * FROM t" + Repeat(" CROSS JOIN t", kLevels),
      "SELECT * FROM t" + Repeat(" JOIN t", kLevels),
  };
  for (const std::string& sql : too_deep) {
    EXPECT_EQ(Outcome(sql).substr(0, 5), "54001") << sql.substr(0, 40);
  }
  EXPECT_EQ(Outcome("SELECT true" + Repeat(" OR true", kLevels)), "ok");
  EXPECT_EQ(Outcome("SELECT 1" + Repeat(" UNION ALL SELECT 1", kLevels)), "ok");
}

}  // namespace
}  // namespace freshet
