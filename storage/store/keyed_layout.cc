#include "storage/store/keyed_layout.h"

#include <rocksdb/db.h>

#include <utility>

#include "storage/runtime/varint.h"
#include "storage/store/disk_layer.h"
#include "storage/store/merged_reader.h"
#include "storage/store/rocksdb_status.h"

namespace freshet::storage {
namespace {

// It sorts before every keyspace's keys.
constexpr std::string_view kMarkerKey("\0", 1);

// A keyspace with this much to fold gets files of its own. If its keys rise, these overlap no
// others, and compaction never rewrites them.
constexpr size_t kOwnFileBytes = size_t{8} << 20;

// Less than this of a dropped keyspace, or of a trimmed range, is left to ordinary compaction.
constexpr uint64_t kReclaimDroppedBytes = uint64_t{64} << 10;
constexpr uint64_t kReclaimTrimmedBytes = uint64_t{8} << 20;

RangeSet DeletedBy(const Layers& layers) {
  RangeSet deleted;
  for (const LayerPtr& layer : layers) deleted.Add(layer->deleted());
  return deleted;
}

bool IsLarge(const Layers& layers) {
  size_t bytes = 0;
  for (const LayerPtr& layer : layers) bytes += layer->bytes();
  return bytes >= kOwnFileBytes;
}

bool ChangesAnyKey(const Layers& layers) { return MergedReader(layers).Next(); }

void WriteStack(const Stack& stack, bool in_base, Ingestion& ingestion) {
  const auto id = static_cast<uint64_t>(stack.keyspace);
  MergedReader reader(*stack.layers);
  if (in_base) {
    for (const KeyRange& range : reader.deleted().ranges()) {
      ingestion.DeleteRange(DiskKey(id, range.first), DiskEnd(id, range));
    }
  }
  std::string key = DiskKey(id);
  while (reader.Next()) {
    key.resize(kDiskPrefixBytes);
    key.append(reader.key());
    const std::string_view change = reader.change();
    if (KindOf(change) == ChangeKind::kDelete) {
      if (in_base) ingestion.Delete(key);
    } else if (KindOf(change) == ChangeKind::kAppend && in_base) {
      ingestion.Merge(key, change);
    } else {
      ingestion.Put(key, change);
    }
  }
}

}  // namespace

KeyedLayout::KeyedLayout(Database& database) : database_(database) {}

std::shared_ptr<const Base> KeyedLayout::Load() {
  std::string marker;
  const rocksdb::Status status =
      database_.rocks().Get({}, database_.handle(Family::kKeyed), kMarkerKey, &marker);
  if (status.IsNotFound()) return std::make_shared<const Base>();
  ThrowIfFailed(status, "read the fold marker");

  const char* in = marker.data();
  const uint64_t version = ReadVarint(in);
  std::set<KeyspaceId> keyspaces;
  for (size_t left = ReadVarint(in); left > 0; --left) keyspaces.insert(KeyspaceId{ReadVarint(in)});
  const std::lock_guard lock(mutex_);
  while (in != marker.data() + marker.size()) {
    const KeyspaceId keyspace{ReadVarint(in)};
    const RangeSet deleted = RangeSet::Decode(in);
    for (const KeyRange& range : deleted.ranges()) dead_.push_back({keyspace, range});
  }
  return NewBase(version, keyspaces);
}

std::shared_ptr<const Base> KeyedLayout::Fold(const Version::Contents& contents) {
  std::set<KeyspaceId> keyspaces;
  for (const auto& [keyspace, layer] : contents.base->keyspaces) keyspaces.insert(keyspace);
  std::vector<DeadRange> dead;
  for (const auto& [keyspace, layers] : contents.stacks) {
    const RangeSet deleted = DeletedBy(*layers);
    if (keyspaces.contains(keyspace)) {
      for (const KeyRange& range : deleted.ranges()) dead.push_back({keyspace, range});
    }
    if (deleted.IsEverything()) keyspaces.erase(keyspace);
    if (!keyspaces.contains(keyspace) && ChangesAnyKey(*layers)) keyspaces.insert(keyspace);
  }

  Ingestion ingestion(database_, Family::kKeyed);
  ingestion.Put(kMarkerKey, EncodeMarker(contents.number, keyspaces, dead));
  for (const Stack& stack : contents.stacks) {
    const bool own_files = IsLarge(*stack.layers);
    if (own_files) ingestion.EndFile();
    WriteStack(stack, contents.base->keyspaces.contains(stack.keyspace), ingestion);
    if (own_files) ingestion.EndFile();
  }
  ingestion.Finish();

  const uint64_t sequence = database_.rocks().GetLatestSequenceNumber();
  const std::lock_guard lock(mutex_);
  for (DeadRange& range : dead) {
    range.sequence = sequence;
    dead_.push_back(std::move(range));
  }
  return NewBase(contents.number, keyspaces);
}

void KeyedLayout::Reclaim() {
  std::unique_lock lock(mutex_);
  while (!dead_.empty()) {
    const DeadRange dead = dead_.front();
    lock.unlock();
    if (!Compact(dead)) return;
    lock.lock();
    dead_.erase(dead_.begin());
  }
}

bool KeyedLayout::HasRangesToReclaim() const {
  const std::lock_guard lock(mutex_);
  return !dead_.empty();
}

void KeyedLayout::StopReclaiming() { database_.rocks().DisableManualCompaction(); }

std::string KeyedLayout::EncodeMarker(uint64_t version, const std::set<KeyspaceId>& keyspaces,
                                      const std::vector<DeadRange>& newly_dead) const {
  std::string marker;
  AppendVarint(version, marker);
  AppendVarint(keyspaces.size(), marker);
  for (const KeyspaceId keyspace : keyspaces) AppendVarint(static_cast<uint64_t>(keyspace), marker);

  std::map<KeyspaceId, RangeSet> unreclaimed;
  const std::lock_guard lock(mutex_);
  for (const DeadRange& dead : dead_) unreclaimed[dead.keyspace].Add(dead.range);
  for (const DeadRange& dead : newly_dead) unreclaimed[dead.keyspace].Add(dead.range);
  for (const auto& [keyspace, ranges] : unreclaimed) {
    AppendVarint(static_cast<uint64_t>(keyspace), marker);
    ranges.AppendEncoded(marker);
  }
  return marker;
}

std::shared_ptr<const Base> KeyedLayout::NewBase(uint64_t version,
                                                 const std::set<KeyspaceId>& keyspaces) {
  rocksdb::DB& rocks = database_.rocks();
  const std::shared_ptr<const rocksdb::Snapshot> snapshot(
      rocks.GetSnapshot(),
      [&rocks](const rocksdb::Snapshot* released) { rocks.ReleaseSnapshot(released); });
  auto base = std::make_shared<Base>();
  base->version = version;
  for (const KeyspaceId keyspace : keyspaces) {
    base->keyspaces[keyspace] = std::make_shared<const DiskLayer>(
        database_, Family::kKeyed, static_cast<uint64_t>(keyspace), snapshot);
  }
  return base;
}

// False if it has to be tried again later.
bool KeyedLayout::Compact(const DeadRange& dead) {
  rocksdb::DB& rocks = database_.rocks();
  uint64_t oldest_snapshot = 0;  // Also when there is none.
  rocks.GetIntProperty(rocksdb::DB::Properties::kOldestSnapshotSequence, &oldest_snapshot);
  if (oldest_snapshot != 0 && oldest_snapshot < dead.sequence) return false;

  const auto id = static_cast<uint64_t>(dead.keyspace);
  const std::string first = DiskKey(id, dead.range.first);
  const std::string end = DiskEnd(id, dead.range);
  const rocksdb::Range range(first, end);
  uint64_t bytes = 0;
  ThrowIfFailed(rocks.GetApproximateSizes(database_.handle(Family::kKeyed), &range, 1, &bytes),
                "measure deleted data");
  if (bytes < (dead.range.IsEverything() ? kReclaimDroppedBytes : kReclaimTrimmedBytes))
    return true;

  rocksdb::CompactRangeOptions options;
  options.exclusive_manual_compaction = false;
  options.allow_write_stall = true;
  options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
  const rocksdb::Status status =
      rocks.CompactRange(options, database_.handle(Family::kKeyed), &range.start, &range.limit);
  if (status.IsManualCompactionPaused()) return false;
  ThrowIfFailed(status, "reclaim deleted data");
  return true;
}

}  // namespace freshet::storage
