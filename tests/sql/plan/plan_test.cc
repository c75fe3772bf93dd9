#include <gtest/gtest.h>

#include "sql/expr/build.h"
#include "sql/plan/build.h"
#include "sql/plan/explain.h"

namespace freshet {
namespace {

TEST(PlanTest, UnionKeepsOnlySharedModifiers) {
  const Plan plan = MakeUnionAll({MakeValues({VarcharType(3), NumericType(6, 2)}, {}),
                                  MakeValues({VarcharType(3), NumericType(6, 1)}, {})});
  EXPECT_EQ(plan.types, (std::vector<Type>{VarcharType(3), TypeId::kNumeric}));
}

TEST(PlanTest, ExplainedNamesDoNotGrowWithDepth) {
  Plan plan = MakeValues({TypeId::kInt32}, {});
  for (int level = 0; level < 50; ++level) {
    const Expr column = ColumnOf(plan, 0);
    plan = MakeProject(std::move(plan), {MakeCall("+", column, column)});
  }
  const std::vector<std::string> lines = ExplainPlan(plan);
  ASSERT_EQ(lines.size(), 51);
  EXPECT_LT(lines[0].size(), 200);
  EXPECT_EQ(lines[49], std::string(98, ' ') + "Project [(column1 + column1)]");
}

}  // namespace
}  // namespace freshet
