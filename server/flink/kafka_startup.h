// Which topics a Flink table on Kafka reads, and from where.
#pragma once

#include <string>

#include "server/connectors/options.h"

namespace freshet {

// The options of `table` that say so, as those of a Kafka source. Throws SqlError if they disagree.
// `default_mode` is a value of scan.startup.mode.
Options TranslateKafkaStartup(const Options& table, const std::string& default_mode);

}  // namespace freshet
