// What --kafka, --kafka-properties and --schema-registry say.
#pragma once

#include "server/cli/server_options.h"
#include "server/connectors/kafka_defaults.h"

namespace freshet {

// Reads the file and checks all three, without connecting. Throws SqlError.
KafkaDefaults ReadKafkaFlags(const ServerOptions& options);

}  // namespace freshet
