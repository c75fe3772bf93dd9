// Compares the plans of the statements in golden_plans.txt with those written there.
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "sql/optimizer/optimizer.h"
#include "sql/plan/explain.h"
#include "tests/sql/query/test_database.h"

namespace freshet {
namespace {

// The compiler was given this file's path from the build directory, which holds tests/sql_test.
std::filesystem::path GoldenFile() {
  const auto build = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  return (build / __FILE__).replace_filename("golden_plans.txt");
}

std::string Lines(const Plan& plan) {
  std::string text;
  for (const std::string& line : ExplainPlan(plan)) text += line + "\n";
  return text;
}

std::string DescribeLayout(const Relation& view) {
  std::string text = view.layout.arrangement == Arrangement::kChunks ? "chunks" : "hashed";
  if (view.layout.arrangement == Arrangement::kKeyed) {
    text = "keyed by [";
    for (const uint32_t column : view.layout.key)
      text += (text.ends_with('[') ? "" : ", ") + view.columns[column].name;
    text += "]";
  }
  return "Stored " + text + (view.layout.append_only ? ", append-only\n" : "\n");
}

// Empty for a statement that has no plan.
std::string Outcome(QueryDatabase& db, const std::string& sql) {
  try {
    if (sql.find("CREATE ") == std::string::npos) return Lines(OptimizeQuery(db.BindPlan(sql)));
    const RelationPtr relation = db.Create(sql);
    if (!relation->plan || relation->kind == RelationKind::kView) return "";
    return DescribeLayout(*relation) + Lines(*relation->plan);
  } catch (const SqlError& error) {
    return SqlStateCode(error.state()) + " " + error.message() + "\n";
  }
}

// Each case is a statement, then perhaps "----" and its outcome, and then an empty line.
std::vector<std::string> ReadCases() {
  std::vector<std::string> cases(1);
  std::ifstream file(GoldenFile());
  for (std::string line; std::getline(file, line);) {
    if (line.empty()) {
      cases.emplace_back();
    } else {
      cases.back() += line + "\n";
    }
  }
  return cases;
}

TEST(GoldenPlansTest, Match) {
  const std::vector<std::string> cases = ReadCases();
  ASSERT_GT(cases.size(), 1) << "could not read " << GoldenFile();
  QueryDatabase db;
  std::string regenerated;
  for (const std::string& expected : cases) {
    const std::string sql = expected.substr(0, expected.find("----\n"));
    const std::string outcome = Outcome(db, sql);
    std::string actual = sql;
    if (!outcome.empty()) actual += "----\n" + outcome;
    EXPECT_EQ(actual, expected);
    regenerated += (regenerated.empty() ? "" : "\n") + actual;
  }
  if (std::getenv("REWRITE_GOLDEN") != nullptr) std::ofstream(GoldenFile()) << regenerated;
}

}  // namespace
}  // namespace freshet
