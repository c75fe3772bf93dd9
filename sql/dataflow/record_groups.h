// Maintains RecordGroups.
//
// Rule:  a record goes to each of its windows that its partition's greatest time has not closed. A
//        step gives each changed group once, or with `gives_once`, each window that has closed.
// State: for each group or fixed window, its greatest time and its calls' states. A window's key
//        starts with its lane and its end, so those that close go as one range. Sessions are in
//        record_sessions.cc.
// Cost:  a look-up for each record and window.
//
// A lane is a set of keys whose windows close together: a partition's, if `closes_by_partition`,
// and otherwise all of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sql/dataflow/record_operator.h"

namespace freshet {

// What fixed windows and sessions share.
class GroupingOperator : public RecordOperator {
 protected:
  GroupingOperator(const Plan& plan, const TimeServices& services, Outlet outlet);

  const RecordGroups& node() const { return node_; }
  const RecordWindow& window() const { return *node_.window; }
  size_t call_count() const { return aggregates_.size(); }

  // In `states`, each group has `stride` strings, of which the first are those of the calls.
  struct States {
    std::string* first;
    size_t stride;
  };

  // Adds rows[i] of `records` to groups[i]. The first of `records` has the arrival `first_arrival`.
  void Update(const Batch& records, std::span<const uint32_t> rows,
              std::span<const uint32_t> groups, States states, uint64_t first_arrival);
  void Merge(const std::string* later, std::string* states) const;
  uint64_t CountArrivals(size_t count);  // Returns the first's.

  // A group to hand on.
  struct Result {
    std::string_view key;    // Without lane and window.
    std::string_view cause;  // Empty for none.
    int64_t time = 0;
    int64_t start = 0;
    int64_t end = 0;
    uint32_t group = 0;
    bool is_deleted = false;
  };
  void Give(std::span<const Result> results, States states);

  uint32_t LaneOf(int32_t partition) const;
  static constexpr size_t kLaneBytes = sizeof(uint64_t);
  static std::string LaneKey(uint32_t lane, int64_t time);

  // For each of `rows`: its lane, its window's end unless `ends` is empty, and its key.
  HashedKeys StoredKeys(const Batch& records, const ByteRows& keys, std::span<const uint32_t> rows,
                        std::span<const int64_t> ends) const;
  ByteRows GroupKeysOf(const Batch& records) const;

  // Moves the partition's time on. Returns the time by which a record of it is judged.
  int64_t Advance(int32_t partition, int64_t time);

  // Moves on the times by which lanes close, and gives the lanes for which that was any move.
  std::vector<std::pair<uint32_t, int64_t>> CloseLanes();

  // `times` are those that Advance gave for `rows`.
  void ReportLate(const Batch& records, std::span<const uint32_t> rows,
                  std::span<const int64_t> times);

 private:
  int64_t& closed_time() { return numbers()[1]; }
  std::span<int64_t> partition_times() { return std::span(numbers()).subspan(2); }

  const RecordGroups& node_;
  LateRows& late_;
  std::vector<std::unique_ptr<RecordAggregate>> aggregates_;
  std::string no_cause_;
  std::vector<int64_t> closed_lanes_;
};

std::unique_ptr<Operator> MakeRecordGroups(const Plan& plan, const TimeServices& services,
                                           Outlet outlet);
std::unique_ptr<Operator> MakeRecordSessions(const Plan& plan, const TimeServices& services,
                                             Outlet outlet);

}  // namespace freshet
