// A table that stores what it reads from a topic or from files: as upserts if it has a primary key,
// and otherwise as new rows.
#include <spdlog/spdlog.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "server/coordinator/ingestion.h"
#include "server/coordinator/key_changes.h"
#include "server/coordinator/offsets.h"
#include "server/coordinator/records.h"
#include "sql/catalog/keyspaces.h"
#include "sql/catalog/references.h"
#include "sql/dataflow/stored_rows.h"
#include "sql/dataflow/upsert_table.h"

namespace freshet {
namespace {

// A table stores every column, so a row with a misfit in any is left out.
void DropMisfits(SourceChunk& chunk) {
  if (chunk.misfits.empty()) return;
  constexpr uint32_t kDropped = UINT32_MAX;
  std::vector<uint32_t> places(chunk.rows.size());
  for (const Misfit misfit : chunk.misfits) places[misfit.row] = kDropped;
  std::vector<uint32_t> fitting;
  for (uint32_t row = 0; row < places.size(); ++row) {
    if (places[row] == kDropped) continue;
    places[row] = static_cast<uint32_t>(fitting.size());
    chunk.offsets[fitting.size()] = chunk.offsets[row];
    fitting.push_back(row);
  }
  chunk.rows = chunk.rows.Take(fitting);
  std::erase_if(chunk.kept, [&](const KeptValue& kept) { return places[kept.row] == kDropped; });
  for (KeptValue& kept : chunk.kept) {
    kept.row = places[kept.row];
    kept.from_row = std::min(places[kept.from_row], kept.row);
  }
  std::erase_if(chunk.halves,
                [&](const KeyChangeHalf& half) { return places[half.row] == kDropped; });
  for (KeyChangeHalf& half : chunk.halves) half.row = places[half.row];
}

class MessageIngestion final : public Ingestion {
 public:
  MessageIngestion(const Relation& table, const IngestionContext& context)
      : context_(context),
        store_(context.machinery.store),
        rows_(table.layout, RowsKeyspace(table.id), store_, context.machinery.budget),
        key_changes_(table, rows_, store_, context.machinery.clock,
                     [this](int32_t partition, int64_t offset) { ListOrphan(partition, offset); }),
        bad_records_(table, store_, context.machinery.clock),
        watermark_(context.upstreams.WatermarkOf(table)) {
    if (watermark_ != nullptr)
      rows_.ShowVersionsTo(std::bind_front(&TableWatermark::Add, watermark_));
    const std::optional<std::string> record = ReadRecord(store_, kPositionsKeyspace, table.id);
    position_ = record ? SourcePosition::Decode(*record) : SourcePosition{table.start};
  }

  void Define(RelationPtr upstream, std::span<const RelationPtr> /*tables*/) override {
    const bool reconnects = !table_ || !ConnectsAlike(*table_, *upstream);
    table_ = std::move(upstream);
    if (!reconnects) return;
    reader_.reset();
    failure_.clear();
  }

  void Gather(size_t limit_bytes, Intake& intake) override {
    bool is_behind = false;
    while (failure_.empty() && taken_bytes_ < limit_bytes) {
      std::optional<SourceChunk> chunk = Take();
      if (!chunk) break;
      taken_bytes_ += chunk->bytes();
      backlog_ = chunk->backlog;
      is_behind = is_behind || backlog_;
      Apply(*chunk);
    }
    is_behind = is_behind || taken_bytes_ >= limit_bytes || !outage_.empty() || !failure_.empty();
    if (key_changes_.ExpireWaits(is_behind, Log())) has_expired_ = true;
    intake.backlog = intake.backlog || (taken_bytes_ > 0 && backlog_ && failure_.empty());
    intake.full = intake.full || taken_bytes_ >= limit_bytes;
  }

  bool Stage() override {
    const bool has_expired = std::exchange(has_expired_, false);
    if (std::exchange(taken_bytes_, 0) == 0 && !has_expired) return false;
    key_changes_.Stage();
    rows_.Flush(Log());
    if (!new_rows_.empty()) store_.Stage(RowsKeyspace(table_->id), new_rows_.Finish());
    bad_records_.Stage();
    StageRecord(store_, kPositionsKeyspace, table_->id, position_.Encode());
    return true;
  }

  void Describe(std::map<RelationId, JobStatus>& tables) const override {
    tables[table_->id] = failure_.empty() ? JobStatus{JobState::kLive, outage_}
                                          : JobStatus{JobState::kHalted, failure_};
  }

  void Measure(SourceMeter& meter) const override {
    meter.is_read = true;
    meter.failure = failure_;
    meter.outage = outage_;
    meter.ends = ends_;
    meter.NoteBehind(backlog_ || !outage_.empty(), context_.machinery.clock);
  }

  bool HasReached(const Offsets& target) const override {
    return !failure_.empty() || freshet::HasReached(position_.offsets, target);
  }

  void ReportDurable() override {
    if (reader_) reader_->ReportDurable(position_.offsets);
  }

 private:
  ChangeLog* Log() const { return context_.upstreams.FindLog(table_->id); }

  std::optional<SourceChunk> Take() {
    try {
      if (!reader_) {
        const size_t width = table_->columns.size() - (HasPrimaryKey(*table_) ? 0 : 1);
        reader_ = context_.machinery.connector.Open(table_, position_.offsets, AllRows(width),
                                                    context_.wake);
      }
      outage_ = reader_->Outage();
      return reader_->TryTake();
    } catch (const std::exception&) {
      failure_ = ToSqlError(std::current_exception()).message();
      spdlog::error("table \"{}\" is halted: {}", table_->name, failure_);
      reader_.reset();
      return std::nullopt;
    }
  }

  void Apply(SourceChunk& chunk) {
    position_.offsets[chunk.partition] = chunk.next_offset;
    position_.totals[chunk.partition].rows += chunk.rows.size();
    position_.totals[chunk.partition].bytes += chunk.message_bytes;
    ends_[chunk.partition] = std::max(chunk.end_offset, chunk.next_offset);
    bad_records_.Add(chunk.partition, chunk.bad_records);
    if (watermark_ != nullptr)
      watermark_->tracker().NoteProgress(chunk.partition, ProgressOf(chunk));

    if (chunk.truncates) key_changes_.Truncate(Log());
    DropMisfits(chunk);
    if (chunk.rows.empty()) return;
    if (!HasPrimaryKey(*table_))
      return Append(std::move(chunk.rows), {chunk.partition, chunk.offsets});
    key_changes_.Apply(chunk, /*has_other_partitions=*/position_.offsets.size() > 1, Log());
  }

  void ListOrphan(int32_t partition, int64_t offset) {
    const BadRecord orphan{
        offset,
        "the change leaves a value out as unchanged, but the table has no row with its key"};
    bad_records_.Add(partition, {&orphan, 1});
  }

  void Append(Batch rows, const RecordOrigin& origin) {
    ColumnBuilder row_ids(TypeId::kInt64);
    const std::span<int64_t> ids = row_ids.Extend<int64_t>(rows.size());
    std::iota(ids.begin(), ids.end(),
              context_.next_row_id.fetch_add(static_cast<int64_t>(ids.size())));
    rows.columns.push_back(row_ids.Finish());
    WriteRowChanges(table_->layout, rows, new_rows_);
    if (watermark_ != nullptr) return watermark_->Add(std::move(rows), origin, Log());
    if (ChangeLog* log = Log()) log->Add(rows);
  }

  const IngestionContext& context_;
  storage::Store& store_;
  RelationPtr table_;
  std::unique_ptr<SourceReader> reader_;
  UpsertTable rows_;
  KeyChanges key_changes_;
  storage::RunBuilder new_rows_;  // Of a table without a primary key.
  BadRecordList bad_records_;
  TableWatermark* watermark_;  // Null if the table has none.
  SourcePosition position_;
  size_t taken_bytes_ = 0;    // In this epoch.
  bool has_expired_ = false;  // Likewise, a change that waited.

  Offsets ends_;
  bool backlog_ = false;
  std::string outage_;
  std::string failure_;
};

}  // namespace

std::unique_ptr<Ingestion> MakeMessageIngestion(const Relation& table,
                                                const IngestionContext& context) {
  return std::make_unique<MessageIngestion>(table, context);
}

}  // namespace freshet
