// The little that is left to settle of a plan with nodes of sql/plan/record_nodes.h.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "sql/plan/plan.h"
#include "sql/plan/timeline.h"

namespace freshet {

bool ReadsRecords(const Plan& plan);

// If the plan only picks columns of a LatestRows, those that are its key.
std::optional<std::vector<uint32_t>> KeyOfLatestRows(const Plan& plan);

// Names each source's watermark if some node goes by the job's horizon, and is null otherwise.
std::shared_ptr<const Timeline> TimelineForHorizon(const Plan& plan);

}  // namespace freshet
