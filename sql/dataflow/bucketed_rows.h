// One shard's rows of one input of a join, by bucket and then by join key. Old buckets go as one
// range of keys, and a new one needs no look-up in the store, even after an eviction or a restart.
//
// Stored form: that of a JoinSide, whose keys are led by their buckets.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sql/dataflow/join_probe.h"
#include "sql/dataflow/sharded_operator.h"

namespace freshet {

// A row of a batch, with a time or a bucket.
struct TimedRow {
  uint32_t row;
  int64_t time;
};

// For each of `rows`, the key of its time and then its `bytes`.
ByteRows LedByTimes(const ByteRows& bytes, std::span<const TimedRow> rows);

// Of a keyspace whose keys are led by times. INT64_MIN if it has none.
int64_t LastTimeStored(const storage::KeyspaceView& keyspace);

// Stages the removal of the keys from the time `first` up to `end`.
void DropTimes(storage::Store& store, storage::KeyspaceId keyspace, int64_t first, int64_t end);

// Whether a cache has grown enough, since it last forgot what has expired, to do so again.
inline bool IsWorthSweeping(size_t bytes, size_t swept_bytes) {
  return bytes > std::max(2 * swept_bytes, size_t{256} << 10);
}

class BucketedRows {
 public:
  struct Keyspaces {
    storage::KeyspaceId bags;
    storage::KeyspaceId pages;
  };

  BucketedRows(const JobContext& context, Keyspaces keyspaces, bool append_only);
  BucketedRows(const BucketedRows&) = delete;
  BucketedRows& operator=(const BucketedRows&) = delete;

  // `items` has what to keep for each of `places`. `keys` and `weights` are by row.
  void Add(const ByteRows& keys, std::span<const TimedRow> places, const ByteRows& items,
           std::span<const int64_t> weights);

  // Gives `matches` the bags at `places`, as SideProbe does.
  template <typename Sink>
  void Probe(const ByteRows& keys, std::vector<TimedRow> places, Sink& matches) {
    std::vector<uint32_t> rows;
    const std::vector<uint32_t> entries = Find(keys, std::move(places), rows);
    SideProbe(side_, matches).Run(rows, entries);
  }

  // Returns whether any entry is still to be flushed.
  bool Flush(size_t most_entries);

  // These two follow a flush.
  void Evict();
  void ForgetBefore(int64_t bucket);

  size_t bytes() const;

 private:
  bool IsComplete(std::span<const TimedRow> places) const;
  std::vector<uint32_t> Insert(const ByteRows& keys, std::span<const TimedRow> places);
  std::vector<uint32_t> Find(const ByteRows& keys, std::vector<TimedRow> places,
                             std::vector<uint32_t>& rows);
  void KeepUsedAfter(UseStamp stamp);

  KeyIndex index_;
  JoinSide side_;
  std::vector<UseStamp> last_used_;
  UseStamp stamp_ = 0;
  int64_t first_live_ = INT64_MIN;
  int64_t last_bucket_;      // No later one has rows.
  int64_t last_incomplete_;  // Every stored key of a later bucket is in the index.
  size_t emptied_ = 0;
  size_t swept_bytes_ = 0;
};

}  // namespace freshet
