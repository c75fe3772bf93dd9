// The thread that fetches a topic's records and decodes them into a queue of chunks.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "server/connectors/reaper.h"
#include "server/connectors/source.h"
#include "server/kafka/topic_watcher.h"
#include "storage/runtime/memory_budget.h"

namespace freshet {

struct ReadRequest {
  RelationPtr source;
  Offsets from;
  std::vector<uint32_t> columns;
};

// `budget` and `reaper` outlive the reader, and `budget` outlives `reaper`.
std::unique_ptr<SourceReader> OpenKafkaReader(ReadRequest request,
                                              std::shared_ptr<TopicWatcher> watcher,
                                              MemoryBudget& budget, Reaper& reaper,
                                              std::function<void()> ready);

}  // namespace freshet
