#include "sql/dataflow/sharded_operator.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "sql/dataflow/frontiers.h"
#include "sql/types/value.h"
#include "storage/runtime/check.h"

namespace freshet {
namespace {

// More shards would cut batches into pieces too small to be worth a column loop.
constexpr size_t kMaxShards = 32;

// Below this, waking other workers costs more than it saves.
constexpr size_t kParallelFlushRows = 2048;

// A smaller shard gives back too little to be worth a flush in mid-step.
constexpr size_t kLeastEvictedBytes = size_t{256} << 10;

}  // namespace

void Shard::Forget(const HashedKeys& /*keys*/, std::span<const uint32_t> /*rows*/,
                   bool /*retracts*/) {
  FRESHET_FAIL("this operator has no idle keys");
}

void ShardedOperator::Forget(const HashedKeys& keys, bool retracts) {
  Route(keys, AllRows(keys.hashes.size()), [&](Shard& shard, std::span<const uint32_t> rows) {
    shard.Flush();
    shard.Forget(keys, rows, retracts);
  });
}

size_t ShardedOperator::UsualShardCount() const {
  const size_t workers = context_.workers.workers();
  return workers == 1 ? 1 : std::min(std::bit_ceil(2 * workers), kMaxShards);
}

void ShardedOperator::AddShard(std::unique_ptr<Shard> shard) {
  Slot& slot = *slots_.emplace_back(std::make_unique<Slot>());
  slot.shard = std::move(shard);
  slot.memory = Reservation(context_.budget, MemoryUse::kStateCache);
}

void ShardedOperator::ExpireKeys(std::optional<FrontierId> expiry,
                                 std::vector<storage::KeyspaceId> keyspaces) {
  expiry_ = expiry;
  expiring_ = std::move(keyspaces);
}

void ShardedOperator::ForEachShard(const std::function<void(Shard&)>& visit) {
  for (const auto& slot : slots_) {
    visit(*slot->shard);
    slot->memory.Resize(slot->shard->bytes());
  }
}

// A cache is swept only once it has doubled, so that many open windows cost each close nothing.
void ShardedOperator::DropExpired() {
  if (!expiry_ || context_.frontiers[*expiry_] == kTimestampMinusInfinity.micros) return;
  const Value time = Value::Of(TypeId::kTimestamp, context_.frontiers[*expiry_]);
  std::string end(EncodeKeys({&time.column(), 1}, 1)[0]);
  if (end == expired_before_) return;
  for (const storage::KeyspaceId keyspace : expiring_)
    context_.store.StageDeleteRange(keyspace, expired_before_, end);
  expired_before_ = std::move(end);
  for (const auto& slot : slots_) {
    if (slot->memory.bytes() < std::max(2 * slot->swept_bytes, kLeastEvictedBytes)) continue;
    slot->shard->ForgetBefore(expired_before_);
    slot->swept_bytes = slot->shard->bytes();
    slot->memory.Resize(slot->swept_bytes);
  }
}

void ShardedOperator::Run(Slot& slot, std::span<const uint32_t> rows, const Process& process) {
  context_.cancel.ThrowIfCancelled();
  process(*slot.shard, rows);
  slot.unflushed_rows += rows.size();
  slot.memory.Resize(slot.shard->bytes());
  if (slot.memory.bytes() > kLeastEvictedBytes && context_.budget.IsOver(MemoryUse::kStateCache)) {
    slot.shard->Flush();
    slot.shard->Evict();
    slot.memory.Resize(slot.shard->bytes());
  }
}

void ShardedOperator::Route(const HashedKeys& keys, std::span<const uint32_t> rows,
                            const Process& process) {
  if (rows.empty()) return;
  std::vector<std::vector<uint32_t>> parts(slots_.size());
  for (auto& part : parts) part.reserve(std::min(rows.size(), 2 * rows.size() / parts.size()));
  for (const uint32_t row : rows)
    parts[(keys.hashes[row] >> 32) & (parts.size() - 1)].push_back(row);

  // Shards that another worker holds are left for last.
  std::vector<size_t> busy;
  for (size_t i = 0; i < slots_.size(); ++i) {
    if (parts[i].empty()) continue;
    if (const std::unique_lock lock(slots_[i]->mutex, std::try_to_lock); lock) {
      Run(*slots_[i], parts[i], process);
    } else {
      busy.push_back(i);
    }
  }
  for (const size_t i : busy) {
    const std::lock_guard lock(slots_[i]->mutex);
    Run(*slots_[i], parts[i], process);
  }
}

void ShardedOperator::Finish() {
  std::vector<Slot*> changed;
  size_t rows = 0;
  for (const auto& slot : slots_) {
    if (slot->unflushed_rows == 0) continue;
    rows += std::exchange(slot->unflushed_rows, 0);
    changed.push_back(slot.get());
  }
  const auto flush = [&](size_t i) {
    changed[i]->shard->Flush();
    changed[i]->memory.Resize(changed[i]->shard->bytes());
  };
  if (rows >= kParallelFlushRows) {
    context_.workers.ForEach(changed.size(), flush);
  } else {
    for (size_t i = 0; i < changed.size(); ++i) flush(i);
  }
  DropExpired();
}

bool ShardedOperator::Release() {
  context_.workers.ForEach(slots_.size(), [&](size_t i) {
    Slot& slot = *slots_[i];
    if (slot.unflushed_rows == 0) return;
    if (!slot.shard->FlushSome()) slot.unflushed_rows = 0;
    slot.memory.Resize(slot.shard->bytes());
  });
  return std::ranges::any_of(slots_, [](const auto& slot) { return slot->unflushed_rows > 0; });
}

size_t ShardedOperator::cache_bytes() const {
  size_t total = 0;
  for (const auto& slot : slots_) total += slot->memory.bytes();
  return total;
}

void ShardedOperator::Evict() {
  for (const auto& slot : slots_) {
    slot->shard->Evict();
    slot->memory.Resize(slot->shard->bytes());
  }
}

UseStamp MedianStamp(std::vector<UseStamp> stamps) {
  if (stamps.empty()) return 0;
  const auto middle = stamps.begin() + static_cast<ptrdiff_t>(stamps.size() / 2);
  std::nth_element(stamps.begin(), middle, stamps.end());
  return *middle;
}

}  // namespace freshet
