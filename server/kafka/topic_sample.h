// A bounded number of a topic's messages, from which its columns are inferred.
#pragma once

#include <vector>

#include "server/kafka/kafka_options.h"
#include "server/messages/describe.h"

namespace freshet {

// The oldest and then the newest of each partition, without tombstones. Takes up to about 10 s.
// Throws SqlError if it finds none.
std::vector<SampledMessage> SampleTopic(const KafkaOptions& options, const OffsetRange& range,
                                        const CancelToken& cancel);

}  // namespace freshet
