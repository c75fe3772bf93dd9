// The sink with connector = 'webhook'. It delivers at least once, and a change that is sent again
// has the id that it had before.
#pragma once

#include <memory>

#include "server/connectors/sink.h"

namespace freshet {

std::unique_ptr<SinkTarget> MakeWebhookTarget(const Relation& sink);

}  // namespace freshet
