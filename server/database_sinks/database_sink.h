// The sinks whose connector is 'postgres', 'mysql' or 'jdbc'.
#pragma once

#include <memory>

#include "server/connectors/sink.h"

namespace freshet {

std::unique_ptr<SinkTarget> MakeDatabaseSink(const Relation& sink);

}  // namespace freshet
