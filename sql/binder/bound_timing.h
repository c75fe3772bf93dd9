// What AS OF and SUBSCRIBE add to a bound query.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sql/ast/timed_query.h"
#include "sql/expr/expr.h"
#include "sql/plan/relation_id.h"

namespace freshet {

// How the changes of a query become the rows of a subscription.
struct ChangeFormat {
  bool operator==(const ChangeFormat&) const = default;

  ast::ChangeEnvelope envelope = ast::ChangeEnvelope::kDiff;
  std::vector<uint32_t> key;     // Columns of the query. None with kDiff.
  std::vector<uint32_t> values;  // Its other columns.
  bool progress = false;
};

struct BoundSubscription {
  ChangeFormat format;
  std::vector<std::string> column_names;  // Of its own rows, from mz_timestamp on.
  std::vector<Type> types;
  bool snapshot = true;
  std::optional<Expr> up_to;
  std::set<RelationId> named;  // What the query names, plain views too.
};

// A time reads no column. It is a timestamptz, a numeric mz_timestamp, or the text of either.
struct BoundTiming {
  std::optional<Expr> as_of;
  bool at_least = false;
  std::optional<BoundSubscription> subscription;
};

}  // namespace freshet
