#include "server/coordinator/kept_log.h"

#include <algorithm>
#include <utility>

#include "server/coordinator/records.h"
#include "sql/catalog/keyspaces.h"
#include "storage/runtime/varint.h"

namespace freshet {
namespace {

std::string MarkKey(Epoch first) {
  std::string key;
  AppendBigEndian(first, key);
  return key;
}

}  // namespace

KeptLog::KeptLog(RelationId relation, History history, std::shared_ptr<ChangeLog> log,
                 storage::Store& store)
    : relation_(relation),
      history_(std::move(history)),
      log_(std::move(log)),
      store_(store),
      has_changed_(!ReadRecord(store, kHistoriesKeyspace, relation)) {
  for (storage::Cursor marks = store.Head(MarksKeyspace(relation)).ScanPrefix(""); marks.Next();) {
    const char* in = marks.value().data();
    marks_.push_back({ReadBigEndian(marks.key().data()), ReadVarint(in), ReadVarint(in)});
  }
}

bool KeptLog::TakeChanges(Epoch epoch, std::chrono::milliseconds stretch) {
  if (epoch <= history_.since || !history_.failure.empty() || !log_->ChangedThisEpoch())
    return false;
  // A stretch counts whole against a sink's backlog, so one that holds part of the snapshot, or of
  // what is delivered, must not grow.
  if (marks_.empty() || marks_.back().first <= std::max(history_.since, history_.created) ||
      TimestampOf(epoch - marks_.back().first) >= stretch.count())
    marks_.push_back({epoch, epoch, 0});
  const size_t bytes = log_->StoreEpoch();
  Mark& mark = marks_.back();
  mark.bytes += bytes;
  history_.bytes += bytes;
  if (epoch == history_.created) history_.snapshot_bytes += bytes;
  history_.last_change = mark.last = epoch;

  std::string value;
  AppendVarint(mark.last, value);
  AppendVarint(mark.bytes, value);
  mark_changes_.Put(MarkKey(mark.first), value);
  has_changed_ = true;
  return true;
}

void KeptLog::TrimTo(Epoch epoch, uint64_t limit_bytes) {
  for (; history_.bytes > limit_bytes && marks_.front().last <= epoch; marks_.pop_front()) {
    history_.since = std::max(history_.since, marks_.front().last);
    history_.bytes -= marks_.front().bytes;
    mark_changes_.Delete(MarkKey(marks_.front().first));
    has_changed_ = true;
  }
}

void KeptLog::NoteCreated(Epoch epoch) {
  history_.created = epoch;
  history_.snapshot_bytes = history_.bytes;
  has_changed_ = true;
}

void KeptLog::NoteDelivered(Epoch epoch) {
  history_.since = std::max(history_.since, epoch);
  has_changed_ = true;
  TrimTo(epoch);
}

void KeptLog::GiveUp(std::string cause) {
  TrimTo(history_.last_change);
  history_.failure = std::move(cause);
  has_changed_ = true;
}

void KeptLog::EndEpoch(storage::RunBuilder& histories) {
  if (history_.failure.empty()) log_->Retain({history_.since + 1, 0});
  if (!mark_changes_.empty()) store_.Stage(MarksKeyspace(relation_), mark_changes_.Finish());
  if (std::exchange(has_changed_, false)) histories.Put(RecordKey(relation_), history_.Encode());
}

void KeptLog::Erase(storage::Store& store, RelationId relation) {
  StageRecordRemoval(store, kHistoriesKeyspace, relation);
  store.StageDrop(MarksKeyspace(relation));
  store.StageDrop(DeliveryKeyspace(relation));
}

}  // namespace freshet
