#include "server/statement/dml.h"

#include <utility>
#include <vector>

#include "server/statement/late_row_list.h"
#include "server/statement/new_rows.h"
#include "server/statement/reading.h"
#include "server/statement/refused_row.h"
#include "server/statement/sequence_values.h"
#include "server/statement/table_locks.h"
#include "server/statement/table_writer.h"
#include "server/statement/upserter.h"
#include "sql/catalog/late_rows.h"
#include "storage/runtime/check.h"

namespace freshet {
namespace {

// Counts the rows that a statement writes, and keeps them if it has RETURNING.
class Tally {
 public:
  Tally(const std::optional<BoundQuery>& returning, const StatementContext& context)
      : returning_(returning), context_(context) {}

  // `others` are the columns of FROM or USING.
  void Add(const Batch& rows, std::span<const Column> others = {}) {
    count_ += rows.size();
    if (!returning_ || rows.empty()) return;
    Batch& kept = kept_.emplace_back(rows);
    kept.columns.insert(kept.columns.end(), others.begin(), others.end());
    bytes_ += kept.bytes();
  }

  void Reserve(size_t other_bytes) const { context_.transaction.Reserve(bytes_ + other_bytes); }

  std::optional<Written> Finish(TableWriter& writer) {
    if (writer.stale()) return std::nullopt;
    Written written{count_};
    if (returning_) MakeDrawnValuesDurable(writer.table(), context_);
    // Opened first, since a subquery there does not see the statement's changes.
    if (returning_) written.returned = OpenRows(returning_->plan, context_, std::move(kept_));
    EnforceForeignKeys(writer.table(), writer.Finish(), context_);
    return written;
  }

 private:
  const std::optional<BoundQuery>& returning_;
  const StatementContext& context_;
  size_t count_ = 0;
  std::vector<Batch> kept_;
  size_t bytes_ = 0;
};

// A row that joins with several others is changed once, by the first of them.
Batch WithoutRepeats(const Relation& table, const Batch& rows, KeyIndex& seen) {
  size_t next_number = seen.size();
  const RowKeys keys = TableKeysOf(table, rows);
  const std::vector<uint32_t> numbers = seen.Insert(keys.keys, keys.sources);
  std::vector<uint32_t> first;
  for (uint32_t row = 0; row < numbers.size(); ++row) {
    if (numbers[row] != next_number) continue;
    first.push_back(row);
    ++next_number;
  }
  return rows.Take(first);
}

// The transaction holds the table's lock. The arguments outlive it.
class Inserter {
 public:
  Inserter(const BoundInsert& insert, const StatementContext& context)
      : table_(*insert.table),
        context_(context),
        writer_(table_, context),
        tally_(insert.returning, context) {
    if (insert.on_conflict) upserter_.emplace(table_, *insert.on_conflict, writer_, context);
  }

  void Add(const Batch& given) {
    Batch rows = CompleteInserted(table_, given, context_);
    CheckNewRows(table_, rows, context_);
    if (upserter_) {
      tally_.Add(upserter_->Write(rows));
    } else {
      tally_.Add(rows);
      writer_.Insert(std::move(rows));
    }
    tally_.Reserve(writer_.bytes() + (upserter_ ? upserter_->bytes() : 0));
  }

  std::optional<Written> Finish() { return tally_.Finish(writer_); }

 private:
  const Relation& table_;
  const StatementContext& context_;
  TableWriter writer_;
  std::optional<Upserter> upserter_;
  Tally tally_;
};

class InsertSink final : public RowSink {
 public:
  InsertSink(std::shared_ptr<const BoundInsert> insert, StatementContext context)
      : insert_(std::move(insert)), context_(std::move(context)), inserter_(*insert_, context_) {
    context_.parameters = {};  // They would not last, and COPY has none.
  }

  void Add(Batch rows) override {
    const size_t count = rows.size();
    const auto given = OpenRows(insert_->plan, context_, {std::move(rows)});
    while (const std::optional<Batch> batch = given->Next()) {
      try {
        inserter_.Add(*batch);
      } catch (const RefusedRow& error) {
        if (batch->size() == count) throw;
        throw SqlError(error);  // WHERE has renumbered the rows.
      }
    }
  }

  size_t Finish() override {
    const std::optional<Written> written = inserter_.Finish();
    if (!written) FRESHET_FAIL("a plain insert met a newer row");
    return written->count;
  }

 private:
  std::shared_ptr<const BoundInsert> insert_;
  StatementContext context_;
  Inserter inserter_;
};

}  // namespace

std::optional<Written> RunInsert(const BoundInsert& insert, const StatementContext& context) {
  if (!LockForWriting(*insert.table, context)) return std::nullopt;
  Inserter inserter(insert, context);
  const auto given = OpenRows(insert.plan, context);
  while (const std::optional<Batch> batch = given->Next()) inserter.Add(*batch);
  return inserter.Finish();
}

std::unique_ptr<RowSink> OpenInsert(std::shared_ptr<const BoundInsert> insert,
                                    const StatementContext& context) {
  if (!LockForWriting(*insert->table, context)) return nullptr;
  return std::make_unique<InsertSink>(std::move(insert), context);
}

std::optional<Written> RunUpdate(const BoundUpdate& update, const StatementContext& context) {
  const Relation& table = *update.table;
  if (!LockForWriting(table, context)) return std::nullopt;
  const size_t width = table.columns.size();
  TableWriter writer(table, context);
  Tally tally(update.returning, context);
  KeyIndex seen;

  const auto matches = OpenRows(update.plan, context);
  while (std::optional<Batch> batch = matches->Next()) {
    if (update.is_joined) batch = WithoutRepeats(table, *batch, seen);
    Batch old_rows = TableColumns(table, *batch, 0);
    if (!batch->empty() && writer.LockOldRows(old_rows, LockMode::kForNoKeyUpdate)) {
      Batch new_rows = TableColumns(table, *batch, width);
      CompleteUpdated(table, update.drawn, new_rows, context);
      CheckNewRows(table, new_rows, context);
      tally.Add(new_rows, std::span(batch->columns).subspan(2 * width));
      writer.Update(std::move(old_rows), std::move(new_rows));
    }
    tally.Reserve(writer.bytes() + seen.bytes());
  }
  return tally.Finish(writer);
}

std::optional<Written> RunDelete(const BoundDelete& deletion, const StatementContext& context) {
  const Relation& table = *deletion.table;
  if (table.id == kLateRowsRelation) return DeleteLateRows(deletion, context);
  if (!LockForWriting(table, context)) return std::nullopt;
  TableWriter writer(table, context);
  Tally tally(deletion.returning, context);
  KeyIndex seen;

  const auto matches = OpenRows(deletion.plan, context);
  while (std::optional<Batch> batch = matches->Next()) {
    if (deletion.is_joined) batch = WithoutRepeats(table, *batch, seen);
    Batch old_rows = TableColumns(table, *batch, 0);
    if (!batch->empty() && writer.LockOldRows(old_rows)) {
      tally.Add(old_rows, std::span(batch->columns).subspan(table.columns.size()));
      writer.Delete(std::move(old_rows));
    }
    tally.Reserve(writer.bytes() + seen.bytes());
  }
  return tally.Finish(writer);
}

}  // namespace freshet
