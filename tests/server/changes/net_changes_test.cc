#include "server/changes/net_changes.h"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

namespace freshet {
namespace {

using Sums = std::map<std::pair<int64_t, int64_t>, int64_t>;

// The parameter is the number of keys. The rows of the larger do not fit in memory.
class NetChangesTest : public testing::TestWithParam<int64_t> {
 protected:
  Sums AddRandomRows(NetChanges& net) {
    Sums sums;
    for (int batch = 0; batch < 40; ++batch) {
      ColumnBuilder keys(TypeId::kInt64);
      ColumnBuilder values(TypeId::kInt64);
      std::vector<int64_t> weights;
      while (weights.size() < kBatchRows) {
        const auto key = static_cast<int64_t>(random_() % GetParam());
        const auto value = static_cast<int64_t>(random_() % 3);
        keys.Append(key);
        values.Append(value);
        sums[{key, value}] += weights.emplace_back(random_() % 2 == 0 ? 1 : -1);
      }
      net.Add({{keys.Finish(), values.Finish()}, weights});
    }
    std::erase_if(sums, [](const auto& entry) { return entry.second == 0; });
    return sums;
  }

  std::mt19937_64 random_{7};
  MemoryBudget budget_{size_t{128} << 20};
  std::filesystem::path scratch_ = std::filesystem::temp_directory_path();
};

TEST_P(NetChangesTest, GivesEachSumOnceAndAKeysRowsTogether) {
  const NetShape shape{.types = {TypeId::kInt64, TypeId::kInt64}, .key = {0}};
  NetChanges net(shape, budget_, scratch_);
  const Sums expected = AddRandomRows(net);
  EXPECT_LT(budget_.Used(MemoryUse::kQueries), size_t{3} << 20);

  Sums given;
  std::set<int64_t> seen;
  while (const std::optional<Batch> batch = net.Next()) {
    const auto keys = batch->columns[0].values<int64_t>();
    const auto values = batch->columns[1].values<int64_t>();
    for (size_t row = 0; row < batch->size(); ++row) {
      ASSERT_TRUE(given.emplace(std::pair(keys[row], values[row]), batch->weights[row]).second);
      const bool continues = row > 0 && keys[row] == keys[row - 1];
      ASSERT_EQ(seen.insert(keys[row]).second, !continues);
      ASSERT_FALSE(continues && batch->weights[row - 1] > 0 && batch->weights[row] < 0);
    }
  }
  EXPECT_EQ(given, expected);
}

INSTANTIATE_TEST_SUITE_P(InMemoryAndOnDisk, NetChangesTest, testing::Values(5000, 60'000));

}  // namespace
}  // namespace freshet
