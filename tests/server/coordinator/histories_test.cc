#include "server/coordinator/histories.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "server/changes/logged_changes.h"
#include "sql/catalog/keyspaces.h"
#include "tests/server/coordinator/test_database.h"

namespace freshet {
namespace {

using std::chrono::minutes;
using std::chrono::seconds;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

class HistoriesTest : public testing::Test {
 protected:
  Epoch Insert(int id) {
    EXPECT_EQ(db_.Await(db_.Write("t", "", fmt::format("SELECT {}", id))), "");
    return db_.coordinator().Current()->epoch;
  }

  void Pass(seconds time) {
    db_.Skip(time);
    db_.coordinator().RunEpoch();
  }

  void Retain(std::chrono::milliseconds time) {
    const auto retaining = std::make_shared<Relation>(*table_);
    retaining->retain_history_ms = time.count();
    ASSERT_EQ(db_.Await(db_.Commit(ReplaceRelation{table_, retaining})), "");
  }

  std::optional<History> Kept() {
    return ReadHistory(*db_.coordinator().Current()->version, table_->id);
  }

  std::vector<Epoch> Logged() {
    std::vector<Epoch> epochs;
    const auto log = db_.coordinator().Current()->version->Keyspace(ChangeLogKeyspace(table_->id));
    for (LoggedChanges changes(log, 0); !changes.at_end(); changes.Next())
      epochs.push_back(changes.epoch());
    return epochs;
  }

  TestDatabase db_{size_t{256} << 20, 1};
  RelationPtr table_ = db_.Create("CREATE TABLE t (id integer PRIMARY KEY)");
};

TEST_F(HistoriesTest, EachVersionHasATimestampOfItsOwnWhileTheClockGoesBack) {
  Retain(minutes(10));
  Epoch last = Insert(0);
  for (int id = 1; id < 20; ++id) {
    db_.Skip(seconds(-1));
    if (id == 10) db_.Crash(1);
    const Epoch before = std::exchange(last, Insert(id));
    ASSERT_GT(TimestampOf(last), TimestampOf(before));
  }
}

TEST_F(HistoriesTest, OnlyWhatIsOlderThanTheRetentionGoes) {
  Retain(minutes(10));
  const Epoch first = Insert(1);
  Pass(minutes(6));
  const Epoch second = Insert(2);
  db_.Crash(1);
  Pass(minutes(3));
  EXPECT_THAT(Logged(), ElementsAre(first, second));
  Pass(minutes(2));
  EXPECT_THAT(Logged(), ElementsAre(second));
  EXPECT_EQ(Kept()->since, first);
  Pass(minutes(60));
  EXPECT_THAT(Logged(), IsEmpty());
  EXPECT_EQ(Kept()->since, second);
  EXPECT_EQ(Kept()->bytes, 0U);
}

TEST_F(HistoriesTest, AWatchHoldsItsChangesAndLeavesTimeToResume) {
  Insert(1);
  EXPECT_FALSE(Kept());
  int calls = 0;
  std::optional<Watch> watch(std::in_place, db_.coordinator().watches(), table_->id,
                             [&calls] { ++calls; });
  Pass(seconds(0));
  const Epoch second = Insert(2);
  Pass(minutes(5));
  const Epoch third = Insert(3);
  Pass(minutes(5));
  EXPECT_EQ(calls, 3);
  EXPECT_THAT(Logged(), ElementsAre(second, third));

  watch->KeepAfter(second);
  Pass(seconds(1));
  watch.reset();
  const Epoch fourth = Insert(4);
  db_.Crash(1);
  Pass(kResumeTime / 2);
  EXPECT_THAT(Logged(), ElementsAre(third, fourth));
  Pass(kResumeTime);
  EXPECT_FALSE(Kept());
  EXPECT_THAT(Logged(), IsEmpty());
}

}  // namespace
}  // namespace freshet
