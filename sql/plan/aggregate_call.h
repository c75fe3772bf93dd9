// One call of an aggregate function, in a grouping or a window.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sql/functions/aggregate.h"
#include "sql/types/encoding.h"

namespace freshet {

struct SortKey {
  bool operator==(const SortKey&) const = default;

  uint32_t column;
  SortOrder order;
};

// Only kCollect has an order or a filter. Rows that tie are in the order of their values in a view,
// and of their arrival in a one-shot query.
struct AggregateCall {
  AggregateKind kind;
  uint32_t argument = 0;  // An input column; count(*) has none.
  std::vector<SortKey> order;
  std::optional<uint32_t> filter;  // Only rows where this is true. Other kinds skip NULL instead.
};

inline bool HasArgument(const AggregateCall& call) {
  return call.kind != AggregateKind::kCountRows;
}

// Every place where the call names an input column.
std::vector<uint32_t*> ColumnsNamed(AggregateCall& call);

Type ResultType(const AggregateCall& call, std::span<const Type> input);

// For EXPLAIN, given the names of the input's columns.
std::string Describe(const AggregateCall& call, std::span<const std::string> names);
std::string Describe(const SortKey& key, std::span<const std::string> names);

// Whether a view keeps every value that the call was given, and not a summary of them.
bool KeepsValues(const AggregateCall& call, bool input_is_append_only);

}  // namespace freshet
