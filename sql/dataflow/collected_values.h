// The values of each group in order, as an array: what array_agg, string_agg, the percentiles and
// their like are computed from.
//
// State: a keyspace of (group key, sort keys, value) -> a bag of the value's written forms, which
//        is only appended to.
// Cost:  a write a changed row. Each changed group is scanned for its old result and for its new
//        one, so a step costs the size of the groups that it changes.
#pragma once

#include <string>
#include <vector>

#include "sql/dataflow/key_index.h"
#include "sql/dataflow/state_writer.h"
#include "sql/plan/aggregate_call.h"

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

  void Add(const Batch& changes, std::span<const uint32_t> rows, std::span<const uint32_t> groups);

  // Due between Add and the Results of a group that it changed.
  void Settle() { writer_.Stage(); }

  void Resize(size_t groups) { states_.resize(groups); }
  Column Results(std::span<const uint32_t> groups, RowErrors* errors) const;
  void Save(std::span<const uint32_t> groups, std::span<std::string> outs) const;
  void Load(std::span<const uint32_t> groups, std::span<const char*> ins);
  size_t bytes() const { return states_.capacity() * sizeof(State) + writer_.bytes(); }

 private:
  struct State {
    int64_t count = 0;
    uint64_t checksum = 0;  // Tells no values from, in mid-step, different ones that count 0.
  };

  const AggregateCall& call_;
  Type element_;
  const KeyIndex& index_;
  StateWriter writer_;
  std::vector<State> states_;
};

}  // namespace freshet
