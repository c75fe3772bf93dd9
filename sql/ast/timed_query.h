// A query that is asked of a time other than the present: SELECT ... AS OF, and SUBSCRIBE.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sql/ast/query.h"

namespace freshet::ast {

// How a subscription shows a change.
enum class ChangeEnvelope : uint8_t { kDiff, kUpsert, kDebezium };

struct Subscribe {
  ChangeEnvelope envelope = ChangeEnvelope::kDiff;
  std::vector<Name> key;
  bool snapshot = true;
  bool progress = false;
  std::optional<Expr> up_to;
};

// SUBSCRIBE r has the query SELECT * FROM r.
struct TimedQuery {
  Query query;
  std::optional<Subscribe> subscribe;
  std::optional<Expr> as_of;
  bool at_least = false;
};

}  // namespace freshet::ast
