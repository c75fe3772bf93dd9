// Translates the properties of Java's Kafka clients into librdkafka's.
#pragma once

#include <string>
#include <vector>

#include "server/connectors/options.h"

namespace freshet {

inline constexpr std::string_view kKafkaPropertyPrefix = "properties.";

// Those of `options` that have the prefix, still with it. One that only tunes Java's client adds a
// notice, and one that is not known is left for the connector to refuse. auto.offset.reset is left
// out.
Options TranslateKafkaProperties(const Options& options, std::vector<std::string>& notices);

}  // namespace freshet
