// The rows that a leaf of a plan has when its job starts, read over several epochs.
#pragma once

#include <memory>
#include <vector>

#include "server/coordinator/job_input.h"
#include "sql/query/execute.h"

namespace freshet {

class InitialRows {
 public:
  // Pins a stored relation as it stands. `leaf` and `context` outlive this.
  InitialRows(const Plan& leaf, const JobContext& context, bool in_order = false);

  // Returns whether they have all been read.
  bool Read(const Consume& consume);

  const Progress& progress() const { return progress_; }

 private:
  WorkerPool& workers_;
  QueryContext query_;
  Progress progress_;
  std::vector<std::unique_ptr<BatchStream>> parts_;  // Those that have not ended.
};

}  // namespace freshet
