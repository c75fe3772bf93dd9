#include "sql/dataflow/time_queue.h"

#include <algorithm>
#include <utility>

#include "sql/dataflow/key_index.h"
#include "storage/store/bag.h"

namespace freshet {
namespace {

constexpr uint64_t kTimeSignBit = uint64_t{1} << 63;
constexpr size_t kMaxAddedBytes = size_t{4} << 20;

std::string TimeKey(int64_t time) {
  std::string key;
  AppendTimeKey(time, key);
  return key;
}

}  // namespace

void AppendTimeKey(int64_t time, std::string& key) {
  AppendBigEndian(static_cast<uint64_t>(time) ^ kTimeSignBit, key);
}

int64_t ReadTimeKey(std::string_view key) {
  return static_cast<int64_t>(ReadBigEndian(key.data()) ^ kTimeSignBit);
}

TimeQueue::TimeQueue(const JobContext& context, storage::KeyspaceId keyspace)
    : context_(context), keyspace_(keyspace), writer_(context, keyspace) {}

void TimeQueue::Add(int64_t time, std::string_view order, std::string_view item, int64_t weight) {
  key_.clear();
  AppendTimeKey(time, key_);
  key_ += order;
  added_.push_back({time, bytes_.Copy(key_), bytes_.Copy(item), weight});
  if (bytes_.bytes() + added_.size() * sizeof(Added) > kMaxAddedBytes) Stage();
}

void TimeQueue::Add(int64_t time, std::string_view item, int64_t weight) {
  const uint64_t hash = HashBytes(item);
  const char spread[] = {static_cast<char>(hash), static_cast<char>(hash >> 8)};
  Add(time, {spread, sizeof spread}, item, weight);
}

void TimeQueue::Stage() {
  for (const Added& added : added_) {
    writer_.run().Append(added.key, added.item, added.weight);
    earliest_ = std::min(earliest_, added.time);
  }
  writer_.Stage();
  added_.clear();
  bytes_ = Arena();
}

void TimeQueue::Release(int64_t end, const Visit& visit) {
  storage::RunBuilder due;
  int64_t first = end;
  std::erase_if(added_, [&](const Added& added) {
    if (added.time >= end) return false;
    due.Append(added.key, added.item, added.weight);
    first = std::min(first, added.time);
    return true;
  });
  Stage();
  const bool has_stored = earliest_ < end;
  if (!has_stored && due.empty()) return;

  storage::KeyspaceView items = has_stored ? writer_.Head() : storage::KeyspaceView();
  if (!due.empty()) items = items.With(due.Finish());
  storage::Cursor cursor = items.ScanFrom(TimeKey(std::min(first, earliest_)));
  const int64_t earliest = has_stored ? std::exchange(earliest_, INT64_MAX) : earliest_;
  bool has_more = cursor.Next();
  for (; has_more && ReadTimeKey(cursor.key()) < end; has_more = cursor.Next()) {
    const int64_t time = ReadTimeKey(cursor.key());
    storage::ForEachInBag(
        cursor.value(), [&](std::string_view item, int64_t weight) { visit(time, item, weight); });
    context_.cancel.ThrowIfCancelled();
  }
  if (!has_stored) return;
  context_.store.StageDeleteRange(keyspace_, TimeKey(earliest), TimeKey(end));
  if (has_more) earliest_ = std::min(earliest_, ReadTimeKey(cursor.key()));
}

}  // namespace freshet
