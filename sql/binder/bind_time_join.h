// Plans FOR SYSTEM_TIME AS OF and ASOF JOIN. As with other joins, the node has only a condition.
// sql/optimizer/resolve_time_joins.h finds its keys, and the right side's versions.
#pragma once

#include <optional>
#include <vector>

#include "sql/binder/bind_from.h"

namespace freshet {

class TimeJoinBinder {
 public:
  static bool Applies(const ast::Join& join, const ast::FromItem& right) {
    return join.asof || right.system_time;
  }

  // The scopes are those of the two sides, before they are joined.
  TimeJoinBinder(const ast::Join& join, const ast::FromItem& right, const Scope& left_scope,
                 const Scope& right_scope, BindContext& context);

  Plan Finish(Plan left, Plan right, Expr condition) &&;

 private:
  JoinKind kind_;
  size_t position_;
  std::optional<Expr> time_;    // Of a temporal join.
  std::vector<uint32_t> ties_;  // Of an ASOF join.
};

// For FOR SYSTEM_TIME AS OF anywhere but on the right of a join.
SqlError MisplacedSystemTime(const ast::FromItem& item);

}  // namespace freshet
