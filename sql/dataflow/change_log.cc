#include "sql/dataflow/change_log.h"

#include <utility>

#include "sql/catalog/keyspaces.h"
#include "sql/dataflow/state_writer.h"
#include "sql/plan/time_nodes.h"
#include "sql/types/encoding.h"
#include "storage/runtime/varint.h"

namespace freshet {
namespace {

// The log grows by one epoch between reads, so a reader that takes two always gains on it.
constexpr int kLeastEpochsRead = 2;

}  // namespace

std::string LogPosition::Key() const {
  std::string key;
  AppendBigEndian(epoch, key);
  AppendBigEndian(sequence, key);
  return key;
}

LogPosition LogPosition::FromKey(std::string_view key) {
  return {ReadBigEndian(key.data()), ReadBigEndian(key.data() + sizeof(uint64_t))};
}

LogShape::LogShape(const Layout& layout) {
  if (LogsStamps(layout))
    std::ranges::transform(kLoggedStamps, std::back_inserter(types), StampType);
  stamps = static_cast<uint32_t>(types.size());
  types.insert(types.end(), layout.types.begin(), layout.types.end());
}

std::vector<uint32_t> LogShape::PlacesOf(std::span<const uint32_t> columns) const {
  std::vector<uint32_t> places(columns.begin(), columns.end());
  for (uint32_t& place : places) place += stamps;
  return places;
}

ChangeLog::ChangeLog(RelationId relation, storage::Store& store, MemoryBudget& budget,
                     const uint64_t& epoch)
    : keyspace_(ChangeLogKeyspace(relation)),
      store_(store),
      budget_(budget),
      epoch_(epoch),
      memory_(budget, MemoryUse::kQueries) {
  if (!IsEmpty(store.Head(keyspace_))) stored_from_ = LogPosition();
}

void ChangeLog::Add(const Batch& changes) {
  if (changes.empty()) return;
  const std::lock_guard lock(mutex_);
  held_.push_back(changes);
  memory_.Resize(memory_.bytes() + changes.bytes());
  if (memory_.bytes() > kBatchBytes &&
      budget_.Used(MemoryUse::kQueries) > budget_.Share(MemoryUse::kQueries) / 2)
    WriteHeld();
}

void ChangeLog::WriteHeld() {
  if (held_.empty()) return;
  if (!stored_from_) stored_from_ = EpochStart();
  storage::RunBuilder run;
  for (const Batch& changes : std::exchange(held_, {})) {
    const std::string chunk = EncodeChunk(changes);
    run.Put(LogPosition{epoch_, next_sequence_++}.Key(), chunk);
    stored_bytes_ += chunk.size();
    if (run.bytes() > 2 * kBatchBytes) store_.Stage(keyspace_, run.Finish());
  }
  if (!run.empty()) store_.Stage(keyspace_, run.Finish());
  memory_.Resize(0);
}

std::optional<LogPosition> ChangeLog::Read(LogPosition from, std::span<const Type> types,
                                           std::span<const uint32_t> columns,
                                           const Consume& consume) {
  if (from < EpochStart() || next_sequence_ > 0) {
    bool wants_more = true;
    uint64_t last_epoch = 0;
    int epochs_read = 0;
    for (storage::Cursor cursor = store_.Head(keyspace_).ScanFrom(from.Key()); cursor.Next();) {
      const LogPosition position = LogPosition::FromKey(cursor.key());
      if (position.epoch != std::exchange(last_epoch, position.epoch)) {
        // A reader that has reached this epoch takes all of it, and so attaches.
        if (!wants_more && epochs_read >= kLeastEpochsRead && position.epoch < epoch_)
          return position;
        ++epochs_read;
      }
      wants_more = consume(DecodeChunk(cursor.value(), types, columns));
    }
  }
  for (const Batch& changes : held_) consume(changes.Select(columns));
  return std::nullopt;
}

size_t ChangeLog::StoreEpoch() {
  WriteHeld();
  return stored_bytes_;
}

void ChangeLog::ForgetEpoch() {
  held_.clear();
  next_sequence_ = 0;
  stored_bytes_ = 0;
}

void ChangeLog::EndEpoch() {
  const std::optional<LogPosition> needed = std::exchange(needed_, std::nullopt);
  if (needed) WriteHeld();
  if (stored_from_ && (!needed || *stored_from_ < *needed)) {
    store_.StageDeleteRange(keyspace_, stored_from_->Key(),
                            needed.value_or(LogPosition{epoch_ + 1, 0}).Key());
    stored_from_ = needed;
  }
  held_.clear();
  memory_.Resize(0);
  next_sequence_ = 0;
  stored_bytes_ = 0;
}

}  // namespace freshet
