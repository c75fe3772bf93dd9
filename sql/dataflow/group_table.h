// The groups of one shard of an aggregate, with their accumulators.
//
// Stored form of a group: its count of rows, then the written forms of those key columns that
// have several, then each call's state, those of collecting calls last, and then the bookmarks of
// percentiles, which may be missing.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sql/dataflow/collected_values.h"
#include "sql/dataflow/key_index.h"
#include "sql/dataflow/operator.h"
#include "sql/dataflow/retractable_extreme.h"
#include "sql/plan/plan.h"

namespace freshet {

// `plan` itself, or the input of a Project that PicksPercentiles.
inline const Plan& AggregateOf(const Plan& plan) {
  return Is<Project>(plan) ? plan.inputs[0] : plan;
}

class GroupTable {
 public:
  // `output` is as for AggregateOf.
  GroupTable(const Plan& output, const JobContext& context);
  GroupTable(const GroupTable&) = delete;  // Its accumulators refer to its index.
  GroupTable& operator=(const GroupTable&) = delete;

  size_t size() const { return index_.size(); }
  size_t bytes() const;
  std::string_view key(uint32_t group) const { return index_.key(group); }
  int64_t row_count(uint32_t group) const { return row_counts_[group]; }

  // The group of each row or key. New groups are empty, and numbered from size() on.
  std::vector<uint32_t> Insert(const HashedKeys& keys, std::span<const uint32_t> rows);
  std::vector<uint32_t> Insert(std::span<const std::string_view> keys);

  // Adds `rows` of `changes` to their `groups`.
  void Update(std::span<const uint32_t> groups, const Batch& changes,
              std::span<const uint32_t> rows);

  // Due for updated groups before they are read or saved.
  void Settle(std::span<const uint32_t> groups);

  // The output's columns.
  std::vector<Column> Results(std::span<const uint32_t> groups, RowErrors& errors) const;

  // Replaces the contents of `states`, whose strings keep their memory from call to call.
  void Save(std::span<const uint32_t> groups, std::vector<std::string>& states) const;
  void Load(std::span<const uint32_t> groups, std::span<const std::string> states);

 private:
  struct Slot {
    std::unique_ptr<Accumulator> accumulator;
    std::optional<uint32_t> input;  // The column that it reads.
    size_t output;                  // The column that it gives.
  };

  struct Collection {
    std::unique_ptr<CollectedValues> values;
    size_t output;
    bool is_read_whole = true;
    std::vector<size_t> percentile_outputs;
  };

  void PlanOutput(const Project& project);
  void Grow();

  const Plan& plan_;
  std::span<const Type> key_types_;
  KeyIndex index_;
  std::vector<int64_t> row_counts_;
  std::vector<Slot> slots_;
  std::vector<RetractableExtreme*> extremes_;  // Those among `slots_`.
  std::vector<Collection> collections_;

  // With a Project, its columns among those of the aggregate and then the percentiles.
  std::vector<uint32_t> picked_;
};

// The first holds the groups; the others, the values of the calls that keep them.
std::vector<storage::KeyspaceId> AggregateKeyspaces(const Plan& plan, RelationId job);

}  // namespace freshet
