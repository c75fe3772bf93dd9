// Which rows of a join's input can match at all.
#pragma once

#include <span>
#include <vector>

#include "sql/dataflow/key_index.h"
#include "sql/plan/plan.h"
#include "sql/types/sql_error.h"

namespace freshet {

// Those without a NULL in a key that is not NULL-safe. `keys` are the join's for that input.
inline std::vector<uint32_t> MatchableRows(const Batch& batch, const Join& join,
                                           std::span<const uint32_t> keys) {
  std::vector<uint32_t> rows = AllRows(batch.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    const Column& column = batch.columns[keys[i]];
    if (column.null_bits() == nullptr || join.NullsMatch(i)) continue;
    std::erase_if(rows, [&column](uint32_t row) { return column.IsNull(row); });
  }
  return rows;
}

// Whether the output depends on which of this input's rows have a match.
inline bool GivesLoneRows(JoinKind kind, size_t port) {
  return port == 0 ? kind != JoinKind::kInner : kind == JoinKind::kFull;
}

inline int64_t PairWeight(int64_t first, int64_t second) {
  int64_t weight = 0;
  if (__builtin_mul_overflow(first, second, &weight)) {
    throw SqlError(SqlState::kProgramLimitExceeded,
                   "a join has more copies of one row than a bigint can count");
  }
  return weight;
}

// Whether a join that is not inner gives anything for a row, apart from its pairs.
inline bool HasLoneRows(JoinKind kind, bool matched) {
  return kind == JoinKind::kMark || matched == (kind == JoinKind::kSemi);
}

// What a join that is not inner gives for rows of one input, apart from their pairs: nothing, or
// the rows, padded or marked as its kind says. `port` is 0 for the left input.
Batch LoneRows(const Plan& join, size_t port, Batch rows, bool matched);

}  // namespace freshet
