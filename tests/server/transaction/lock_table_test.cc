#include "server/transaction/lock_table.h"

#include <gtest/gtest.h>

#include <array>
#include <future>
#include <memory>
#include <string>
#include <thread>
#include <vector>

namespace freshet {
namespace {

class LockTableTest : public testing::Test {
 protected:
  std::unique_ptr<LockSet> Begin() { return std::make_unique<LockSet>(table_); }

  // The SQLSTATE of the outcome.
  std::string Take(LockSet& owner, uint64_t row, LockMode mode = LockMode::kForUpdate) {
    try {
      owner.Acquire(std::array{LockId{row}}, cancel_, mode);
    } catch (const SqlError& error) {
      return SqlStateCode(error.state());
    }
    return kTaken;
  }

  // Returns once `owner` is in the row's queue.
  std::future<std::string> WaitFor(LockSet& owner, uint64_t row) {
    const size_t before = table_.waiting();
    auto outcome = std::async(std::launch::async, [this, &owner, row] { return Take(owner, row); });
    while (table_.waiting() == before) std::this_thread::yield();
    return outcome;
  }

  static constexpr const char* kTaken = "00000";
  LockTable table_;
  CancelToken cancel_;
};

TEST_F(LockTableTest, AHolderTakesItsLockAgainAndReleasesAllAtItsEnd) {
  auto owner = Begin();
  for (uint64_t row = 0; row < 20'000; ++row) ASSERT_EQ(Take(*owner, row / 2), kTaken);
  EXPECT_EQ(table_.held(), 10'000);
  owner.reset();
  EXPECT_EQ(table_.held(), 0);
}

TEST_F(LockTableTest, TablesDoNotShareLocks) {
  EXPECT_NE(RowLock(RelationId{1}, 7), RowLock(RelationId{2}, 7));
}

TEST_F(LockTableTest, WaitersAreServedInOrder) {
  auto holder = Begin();
  auto first = Begin();
  auto second = Begin();
  Take(*holder, 1);
  auto first_outcome = WaitFor(*first, 1);
  auto second_outcome = WaitFor(*second, 1);

  holder.reset();
  EXPECT_EQ(first_outcome.get(), kTaken);
  EXPECT_EQ(table_.waiting(), 1);
  first.reset();
  EXPECT_EQ(second_outcome.get(), kTaken);
}

TEST_F(LockTableTest, ACancelledWaiterLeavesTheQueue) {
  auto holder = Begin();
  auto waiter = Begin();
  Take(*holder, 1);
  auto outcome = WaitFor(*waiter, 1);
  cancel_.Cancel();
  EXPECT_EQ(outcome.get(), "57014");
  holder.reset();
  EXPECT_EQ(table_.held(), 0);
}

TEST_F(LockTableTest, TheWaitThatClosesACycleFailsAndTheOthersGoOn) {
  std::array owners = {Begin(), Begin(), Begin()};
  for (uint64_t row = 0; row < owners.size(); ++row) Take(*owners[row], row);
  auto first_outcome = WaitFor(*owners[0], 1);
  auto second_outcome = WaitFor(*owners[1], 2);

  EXPECT_EQ(Take(*owners[2], 0), "40P01");
  owners[2].reset();
  EXPECT_EQ(second_outcome.get(), kTaken);
  owners[1].reset();
  EXPECT_EQ(first_outcome.get(), kTaken);
}

TEST_F(LockTableTest, ASharerDoesNotPassAWaiterUnlessThatBreaksACycle) {
  auto sharer = Begin();
  auto writer = Begin();
  auto latecomer = Begin();
  Take(*sharer, 1, LockMode::kForShare);
  Take(*latecomer, 2);
  auto writer_outcome = WaitFor(*writer, 1);
  EXPECT_FALSE(latecomer->TryAcquire(LockId{1}, LockMode::kForShare));

  auto sharer_outcome = WaitFor(*sharer, 2);
  EXPECT_EQ(Take(*latecomer, 1, LockMode::kForShare), kTaken);
  latecomer.reset();
  EXPECT_EQ(sharer_outcome.get(), kTaken);
  sharer.reset();
  EXPECT_EQ(writer_outcome.get(), kTaken);
}

TEST_F(LockTableTest, ExcludesConcurrentHolders) {
  constexpr int kThreads = 4;
  constexpr int kRounds = 500;
  int counter = 0;
  const auto count = [&] {
    for (int round = 0; round < kRounds; ++round) {
      const auto owner = Begin();
      Take(*owner, 1);
      const int seen = counter;
      std::this_thread::yield();
      counter = seen + 1;
    }
  };
  std::vector<std::jthread> threads(kThreads);
  for (std::jthread& thread : threads) thread = std::jthread(count);
  threads.clear();
  EXPECT_EQ(counter, kThreads * kRounds);
}

}  // namespace
}  // namespace freshet
