#include "sql/dataflow/upsert_table.h"

#include <gtest/gtest.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <random>

#include "sql/dataflow/stored_rows.h"
#include "sql/query/keyed_rows.h"

namespace freshet {
namespace {

using Row = std::array<int64_t, 3>;  // The first is the key.
using Model = std::map<int64_t, Row>;
using Counts = std::map<Row, int64_t>;

constexpr storage::KeyspaceId kRows{1};
constexpr storage::KeyspaceId kOther{2};
constexpr std::array<uint32_t, 3> kAllColumns = {0, 1, 2};

const Layout kLayout = {.arrangement = Arrangement::kKeyed,
                        .types = {TypeId::kInt64, TypeId::kInt64, TypeId::kInt64},
                        .key = {0}};

Batch BatchOf(const std::vector<Row>& rows, std::vector<int64_t> weights) {
  Batch batch{.weights = std::move(weights)};
  for (const uint32_t column : kAllColumns) {
    ColumnBuilder builder(TypeId::kInt64);
    for (const Row& row : rows) builder.Append(row[column]);
    batch.columns.push_back(builder.Finish());
  }
  return batch;
}

void AddTo(Counts& counts, const Batch& batch) {
  for (size_t i = 0; i < batch.size(); ++i) {
    Row row;
    for (const uint32_t column : kAllColumns)
      row[column] = batch.columns[column].values<int64_t>()[i];
    counts[row] += batch.weights[i];
    if (counts[row] == 0) counts.erase(row);
  }
}

std::filesystem::path NewDirectory() {
  std::string pattern = std::filesystem::temp_directory_path() / "freshet-test-XXXXXX";
  return mkdtemp(pattern.data());
}

class UpsertTableTest : public testing::TestWithParam<int> {
 protected:
  ~UpsertTableTest() override { std::filesystem::remove_all(directory_); }

  int64_t Draw(int64_t count) { return static_cast<int64_t>(random_() % count); }

  // Applies one row at a time to the model, and returns the rows that it had to pass over.
  std::vector<uint32_t> MakeUpserts(Upserts& upserts) {
    std::vector<Row> rows;
    std::vector<int64_t> weights;
    std::vector<std::optional<Row>> met;
    std::vector<uint32_t> passed_over;
    for (uint32_t row = 0; row < 20; ++row) {
      Row written = {Draw(6), Draw(100), Draw(100)};
      rows.push_back(written);
      weights.push_back(Draw(4) == 0 ? -1 : 1);
      met.push_back(model_.contains(written[0]) ? std::optional(model_[written[0]]) : std::nullopt);
      bool is_orphan = false;
      for (uint32_t column = 1; column < 3 && weights[row] > 0; ++column) {
        if (Draw(3) != 0) continue;
        const uint32_t from = row > 0 && weights[row - 1] < 0 && Draw(2) == 0 ? row - 1 : row;
        upserts.kept.push_back({row, column, from});
        // A change to a key that is taken has come twice, and keeps that key's own values.
        const std::optional<Row>& origin = met[row] ? met[row] : met[from];
        is_orphan = is_orphan || !origin;
        written[column] = origin.value_or(Row())[column];
      }
      if (is_orphan) {
        passed_over.push_back(row);
      } else if (weights[row] > 0) {
        model_[written[0]] = written;
      } else {
        model_.erase(written[0]);
      }
    }
    upserts.rows = BatchOf(rows, weights);
    return passed_over;
  }

  void BecomeOther() {
    std::vector<Row> rows;
    std::erase_if(model_, [this](const auto&) { return Draw(3) == 0; });
    model_[Draw(8)] = {};
    for (auto& [key, row] : model_) {
      row[0] = key;
      rows.push_back(row);
    }
    storage::RunBuilder run;
    WriteRowChanges(kLayout, BatchOf(rows, std::vector<int64_t>(rows.size(), 1)), run);
    store_.StageDrop(kOther);
    store_.Stage(kOther, run.Finish());
    table_.Become(store_.Head(kOther), &log_);
  }

  void EndEpoch() {
    table_.Flush(&log_);
    log_.Read(log_.EpochStart(), kLayout.types, kAllColumns, [this](const Batch& changes) {
      AddTo(logged_, changes);
      return true;
    });
    log_.EndEpoch();
    store_.Commit(store_.Seal());
    ++epoch_;
  }

  Counts Stored() const {
    BagDecoder decoder;
    for (storage::Cursor rows = store_.Head(kRows).ScanFrom(""); rows.Next();)
      decoder.Add(rows.value());
    Counts counts;
    AddTo(counts, decoder.Finish(kLayout, kAllColumns));
    return counts;
  }

  std::mt19937 random_{static_cast<unsigned>(GetParam())};
  std::filesystem::path directory_ = NewDirectory();
  SystemClock clock_;
  MemoryBudget budget_{size_t{256} << 20};
  storage::Store store_{{.directory = directory_, .background = false}, budget_, clock_};
  uint64_t epoch_ = 1;
  ChangeLog log_{RelationId{7}, store_, budget_, epoch_};
  UpsertTable table_{kLayout, kRows, store_, budget_};
  Model model_;
  Counts logged_;
};

TEST_P(UpsertTableTest, RowsAndLogMatchOneChangeAtATime) {
  for (int step = 0; step < 150; ++step) {
    if (Draw(20) == 0) {
      table_.Truncate(&log_);
      model_.clear();
    }
    if (Draw(10) == 0) BecomeOther();
    if (Draw(2) == 0) table_.Flush(&log_);
    Upserts upserts;
    const std::vector<uint32_t> passed_over = MakeUpserts(upserts);
    ASSERT_EQ(table_.Apply(upserts, &log_), passed_over) << "step " << step;
    if (Draw(3) != 0) continue;

    EndEpoch();
    Counts wanted;
    for (const auto& [key, row] : model_) wanted[row] = 1;
    ASSERT_EQ(Stored(), wanted) << "step " << step;
    ASSERT_EQ(logged_, wanted) << "step " << step;
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, UpsertTableTest, testing::Range(1, 5));

}  // namespace
}  // namespace freshet
