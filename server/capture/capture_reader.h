// Follows a captured database's log, copies the tables that need it, and connects again after an
// outage.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <vector>

#include "server/capture/captured_database.h"
#include "server/connectors/reaper.h"
#include "storage/runtime/memory_budget.h"

namespace freshet {

struct CaptureRequest {
  std::shared_ptr<CapturedDatabase> database;
  LogPlace from = 0;
  std::vector<FollowedTable> tables;
  std::filesystem::path scratch;  // A directory for transactions that do not fit in memory.
};

// `budget` and `reaper` outlive the reader.
std::unique_ptr<ChangeReader> OpenCaptureReader(CaptureRequest request, MemoryBudget& budget,
                                                Reaper& reaper, std::function<void()> ready);

}  // namespace freshet
