// Registers the functions that Flink SQL calls by name. They are "flink.NAME" here, out of the
// reach of PostgreSQL's dialect. Those that only sql/flink makes calls to are "flink_NAME".
#pragma once

#include <string>
#include <string_view>

#include "sql/functions/kernel.h"

namespace freshet {

template <auto kFunction>
Registration AddFlink(FunctionRegistry& registry, std::string_view name) {
  return registry.Add<kFunction>(std::string("flink.").append(name)).Internal();
}

}  // namespace freshet
