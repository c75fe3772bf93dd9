// Types a call of an aggregate, and breaks it into primitives and an expression over their results.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "sql/binder/bind_expr.h"
#include "sql/binder/lifted_aggregate.h"

namespace freshet {

bool IsAggregate(std::string_view name, const Dialect* dialect = nullptr);

// Of a call without OVER whose name IsAggregate. It binds the arguments and clauses too, and lifts
// the primitives into `site.calls->aggregates`.
Expr BindAggregate(const ast::FunctionCall& call, const ast::Expr& expr, const ExprSite& site);

// Of an ast::Grouping, which is lifted likewise.
Expr BindGrouping(const ast::Expr& expr, const ExprSite& site);

struct AggregateParts {
  std::vector<LiftedAggregate> parts;
  Expr result;  // Reads part i as column i.
};

// For a call with OVER, whose arguments and FILTER are bound already. It refuses ORDER BY and
// WITHIN GROUP as PostgreSQL does. So a part has only a kind, an argument unless it is count(*),
// perhaps a filter if it is kCollect, and if it is distinct, the operands that tell rows apart.
AggregateParts SplitWindowAggregate(const ast::FunctionCall& call, std::vector<Located> args,
                                    const std::optional<Expr>& filter, BindContext& context,
                                    std::span<const LiftedSortKey> window_order = {});

}  // namespace freshet
