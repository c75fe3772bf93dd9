#include "server/database_sinks/target_writer.h"

#include <absl/strings/escaping.h>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "wire/postgres/scram.h"

namespace freshet {
namespace {

constexpr size_t kWriterNameBytes = 16;
constexpr size_t kMaxHeldRows = 50'000;
constexpr size_t kMaxHeldBytes = size_t{16} << 20;
constexpr int kMaxRetryPasses = 16;

using RowFaults = std::map<uint32_t, RowFault>;  // By row.

// Copies of the rows that have failed so far.
class HeldRows {
 public:
  explicit HeldRows(const TableSettings& settings) {
    for (const SinkColumn& column : settings.columns) columns_.emplace_back(column.type);
  }

  bool is_full() const { return faults_.size() >= kMaxHeldRows || bytes_ >= kMaxHeldBytes; }

  void Add(const SinkBatch& batch, RowFaults faults) {
    if (faults.empty()) return;
    std::vector<uint32_t> rows;
    for (auto& [row, fault] : std::exchange(faults, {})) {
      rows.push_back(row);
      held_.changes.push_back(batch.changes[row]);
      held_.rows.weights.push_back(batch.rows.weights[row]);
      faults_.emplace(static_cast<uint32_t>(faults_.size()), std::move(fault));
    }
    for (size_t i = 0; i < columns_.size(); ++i)
      columns_[i].AppendCopies(batch.rows.columns[i], rows);
    bytes_ += batch.rows.bytes() / batch.rows.size() * rows.size();
  }

  std::pair<SinkBatch, RowFaults> Take() {
    for (ColumnBuilder& column : columns_) held_.rows.columns.push_back(column.Finish());
    bytes_ = 0;
    return {std::exchange(held_, {}), std::exchange(faults_, {})};
  }

 private:
  std::vector<ColumnBuilder> columns_;
  SinkBatch held_;  // Without its columns.
  RowFaults faults_;
  size_t bytes_ = 0;
};

class TargetWriter final : public SinkWriter {
 public:
  TargetWriter(const TableSettings& settings, std::unique_ptr<TargetTable> table)
      : settings_(settings),
        table_(std::move(table)),
        name_(absl::BytesToHexString(pg::RandomBytes(kWriterNameBytes))),
        held_(settings) {}

  std::optional<Epoch> StoredPosition() override {
    const Epoch position = table_->TakeOver(name_);
    table_->Inspect();
    return position;
  }

  void Write(const SinkBatch& batch, Refusals& refusals) override {
    if (!std::exchange(is_in_transaction_, true)) table_->Begin();
    std::vector<uint32_t> chosen;
    chosen.reserve(batch.changes.size());
    for (uint32_t row = 0; row < batch.changes.size(); ++row) {
      const RowChange change = batch.changes[row];
      if (change == RowChange::kBefore) continue;
      if (!HasNullKey(batch.rows, row)) {
        chosen.push_back(row);
      } else if (change != RowChange::kDelete) {
        refusals.Add(batch.rows, row, "the key has a NULL, by which the target cannot find a row");
      }
    }
    held_.Add(batch, ApplyChanges(batch, std::move(chosen)));
    if (held_.is_full()) Settle(refusals);
  }

  // Statements that were made for another definition may have refused good rows, or missed a key.
  void Finish(Refusals& refusals) override {
    Settle(refusals);
    if (table_->IsAltered())
      throw SqlError(SqlState::kSerializationFailure, "the target table was altered meanwhile");
  }

  uint64_t Commit(Epoch position) override {
    if (!table_->MovePosition(name_, position)) {
      throw SqlError(SqlState::kSerializationFailure,
                     "another connection has taken over the sink's position at the target");
    }
    is_in_transaction_ = false;
    return table_->Commit();
  }

 private:
  bool HasNullKey(const Batch& rows, uint32_t row) const {
    return std::ranges::any_of(settings_.key,
                               [&](uint32_t column) { return rows.columns[column].IsNull(row); });
  }

  // Deletes go first, since they may make room in a unique index.
  RowFaults ApplyChanges(const SinkBatch& batch, std::vector<uint32_t> chosen) {
    const auto writes = std::stable_partition(chosen.begin(), chosen.end(), [&](uint32_t row) {
      return batch.changes[row] == RowChange::kDelete;
    });
    RowFaults faults;
    Apply(RowAction::kDelete, batch.rows, {chosen.begin(), writes}, faults);
    Apply(RowAction::kWrite, batch.rows, {writes, chosen.end()}, faults);
    return faults;
  }

  void Apply(RowAction action, const Batch& rows, std::span<const uint32_t> chosen,
             RowFaults& faults) {
    while (!chosen.empty()) {
      const auto part = chosen.first(std::min(chosen.size(), settings_.statement_rows));
      chosen = chosen.subspan(part.size());
      std::optional<RowFault> fault = table_->Apply(action, rows, part);
      if (fault && part.size() == 1) {
        faults[part.front()] = std::move(*fault);
      } else if (fault) {
        Apply(action, rows, part.first(part.size() / 2), faults);
        Apply(action, rows, part.subspan(part.size() / 2), faults);
      }
    }
  }

  // Passes change direction, so that a chain of rows that each wait for the next needs two at most.
  void Retry(const SinkBatch& batch, RowFaults& faults) {
    for (int pass = 0; pass < kMaxRetryPasses; ++pass) {
      std::vector<uint32_t> chosen;
      for (const auto& [row, fault] : faults) {
        if (fault.may_pass_later) chosen.push_back(row);
      }
      if (pass % 2 == 0) std::ranges::reverse(chosen);
      const size_t count_before = faults.size();
      for (const uint32_t row : chosen) faults.erase(row);
      faults.merge(ApplyChanges(batch, std::move(chosen)));
      if (faults.size() == count_before) return;
    }
  }

  void Settle(Refusals& refusals) {
    auto [batch, faults] = held_.Take();
    Retry(batch, faults);
    std::vector<uint32_t> stale;
    for (const auto& failed : faults) {
      if (batch.changes[failed.first] == RowChange::kAfter) stale.push_back(failed.first);
    }
    RowFaults undeleted;
    Apply(RowAction::kDelete, batch.rows, stale, undeleted);
    if (undeleted.size() < stale.size()) Retry(batch, faults);

    for (const auto& [row, fault] : faults) {
      const RowChange change = batch.changes[row];
      if (change == RowChange::kDelete) {
        if (CanHoldKey(batch.rows, row))
          refusals.Add(batch.rows, row, "could not delete the row, which stays: " + fault.cause);
      } else if (change == RowChange::kInsert) {
        refusals.Add(batch.rows, row, fault.cause);
      } else if (undeleted.contains(row) && CanHoldKey(batch.rows, row)) {
        refusals.Add(batch.rows, row,
                     "the key's earlier row stays, as it could be neither updated nor deleted: " +
                         fault.cause + "; " + undeleted.at(row).cause);
      } else {
        refusals.Add(batch.rows, row, "the target is left with no row of this key: " + fault.cause);
      }
    }
  }

  bool CanHoldKey(const Batch& rows, uint32_t row) {
    return !table_->Apply(RowAction::kFind, rows, {&row, 1});
  }

  const TableSettings& settings_;
  const std::unique_ptr<TargetTable> table_;
  const std::string name_;
  bool is_in_transaction_ = false;
  HeldRows held_;
};

}  // namespace

std::unique_ptr<SinkWriter> MakeTargetWriter(const TableSettings& settings,
                                             std::unique_ptr<TargetTable> table) {
  return std::make_unique<TargetWriter>(settings, std::move(table));
}

}  // namespace freshet
