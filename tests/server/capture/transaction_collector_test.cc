#include "server/capture/transaction_collector.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <tuple>

namespace freshet {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr RelationId kOne{1};
constexpr RelationId kTwo{2};

RelationPtr TableOfIntegers(RelationId id) {
  return std::make_shared<Relation>(Relation{.id = id, .layout = {.types = {TypeId::kInt64}}});
}

struct Speller {
  std::string operator()(const Upserts& upserts) const {
    const auto values = upserts.rows.columns[0].values<int64_t>();
    return fmt::format("{}..{}", values.front(), values.back());
  }
  std::string operator()(const Truncation&) const { return "truncate"; }
  std::string operator()(const CopyStart&) const { return "start"; }
  std::string operator()(const CopiedRows&) const { return "copied"; }
  std::string operator()(const CopyEnd&) const { return "end"; }
  std::string operator()(const TableHalt& halt) const { return halt.cause; }
  std::string operator()(const TableNote& note) const { return note.text; }
};

// The parameter is how much a spool may keep in memory.
class TransactionCollectorTest : public testing::TestWithParam<size_t> {
 protected:
  TransactionCollectorTest() { collector_.Add(TableOfIntegers(kOne)); }

  void Write(RelationId table, int64_t first, int64_t last) {
    for (int64_t value = first; value <= last; ++value) {
      TableRows* rows = collector_.RowsOf(table);
      rows->column(0).Append(value);
      rows->EndUpsert();
    }
  }

  void Transact(LogPlace place, RelationId table, int64_t value) {
    collector_.Begin(place);
    Write(table, value, value);
    std::ignore = collector_.Commit(place + 1);
  }

  // One string for each set, as in "1:5..7 2:end @9".
  std::vector<std::string> Handed() {
    std::vector<std::string> sets;
    while (const std::optional<ChangeSet> set = queue_.TryTake()) {
      std::string& text = sets.emplace_back();
      while (const auto change = set->changes ? set->changes->Next() : std::nullopt) {
        text += fmt::format("{}:{} ", static_cast<int>(change->table),
                            std::visit(Speller(), change->what));
      }
      text += set->reached ? fmt::format("@{}", *set->reached) : "@";
    }
    return sets;
  }

  MemoryBudget budget_{size_t{256} << 20};
  ReaderQueue<ChangeSet> queue_{budget_, SIZE_MAX, nullptr};
  TransactionCollector collector_{queue_, {std::filesystem::temp_directory_path(), GetParam()}, 0};
};

TEST_P(TransactionCollectorTest, HandsOverOnlyWholeTransactions) {
  Transact(10, kOne, 1);
  collector_.Begin(20);
  Write(kOne, 2, 5000);
  collector_.HandOverSoon();
  collector_.Advance(99);
  EXPECT_THAT(Handed(), IsEmpty());

  collector_.Truncate(kOne);
  EXPECT_TRUE(collector_.Commit(21));
  EXPECT_THAT(Handed(), ElementsAre("1:1..4096 1:4097..5000 1:truncate @21"));
}

TEST_P(TransactionCollectorTest, AHaltedTableLosesAllOfItsLastTransaction) {
  collector_.Add(TableOfIntegers(kTwo));
  Transact(10, kOne, 1);
  collector_.Begin(20);
  Write(kOne, 2, 5000);
  Write(kTwo, 7, 7);
  collector_.RowsOf(kOne)->column(0).Append(int64_t{0});
  collector_.Halt(kOne, SqlError(SqlState::kDataException, "cause").WithHint("Remedy."));
  EXPECT_EQ(collector_.RowsOf(kOne), nullptr);
  std::ignore = collector_.Commit(21);
  collector_.HandOverSoon();
  EXPECT_THAT(Handed(), ElementsAre("1:1..1 1:cause. Remedy. 2:7..7 @21"));
}

TEST_P(TransactionCollectorTest, ACopyGetsExactlyWhatItsSnapshotLacks) {
  const RelationPtr copied = TableOfIntegers(kTwo);
  collector_.StartCopy({&copied, 1});
  Transact(10, kTwo, 1);
  Transact(20, kTwo, 2);
  Transact(30, kTwo, 3);
  collector_.SetCopyPlace(20);
  Transact(40, kTwo, 4);
  Transact(50, kOne, 5);
  collector_.EndCopy();
  Transact(60, kTwo, 6);
  collector_.HandOverSoon();
  EXPECT_THAT(Handed(),
              ElementsAre("2:start @0", "1:5..5 @51", "2:2..2 2:3..4 2:end @", "2:6..6 @61"));
}

INSTANTIATE_TEST_SUITE_P(InMemoryAndOnDisk, TransactionCollectorTest, testing::Values(SIZE_MAX, 0));

}  // namespace
}  // namespace freshet
