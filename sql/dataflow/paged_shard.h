// The shard of an operator that keeps partitions as PagedRows. It holds changes back until a flush,
// and caches each partition's last page, which is all of a small partition and all that an append
// to a long one writes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/dataflow/paged_rows.h"
#include "sql/dataflow/sharded_operator.h"

namespace freshet {

struct PartitionChange {
  RowKey key;
  int64_t weight;
};

class PagedShard : public Shard {
 public:
  void Flush() final;
  void Evict() final;
  void Forget(const HashedKeys& keys, std::span<const uint32_t> rows, bool retracts) final;
  void ForgetBefore(std::string_view key) final { KeepUsedAfter(0, key); }
  size_t bytes() const override;

 protected:
  // `complete` says that the keyspace is empty.
  PagedShard(const JobContext& context, storage::KeyspaceId keyspace, bool complete);

  // The numbers of the partitions of `rows`, which last until the next flush.
  std::vector<uint32_t> Touch(const HashedKeys& partitions, std::span<const uint32_t> rows);

  void Hold(uint32_t partition, std::string_view order, std::string_view row, int64_t weight);
  size_t held_bytes() const { return held_keys_.bytes() + held_.size() * sizeof(Held); }

  std::string_view key_of(uint32_t partition) const { return index_.key(partition); }
  std::string& last_page_of(uint32_t partition) { return partitions_[partition].last_page; }
  StateWriter& writer() { return writer_; }

  // A flush calls Update for each changed partition. The changes are in order, differ in their keys
  // and have weights other than 0. Their keys last until EndFlush, by when all pages are saved.
  virtual void BeginFlush() {}
  virtual void Update(uint32_t partition, std::span<const PartitionChange> changes) = 0;
  virtual void EndFlush() = 0;

  // Empties a partition for Forget, which then calls EndFlush.
  virtual void Erase(uint32_t partition, bool retracts);

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  struct Partition {
    std::string last_page;
    UseStamp last_used = 0;
    uint32_t newest_held = kNone;
  };

  struct Held {
    PartitionChange change;
    uint32_t older;  // Of the same partition.
  };

  void LoadFrom(size_t first);
  void TakeChanges(Partition& partition, std::vector<PartitionChange>& changes) const;
  void KeepUsedAfter(UseStamp stamp, std::string_view least_key = {});

  const CancelToken& cancel_;
  StateWriter writer_;
  bool complete_;  // Every stored partition is in the index, so a new one needs no look-up.
  KeyIndex index_;
  std::vector<Partition> partitions_;
  size_t page_bytes_ = 0;
  size_t emptied_ = 0;
  UseStamp stamp_ = 0;

  std::vector<uint32_t> changed_;
  std::vector<Held> held_;
  Arena held_keys_;
};

}  // namespace freshet
