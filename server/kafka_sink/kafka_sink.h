// A Kafka topic as a sink's target.
//
// Each transaction stores its position as the offset of a consumer group of the sink's own. A new
// writer fences the last one, which settles its transaction one way or the other, and then reads
// that offset.
#pragma once

#include <memory>

#include "server/connectors/reaper.h"
#include "server/connectors/sink.h"
#include "storage/runtime/memory_budget.h"

namespace freshet {

// `budget` and `reaper` outlive it and its writers.
std::unique_ptr<SinkTarget> MakeKafkaSink(const Relation& sink, MemoryBudget& budget,
                                          Reaper& reaper);

}  // namespace freshet
