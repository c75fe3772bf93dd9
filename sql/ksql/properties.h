// The properties of a session or a request that change what its statements do.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "sql/catalog/ksql.h"

namespace freshet {

struct KsqlProperties {
  // auto.offset.reset. Unless it is set, streams are read from their ends and tables whole.
  std::optional<bool> starts_at_end;

  std::string topic_prefix;
  TopicEncoding key_encoding = TopicEncoding::kKafka;
  std::optional<TopicEncoding> value_encoding;
  std::optional<bool> wraps_single_values;
  int32_t collect_list_limit = 1000;
  int32_t collect_set_limit = 1000;
};

}  // namespace freshet
