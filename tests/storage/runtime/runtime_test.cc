#include <gtest/gtest.h>

#include <atomic>
#include <limits>
#include <stdexcept>
#include <utility>
#include <vector>

#include "storage/runtime/memory_budget.h"
#include "storage/runtime/varint.h"
#include "storage/runtime/worker_pool.h"

namespace freshet {
namespace {

TEST(VarintTest, RoundTripsAtEveryLength) {
  using Limits = std::numeric_limits<int64_t>;
  std::vector<int64_t> values = {0, Limits::min(), Limits::max()};
  for (int bit = 0; bit < 63; ++bit) {
    const int64_t power = int64_t{1} << bit;
    values.insert(values.end(), {power, power - 1, -power});
  }
  for (const int64_t value : values) {
    std::string bytes;
    AppendVarint(ZigZag(value), bytes);
    EXPECT_EQ(bytes.size(), VarintSize(ZigZag(value)));
    const char* in = bytes.data();
    EXPECT_EQ(UnZigZag(ReadVarint(in)), value);
    EXPECT_EQ(in, bytes.data() + bytes.size());
  }
}

TEST(MemoryBudgetTest, ReservationCountsUntilItIsDestroyed) {
  MemoryBudget budget(size_t{256} << 20);
  {
    Reservation first(budget, MemoryUse::kRuns);
    first.Resize(budget.Share(MemoryUse::kRuns) + 1);
    Reservation second = std::move(first);
    EXPECT_TRUE(budget.IsOver(MemoryUse::kRuns));
    second.Resize(10);
    EXPECT_EQ(budget.Used(MemoryUse::kRuns), 10U);
    EXPECT_FALSE(budget.IsOver(MemoryUse::kRuns));
  }
  EXPECT_EQ(budget.Used(MemoryUse::kRuns), 0U);
}

TEST(MemoryBudgetTest, QueriesBorrowOnlyWhatIsFree) {
  MemoryBudget budget(size_t{256} << 20);
  Reservation query(budget, MemoryUse::kQueries);
  EXPECT_TRUE(query.TryResize(3 * budget.Share(MemoryUse::kQueries)));
  EXPECT_FALSE(query.TryResize(budget.limit_bytes()));
  EXPECT_EQ(query.bytes(), 3 * budget.Share(MemoryUse::kQueries));
}

TEST(WorkerPoolTest, RunsEachTaskOnce) {
  for (const size_t workers : {1U, 4U}) {
    WorkerPool pool(workers);
    std::vector<std::atomic<int>> calls(100);
    for (int round = 0; round < 20; ++round) {
      pool.ForEach(calls.size(), [&](size_t task) { ++calls[task]; });
    }
    for (const auto& count : calls) EXPECT_EQ(count, 20);
  }
}

TEST(WorkerPoolTest, PassesOnAFailureAndStaysUsable) {
  WorkerPool pool(3);
  const auto fail_one = [](size_t task) {
    if (task == 5) throw std::runtime_error("task failed");
  };
  EXPECT_THROW(pool.ForEach(10, fail_one), std::runtime_error);
  std::atomic<size_t> sum = 0;
  pool.ForEach(10, [&](size_t task) { sum += task; });
  EXPECT_EQ(sum, 45U);
}

}  // namespace
}  // namespace freshet
