// Settles under which of a registry's schemas a sink writes.
#pragma once

#include "server/kafka_sink/kafka_sink_options.h"
#include "server/kafka_sink/record_writer.h"

namespace freshet {

// For the values and the keys, takes the subject's latest schema if it has a place for every
// column, and otherwise registers one. Both are stored in `feed`, so a key's bytes never change and
// writing never needs the registry.
void SettleSchemas(const RecordShape& shape, const KafkaSinkOptions& options, Feed& feed,
                   const CancelToken& cancel);

}  // namespace freshet
