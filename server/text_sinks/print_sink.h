// The connector 'print': a line on the server's output for each change, as in +I[7, tea].
#pragma once

#include <memory>

#include "server/connectors/sink.h"

namespace freshet {

std::unique_ptr<SinkTarget> MakePrintSink(const Relation& sink);

}  // namespace freshet
