// The rows that a view's expressions could not compute. They keep their weights, so that taking a
// row back, which fails in the same way, clears its entry.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "sql/dataflow/state_writer.h"
#include "sql/types/row_errors.h"

namespace freshet {

class FailedRows {
 public:
  explicit FailedRows(const JobContext& context);

  // Sets aside the rows of `input` that `errors` names. Thread-safe.
  void Add(const Batch& input, const RowErrors& errors);

  // Stages what was added. Called when a step ends.
  void Flush();

  int64_t count() const { return count_; }

 private:
  const Clock& clock_;
  std::mutex mutex_;  // Guards the rest during a step.
  StateWriter writer_;
  std::map<std::pair<std::string, std::string>, int64_t> pending_;  // By message and record.
  int64_t count_;
};

void KeepOneErrorForEachRow(RowErrors& errors);

// The rows below `size` that `errors` does not name.
std::vector<uint32_t> RowsWithout(const RowErrors& errors, size_t size);

}  // namespace freshet
