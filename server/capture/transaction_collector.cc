#include "server/capture/transaction_collector.h"

#include <algorithm>
#include <utility>

#include "server/connectors/remedy.h"

namespace freshet {

TableRows::TableRows(RelationPtr table) : table_(std::move(table)) {
  for (const Type type : table_->layout.types) columns_.emplace_back(type);
}

void TableRows::EndRow(int64_t weight) {
  weights_.push_back(weight);
  for (ColumnBuilder& column : columns_) {
    if (column.size() < weights_.size()) column.AppendNull();
  }
}

bool TableRows::IsFull() {
  size_t bytes = 0;
  for (ColumnBuilder& column : columns_) bytes += column.arena().bytes();
  return size() >= kBatchRows || bytes >= kBatchBytes;
}

Upserts TableRows::Finish() {
  std::erase_if(kept_, [this](const KeptValue& kept) { return kept.row >= size(); });
  Upserts upserts{.kept = std::exchange(kept_, {})};
  upserts.rows.columns.reserve(columns_.size());
  for (ColumnBuilder& column : columns_) {
    column.Truncate(size());
    upserts.rows.columns.push_back(column.Finish());
  }
  upserts.rows.weights = std::exchange(weights_, {});
  earlier_rows_ = 0;
  return upserts;
}

TransactionCollector::TransactionCollector(ReaderQueue<ChangeSet>& queue, SpoolLimits limits,
                                           LogPlace from)
    : queue_(queue),
      limits_(std::move(limits)),
      reached_(from),
      handed_(from),
      pending_(std::make_unique<ChangeSpool>(limits_)) {}

void TransactionCollector::Begin(LogPlace place) { current_ = place; }

TableRows* TransactionCollector::RowsOf(RelationId table) {
  TableRows& rows = tables_.at(table);
  if (rows.is_halted_) return nullptr;
  const LogPlace place = current_.value();
  const bool is_first = rows.place_ != place;
  // Rows that the snapshot may hold are dropped a batch at a time, so they share none with others.
  const bool may_be_copied = rows.is_copying_ && rows.place_ < copy_place_.value_or(INT64_MAX);
  if ((is_first && may_be_copied) || rows.IsFull()) Cut(rows);
  if (is_first) {
    rows.place_ = place;
    rows.earlier_rows_ = rows.size();
  }
  if (!std::exchange(rows.is_touched_, true)) touched_.push_back(&rows);
  return &rows;
}

void TransactionCollector::Cut(TableRows& rows) {
  if (rows.size() == 0) return;
  const size_t earlier_rows = rows.earlier_rows_;
  Upserts upserts = rows.Finish();
  pending_rows_ += upserts.rows.size();
  pending_bytes_ += upserts.rows.bytes();
  SpoolOf(rows).Add({rows.table().id, std::move(upserts)}, rows.place_, earlier_rows);
}

void TransactionCollector::Truncate(RelationId table) {
  TableRows* rows = RowsOf(table);
  if (rows == nullptr) return;
  Cut(*rows);
  SpoolOf(*rows).Add({table, Truncation{}}, rows->place_);
}

void TransactionCollector::Remember(RelationId table, TableNote note) {
  if (const TableRows* rows = RowsOf(table))
    SpoolOf(*rows).Add({table, std::move(note)}, rows->place_);
}

bool TransactionCollector::AwaitsSnapshot() const {
  return !copy_place_ &&
         std::ranges::any_of(tables_, [](const auto& entry) { return entry.second.is_copying_; });
}

void TransactionCollector::Halt(RelationId table, const SqlError& cause) {
  TableRows& rows = tables_.at(table);
  if (rows.is_halted_) return;
  Cut(rows);
  rows.Finish();  // Forgets a row that was begun, if it was the only one.
  // If the snapshot proves newer than this transaction, the halt is dropped with its rows.
  if (rows.is_copying_ && current_ && *current_ < copy_place_.value_or(INT64_MAX)) {
    if (!copy_place_ && std::exchange(rows.held_halt_, *current_) != *current_)
      held_->Add({table, TableHalt{WithRemedy(cause)}}, *current_);
    return;
  }
  if (current_) SpoolOf(rows).DropTransaction(table, *current_);
  pending_->Add({table, TableHalt{WithRemedy(cause)}}, reached_);
  rows.is_halted_ = true;
  halted_.push_back(table);
}

bool TransactionCollector::Commit(LogPlace next) {
  current_.reset();
  Advance(next);
  const bool is_large = pending_bytes_ >= kBatchBytes;
  if (!is_due_ && !is_large) return false;
  HandOver(/*backlog=*/true);
  return true;
}

void TransactionCollector::Advance(LogPlace next) {
  if (!in_transaction()) reached_ = std::max(reached_, next);
}

void TransactionCollector::HandOverSoon() {
  is_due_ = true;
  if (!in_transaction()) HandOver(/*backlog=*/false);
}

void TransactionCollector::HandOver(bool backlog) {
  is_due_ = false;
  for (TableRows* rows : std::exchange(touched_, {})) {
    Cut(*rows);
    rows->is_touched_ = false;
  }
  if (pending_->empty() && reached_ == handed_) return;
  ChangeSet set{.reached = reached_,
                .rows = std::exchange(pending_rows_, 0),
                .value_bytes = std::exchange(pending_bytes_, 0)};
  set.backlog = backlog && set.value_bytes >= kBatchBytes;
  if (!pending_->empty()) {
    set.memory_bytes = pending_->memory_bytes();
    set.changes = std::exchange(pending_, std::make_unique<ChangeSpool>(limits_));
  }
  queue_.Push(std::move(set));
  handed_ = reached_;
}

std::vector<RelationPtr> TransactionCollector::tables() const {
  std::vector<RelationPtr> tables;
  tables.reserve(tables_.size());
  for (const auto& [id, rows] : tables_) tables.push_back(rows.table_);
  return tables;
}

std::vector<RelationId> TransactionCollector::TakeHalted() { return std::exchange(halted_, {}); }

void TransactionCollector::Add(RelationPtr table) {
  const RelationId id = table->id;
  if (!tables_.contains(id)) tables_.emplace(id, TableRows(std::move(table)));
}

void TransactionCollector::Remove(RelationId table) {
  HandOver(/*backlog=*/false);
  tables_.erase(table);
}

void TransactionCollector::StartCopy(std::span<const RelationPtr> tables) {
  held_ = std::make_unique<ChangeSpool>(limits_);
  copy_place_.reset();
  for (const RelationPtr& table : tables) {
    Add(table);
    tables_.at(table->id).is_copying_ = true;
    pending_->Add({table->id, CopyStart{}}, reached_);
  }
  HandOver(/*backlog=*/false);
}

void TransactionCollector::EndCopy() {
  HandOver(/*backlog=*/false);
  held_->DropBefore(copy_place_.value());
  for (auto& [id, rows] : tables_) {
    if (std::exchange(rows.is_copying_, false)) held_->Add({id, CopyEnd{}}, reached_);
  }
  const size_t memory_bytes = held_->memory_bytes();
  queue_.Push({.changes = std::move(held_), .memory_bytes = memory_bytes});
}

}  // namespace freshet
