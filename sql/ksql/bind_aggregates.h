// The types and arguments of ksqlDB's aggregate functions.
#pragma once

#include <vector>

#include "sql/functions/record_aggregate.h"
#include "sql/ksql/bind_expr.h"
#include "sql/ksql/properties.h"

namespace freshet {

struct BoundAggregate {
  bool operator==(const BoundAggregate&) const = default;

  RecordCall call;  // Its `arguments` are yet to be placed.
  std::vector<Expr> arguments;
  Type type;   // What the call gives,
  Type shown;  // and what that is then cast to.
};

bool IsKsqlAggregate(const ast::Expr& expr);

// `rows` binds the arguments.
BoundAggregate BindKsqlAggregate(const ast::Expr& expr, KsqlScope& rows,
                                 const KsqlProperties& properties);

// The value in a group's latest row, NULL or not.
BoundAggregate LatestValueOf(Expr value);

}  // namespace freshet
