// A batch of a pattern's input, by partition, with all that depends on one row alone worked out.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "sql/dataflow/partial_matches.h"
#include "sql/expr/evaluate.h"
#include "sql/plan/time_nodes.h"

namespace freshet {

class PatternRows {
 public:
  // The rows of one partition, in order.
  struct Lane {
    PartialMatches* partition;
    std::span<const uint32_t> rows;
  };

  struct UpdateColumns {
    Column value;
    std::optional<Column> filter;
  };

  // Counts the rows in their partitions, and adds them to the recent ones there.
  PatternRows(const Pattern& pattern, const Batch& input,
              std::span<PartialMatches* const> partitions, const EvalContext& context);

  const std::vector<Lane>& lanes() const { return lanes_; }
  int64_t time(uint32_t row) const { return times_[row]; }
  int64_t number(uint32_t row) const { return numbers_[row]; }

  // The variables whose row conditions are true, or failed.
  VariableSet candidates(uint32_t row) const { return candidates_[row]; }

  // What failed for the row as that variable, or null. It counts only if a match tries that.
  const SqlError* Failure(uint32_t row, uint32_t variable) const;

  const std::vector<UpdateColumns>& updates(uint32_t variable) const { return updates_[variable]; }

 private:
  void FindLanes(std::span<PartialMatches* const> partitions);
  void AddLags(std::span<const PatternLag> lags, Batch& rows);
  void EvaluateVariable(const PatternVariable& variable, const Batch& rows,
                        const EvalContext& context);

  std::span<const int64_t> times_;
  std::vector<uint32_t> by_lane_;
  std::vector<Lane> lanes_;
  std::vector<int64_t> numbers_;
  std::vector<VariableSet> candidates_;
  std::map<std::pair<uint32_t, uint32_t>, SqlError> failures_;
  std::vector<std::vector<UpdateColumns>> updates_;
};

void KeepRecentRows(size_t count, PartialMatches& partition);

}  // namespace freshet
