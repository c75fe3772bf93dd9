// GROUP BY, with its WINDOW and the aggregates that the query calls.
#pragma once

#include <optional>
#include <vector>

#include "sql/ksql/bind_aggregates.h"
#include "sql/ksql/record_rows.h"

namespace freshet {

// Binds the expressions of GROUP BY or PARTITION BY.
std::vector<KeyColumn> BindKeyClause(std::span<const ast::Expr> written, std::string_view clause,
                                     const QueryColumns& columns);

// As a scope, it is that of the select list. All that it is given outlives it.
class KsqlGrouping final : public RowScope {
 public:
  KsqlGrouping(const ast::KsqlSelect& select, const RowsKind& input,
               const KsqlProperties& properties, QueryColumns& columns);

  const RowsKind& kind() const { return kind_; }
  std::optional<Expr> Intercept(const ast::Expr& expr) override;

  // Once all of the query has been bound in this scope: puts an expression in terms of the groups.
  Expr OverGroups(Expr expr, size_t position);

  // What it reads of its input. No call of OverGroups may follow.
  std::vector<Expr> Inputs() const;
  RecordRows Plan(RecordRows input) const;

  void HideBounds() { shows_bounds_ = false; }

 private:
  void BindWindow(const ast::KsqlSelect& select);
  Expr AddCall(BoundAggregate aggregate);

  const RowsKind& input_;
  const KsqlProperties& properties_;
  QueryColumns& columns_;
  RowsKind kind_;
  std::vector<Expr> grouped_by_;   // Over the input,
  std::vector<Expr> stored_keys_;  // and as the node gives them.
  std::optional<RecordWindow> window_;
  std::vector<BoundAggregate> calls_;
  std::vector<Expr> results_;  // One for each.
  bool calls_aggregates_ = false;
  bool shows_bounds_ = true;
};

}  // namespace freshet
