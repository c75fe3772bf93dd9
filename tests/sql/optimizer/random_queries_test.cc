// Runs random nested queries as bound and as optimized, and checks what is claimed of their keys.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "sql/optimizer/optimizer.h"
#include "sql/plan/build.h"
#include "tests/sql/query/test_database.h"

namespace freshet {
namespace {

// Every relation and query has the integer columns a, b and c.
class QueryGenerator {
 public:
  explicit QueryGenerator(int seed) : random_(static_cast<uint32_t>(seed)) {}

  std::string Query(int depth) {
    switch (Below(7)) {
      case 0:
        return Fill("SELECT x.a, x.b, x.c FROM @ x WHERE ? AND ?", "x", depth);
      case 1:
        return Fill("SELECT # a, # b, # c FROM @ x", "x", depth);
      case 2:
        return Fill("SELECT # a, # b, # c FROM @ x JOIN @ y ON x.~ = y.~ WHERE ?", "xy", depth);
      case 3:
        return Fill("SELECT # a, # b, # c FROM @ x, @ y, @ z WHERE # = # AND y.~ = z.~ AND ?",
                    "xyz", depth);
      case 4:
        return Fill("SELECT # a, # b, count(#)::int c FROM @ x GROUP BY 1, 2", "x", depth);
      case 5:
        return Fill("SELECT min(#) a, max(#) b, count(*)::int c FROM @ x WHERE ?", "x", depth);
      default:
        return Fill("SELECT * FROM @ x UNION ALL SELECT DISTINCT #, #, # FROM @ x", "x", depth);
    }
  }

 private:
  size_t Below(size_t bound) { return random_() % bound; }
  std::string OneOf(std::initializer_list<const char*> choices) {
    return choices.begin()[Below(choices.size())];
  }

  // Replaces @ with a relation, ? with a condition, # with a value, ! with a column of one of
  // `aliases`, and ~ with a column's name.
  std::string Fill(std::string_view pattern, std::string_view aliases, int depth) {
    std::string text;
    for (const char symbol : pattern) {
      if (symbol == '@') {
        const bool nests = depth > 0 && Below(3) > 0;
        text += nests ? "(" + Query(depth - 1) + ")" : OneOf({"keyed", "paired", "bag"});
      } else if (symbol == '?') {
        text += Fill(OneOf({"# = #", "# <= #", "! = 1", "! = 2::bigint", "! IS NOT NULL",
                            "(! = ! OR ! > 1)", "x.a + 0 <> 0 AND 6 / x.a > 1"}),
                     aliases, depth);
      } else if (symbol == '#') {
        text += Fill(OneOf({"!", "!", "!", "(! + 1)", "(! % 2)", "coalesce(!, 1)", "nullif(!, !)"}),
                     aliases, depth);
      } else if (symbol == '!') {
        text += aliases[Below(aliases.size())];
        text += OneOf({".a", ".b", ".c"});
      } else {
        text += symbol == '~' ? OneOf({"a", "b", "c"}) : std::string(1, symbol);
      }
    }
    return text;
  }

  std::mt19937 random_;
};

std::vector<std::string> Sorted(std::vector<std::string> rows) {
  std::ranges::sort(rows);
  return rows;
}

TEST(RandomQueriesTest, OptimizingChangesNoResult) {
  QueryDatabase db;
  db.Create("CREATE TABLE keyed (a int PRIMARY KEY, b int, c int)");
  db.Create("CREATE TABLE paired (a int, b int, c int, PRIMARY KEY (b, a))");
  db.Create("CREATE TABLE bag (a int, b int, c int)");
  db.Load("keyed", "VALUES (0, 1, 1), (1, 1, NULL), (2, NULL, 0), (3, 2, 2)");
  db.Load("paired", "VALUES (1, 1, 2), (2, 1, 2), (1, 2, NULL), (0, 0, 1)");
  db.Load("bag", "VALUES (1, 2, 1, 1::bigint), (1, 2, 1, 2), (NULL, 1, 0, 3), (2, 0, 2, 4)");

  int with_rows = 0;
  int with_key = 0;
  for (int seed = 0; seed < 1000; ++seed) {
    const std::string sql = QueryGenerator(seed).Query(/*depth=*/2);
    SCOPED_TRACE(sql);
    const Plan bound = db.BindPlan(sql);
    const Plan optimized = OptimizeQuery(bound);
    ASSERT_EQ(optimized.types, bound.types);
    const std::vector<std::string> expected = Sorted(db.Rows(bound));
    ASSERT_EQ(Sorted(db.Rows(optimized)), expected);
    with_rows += expected.empty() ? 0 : 1;

    Relation view{.kind = RelationKind::kMaterializedView, .plan = bound};
    PlanView(view);
    ASSERT_TRUE(view.plan && Sorted(db.Rows(*view.plan)) == expected);
    if (view.layout.arrangement != Arrangement::kKeyed) continue;
    const std::vector<std::string> keys = Sorted(db.Rows(MakeSelection(bound, view.layout.key)));
    ASSERT_EQ(std::ranges::adjacent_find(keys), keys.end());
    ++with_key;
  }
  EXPECT_GT(with_rows, 500);
  EXPECT_GT(with_key, 250);
}

}  // namespace
}  // namespace freshet
