// INSERT, statement sets, and the jobs that they start. A job is a sink for each INSERT, in one
// schema with the sources that they read (own_sources.h).
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/flink/bind_job.h"
#include "server/statement/statement_result.h"
#include "sql/types/datetime.h"

namespace freshet {

// Returns once the job could go on after a crash. False, with nothing done, as in table_locks.h.
[[nodiscard]] bool StartFlinkJob(std::span<const JobInsert> inserts,
                                 const StatementContext& context);

std::vector<std::string> ExplainFlinkJob(std::span<const JobInsert> inserts,
                                         const StatementContext& context);

// False likewise.
[[nodiscard]] bool StopFlinkJob(const ast::Name& id, const StatementContext& context);

struct ListedJob {
  std::string id;
  std::string name;
  std::string_view status;  // In Flink's words.
  TimestampTz start_time;
};

// Those that the role may see, oldest first.
std::vector<ListedJob> ListFlinkJobs(const StatementContext& context);

}  // namespace freshet
