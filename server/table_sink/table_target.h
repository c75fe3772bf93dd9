// The target of a sink into a table.
#pragma once

#include <memory>

#include "server/connectors/sink.h"
#include "server/transaction/services.h"

namespace freshet {

// `services` outlive the result.
std::unique_ptr<SinkTarget> MakeTableTarget(RelationPtr sink, const Services& services);

}  // namespace freshet
