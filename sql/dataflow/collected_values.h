// The values of each group in order: as the array that array_agg, string_agg and their like are
// computed from, or as percentiles.
//
// State: a keyspace of (group key, sort keys, value) -> a bag of the value's written forms, which
//        is only appended to. A large group has a bookmark (ranked_values.h) at each percentile.
// Cost:  a write a changed row. For an array, each changed group is scanned for its old result and
//        for its new one. A percentile reads only the values that it moves across.
#pragma once

#include <string>
#include <vector>

#include "sql/dataflow/key_index.h"
#include "sql/dataflow/ranked_values.h"
#include "sql/dataflow/state_writer.h"
#include "sql/plan/aggregate_call.h"
#include "sql/plan/percentiles.h"

namespace freshet {

// What a kCollect call takes of some rows: those that pass its filter.
struct CollectedRows {
  // `row_groups` has the group of each of `rows`.
  CollectedRows(const AggregateCall& call, const Batch& input, std::span<const uint32_t> rows,
                std::span<const uint32_t> row_groups);

  std::vector<uint32_t> groups;
  std::vector<int64_t> weights;
  Column values;
  ByteRows sort_keys;
};

// It reads whole rows, but is otherwise used like an Accumulator.
class CollectedValues {
 public:
  // `index` gives the keys of the groups.
  CollectedValues(const AggregateCall& call, Type element, const JobContext& context,
                  storage::KeyspaceId keyspace, const KeyIndex& index);

  // Due before there are groups. The call sorts by its argument, with NULLs last.
  void AddPercentile(const PercentileCall& percentile);

  void Add(const Batch& changes, std::span<const uint32_t> rows, std::span<const uint32_t> groups);

  // Due between Add and the Results of a group that it changed.
  void Settle(std::span<const uint32_t> groups);

  void Resize(size_t groups) { states_.resize(groups); }
  Column Results(std::span<const uint32_t> groups, RowErrors* errors) const;
  Column Percentile(size_t number, std::span<const uint32_t> groups, RowErrors* errors) const;
  void Save(std::span<const uint32_t> groups, std::span<std::string> outs) const;
  void Load(std::span<const uint32_t> groups, std::span<const char*> ins);
  void SaveBookmarks(std::span<const uint32_t> groups, std::span<std::string> outs) const;
  void LoadBookmarks(uint32_t group, const char*& in);
  size_t bytes() const;

 private:
  struct State {
    int64_t count = 0;
    uint64_t checksum = 0;  // Tells no values from, in mid-step, different ones that count 0.
    std::vector<Bookmark> bookmarks;  // None, or one for each fraction of each percentile.
  };

  struct Wanted {
    PercentileCall call;
    size_t first_bookmark;
  };

  int64_t CountValues(uint32_t group, const RankedValues& values) const;  // NULLs do not count.
  std::vector<Bookmark> MoveBookmarks(uint32_t group, const RankedValues& values) const;
  void SetBookmarks(uint32_t group, std::vector<Bookmark> bookmarks);

  const AggregateCall& call_;
  Type element_;
  const KeyIndex& index_;
  StateWriter writer_;
  std::vector<State> states_;

  std::vector<Wanted> percentiles_;
  size_t fraction_count_ = 0;
  std::string null_key_;
  size_t bookmark_bytes_ = 0;
};

}  // namespace freshet
