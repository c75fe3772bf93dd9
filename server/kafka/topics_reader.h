// Reads the several topics of one source, each with a reader of its own, in turns.
#pragma once

#include <functional>
#include <memory>

#include "server/connectors/reaper.h"
#include "server/connectors/source.h"
#include "storage/runtime/memory_budget.h"

namespace freshet {

// Of a source with one topic. It does not wait.
using OpenTopic = std::function<std::unique_ptr<SourceReader>(const RelationPtr&, const Offsets&)>;

// With a pattern, it looks for new topics every few seconds. `budget` and `reaper` are as for
// OpenKafkaReader.
std::unique_ptr<SourceReader> OpenTopicsReader(const RelationPtr& source, const Offsets& from,
                                               OpenTopic open, MemoryBudget& budget, Reaper& reaper,
                                               std::function<void()> ready);

}  // namespace freshet
