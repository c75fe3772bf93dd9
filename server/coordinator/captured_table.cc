#include "server/coordinator/captured_table.h"

#include <spdlog/spdlog.h>

#include <functional>
#include <utility>

#include "server/coordinator/records.h"
#include "sql/catalog/keyspaces.h"
#include "storage/runtime/varint.h"

namespace freshet {

CapturedTable::CapturedTable(RelationPtr table, const IngestionContext& context)
    : context_(context),
      store_(context.machinery.store),
      table_(std::move(table)),
      rows_(table_->layout, RowsKeyspace(table_->id), store_, context.machinery.budget) {
  if (TableWatermark* watermark = context.upstreams.WatermarkOf(*table_))
    rows_.ShowVersionsTo(std::bind_front(&TableWatermark::Add, watermark));
  if (const auto record = ReadRecord(store_, kCapturesKeyspace, table_->id)) {
    const char* in = record->data();
    copied_in_ = static_cast<uint32_t>(ReadVarint(in));
    halted_in_ = static_cast<uint32_t>(ReadVarint(in));
    halt_cause_ = ReadSized(in);
    noted_in_ = static_cast<uint32_t>(ReadVarint(in));
    note_.needs_copy = ReadVarint(in) != 0;
    note_.text = ReadSized(in);
  }
}

void CapturedTable::Define(RelationPtr table, uint32_t generation) {
  table_ = std::move(table);
  generation_ = generation;
}

FollowedTable CapturedTable::followed() const {
  return {table_, needs_copy(), noted_in_ == generation_ + 1 ? note_.text : ""};
}

JobStatus CapturedTable::Status() const {
  JobStatus status{.state = JobState::kLive, .has_rows = copied_in_ > 0};
  if (is_halted()) {
    status.state = JobState::kHalted;
    status.problem = halt_cause_;
  } else if (needs_copy()) {
    status.state = status.has_rows ? JobState::kBehind : JobState::kBackfilling;
    status.problem = "a snapshot of the upstream table is being read";
  }
  return status;
}

ChangeLog* CapturedTable::TargetLog() const {
  return needs_copy() ? nullptr : context_.upstreams.FindLog(table_->id);
}

void CapturedTable::Apply(const TableChange& change) {
  if (!is_halted()) std::visit([this](const auto& what) { Take(what); }, change.what);
}

void CapturedTable::Flush() { Target().Flush(TargetLog()); }

void CapturedTable::Take(const Upserts& upserts) {
  if (Target().Apply(upserts, TargetLog()).empty()) return;
  Take(
      TableHalt{"the upstream updated a row that this copy does not have. Run ALTER SOURCE ... "
                "RESNAPSHOT."});
}

void CapturedTable::Take(const Truncation& /*truncation*/) { Target().Truncate(TargetLog()); }

// It may follow part of a copy that an outage or a crash cut short.
void CapturedTable::Take(const CopyStart& /*start*/) {
  copy_.reset();
  store_.StageDrop(CopyKeyspace(table_->id));
  if (copied_in_ == 0) rows_.Truncate(nullptr);
  if (copied_in_ > 0 || table_->timing.watermark ||
      context_.upstreams.FindLog(table_->id) != nullptr)
    copy_.emplace(table_->layout, CopyKeyspace(table_->id), store_, context_.machinery.budget);
}

void CapturedTable::Take(const CopiedRows& rows) {
  store_.Stage(copy_ ? CopyKeyspace(table_->id) : RowsKeyspace(table_->id), rows.run);
}

void CapturedTable::Take(const CopyEnd& /*end*/) {
  Flush();
  copied_in_ = generation_ + 1;
  note_.needs_copy = false;
  StageState();
  if (!copy_) return;
  copy_.reset();
  rows_.Become(store_.Head(CopyKeyspace(table_->id)), TargetLog());
  store_.StageDrop(CopyKeyspace(table_->id));
}

void CapturedTable::Take(const TableHalt& halt) {
  spdlog::error("table \"{}\" is halted: {}", table_->name, halt.cause);
  halted_in_ = generation_ + 1;
  halt_cause_ = halt.cause;
  StageState();
  if (!copy_) return;
  copy_.reset();
  store_.StageDrop(CopyKeyspace(table_->id));
}

void CapturedTable::Take(const TableNote& note) {
  if (note.needs_copy) {
    spdlog::info("table \"{}\" is copied again, for a change that is not in the upstream's log",
                 table_->name);
    Flush();
  }
  noted_in_ = generation_ + 1;
  note_ = {note.text, note.needs_copy || note_.needs_copy};
  StageState();
}

void CapturedTable::StageState() {
  std::string record;
  AppendVarint(copied_in_, record);
  AppendVarint(halted_in_, record);
  AppendSized(halt_cause_, record);
  AppendVarint(noted_in_, record);
  AppendVarint(note_.needs_copy ? 1 : 0, record);
  AppendSized(note_.text, record);
  StageRecord(store_, kCapturesKeyspace, table_->id, record);
}

}  // namespace freshet
