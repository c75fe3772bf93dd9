// Flink's aggregates, made of the same primitives as PostgreSQL's.
#pragma once

#include <string_view>

#include "sql/binder/aggregate_functions.h"

namespace freshet {

// For a name that Flink lacks or shares the meaning of, PostgreSQL's, if it has one.
const AggregateFunction* FindFlinkAggregate(std::string_view name);

}  // namespace freshet
