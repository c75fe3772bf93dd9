// Makes the output of a temporal or ASOF join from left rows and the right rows that each meets.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "sql/dataflow/failed_rows.h"
#include "sql/expr/evaluate.h"
#include "sql/plan/plan.h"

namespace freshet {

// Rows are given as EncodeRows makes them, and are copied.
class Meetings {
 public:
  // `join` is inner or left. Without `failed`, an error in its condition is thrown.
  Meetings(const Plan& join, FailedRows* failed, EvalContext eval = {});

  // An empty `right` is no row.
  void Add(std::string_view left, int64_t weight, std::string_view right = {});

  // Has the last left row meet another.
  void AddRight(std::string_view right, int64_t copies);

  bool IsFull() const {
    return std::max(lefts_.size(), rights_.size()) >= kBatchRows || copies_.bytes() > kBatchBytes;
  }

  // The pairs that pass the condition, and for a left join the other left rows with NULLs, in the
  // order in which they were added. It is empty afterwards.
  Batch Take();

 private:
  std::vector<uint32_t> PassingPairs(const Batch& left, const std::vector<Column>& right) const;

  const Plan& plan_;
  const Join& join_;
  FailedRows* failed_;
  EvalContext eval_;
  ByteRows padding_;

  std::vector<std::string_view> lefts_;
  std::vector<int64_t> left_weights_;
  std::vector<std::string_view> rights_;  // These three are by pair.
  std::vector<uint32_t> left_of_;
  std::vector<int64_t> pair_weights_;
  Arena copies_;
};

}  // namespace freshet
