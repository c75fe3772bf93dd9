#include "sql/binder/bind_query.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/binder/bind_expr.h"
#include "sql/binder/bind_select.h"
#include "sql/binder/ordering.h"
#include "sql/expr/build.h"
#include "sql/parser/errors.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

Projection BindValues(const ast::Values& values, size_t position, BindContext& context) {
  CheckRowLengths(values);
  const size_t width = values.rows.front().size();
  CheckOutputCount(width);
  const Scope no_columns;
  const ExprSite site{context, no_columns, "VALUES"};
  std::vector<std::vector<Located>> columns(width);
  for (const std::vector<ast::Expr>& row : values.rows) {
    for (size_t i = 0; i < width; ++i) columns[i].push_back(BindExpr(row[i], site));
  }

  std::vector<std::vector<Expr>> rows(values.rows.size());
  std::vector<Type> types;
  std::vector<std::string> names;
  for (std::vector<Located>& column : columns) {
    std::vector<Expr> cells = CoerceToCommonType(std::move(column), "VALUES", context.parameters);
    Type type = cells.front().type;
    for (size_t i = 0; i < cells.size(); ++i) {
      if (cells[i].type != type) type.modifier = -1;
      rows[i].push_back(std::move(cells[i]));
    }
    types.push_back(type);
    names.push_back(fmt::format("column{}", types.size()));
  }
  return ProjectAll(MakeValues(std::move(types), std::move(rows)), std::move(names), position);
}

// Gathers a chain of UNIONs. PostgreSQL types it a pair at a time, from the left, so the operands
// so far are cast together whenever the next one widens a column.
class UnionBuilder {
 public:
  UnionBuilder(Projection first, size_t position, Parameters& parameters)
      : left_(std::move(first)), position_(position), parameters_(parameters) {}

  void Add(Projection right, size_t position) {
    if (right.outputs.size() != left_.outputs.size()) {
      throw SqlError(SqlState::kSyntaxError,
                     "each UNION query must have the same number of columns")
          .At(right.outputs.empty() ? position : right.outputs.front().position);
    }
    std::vector<TypeId> types;
    bool widens = false;
    for (size_t i = 0; i < right.outputs.size(); ++i) {
      const Located& output = right.outputs[i];
      const TypeId common =
          RequireCommonType(left_.outputs[i].type(), output.type(), "UNION", output.position);
      types.push_back(common == TypeId::kUnknown ? TypeId::kText : common);
      widens = widens || types[i] != left_.outputs[i].type();
    }
    if (widens) Combine();
    if (branches_.empty()) {
      std::vector<std::string> names = left_.names;
      branches_.push_back(CastTo(types, std::move(left_)));
      left_ = ProjectAll(MakeValues(branches_.front().types, {}), std::move(names), position_);
    }
    branches_.push_back(CastTo(types, std::move(right)));
  }

  void RemoveDuplicates() {
    Combine();
    if (left_.outputs.empty()) throw NotSupported("UNION without columns", position_);
    left_.input = MakeDistinct(std::move(left_.input));
  }

  Projection Finish() && {
    Combine();
    return std::move(left_);
  }

 private:
  Plan CastTo(std::span<const TypeId> types, Projection operand) {
    for (size_t i = 0; i < types.size(); ++i) {
      Located& output = operand.outputs[i];
      output.expr = Coerce({std::move(output.expr), output.position}, types[i], parameters_);
    }
    return Close(std::move(operand), parameters_).plan;
  }

  void Combine() {
    if (branches_.empty()) return;
    left_ =
        ProjectAll(MakeUnionAll(std::exchange(branches_, {})), std::move(left_.names), position_);
    CheckPlanLimits(left_.input);
  }

  // The operands so far are `branches_`, or `left_` if there are none. Either way, `left_` has
  // their names and types.
  Projection left_;
  std::vector<Plan> branches_;
  size_t position_;
  Parameters& parameters_;
};

Projection BindUnion(const ast::Union& chain, size_t position, BindContext& context) {
  if (chain.operands.size() > kMaxPlanNodes) {
    throw TooComplex(kMaxPlanNodes, "operators in its plan");
  }
  UnionBuilder builder(BindOpenQuery(chain.operands.front(), context), position,
                       context.parameters);
  for (size_t i = 1; i < chain.operands.size(); ++i) {
    builder.Add(BindOpenQuery(chain.operands[i], context), chain.operands[i].position);
    if (i + 1 == chain.distinct_operands) builder.RemoveDuplicates();
  }
  return std::move(builder).Finish();
}

// For VALUES and UNION, whose ORDER BY sees only their outputs.
Projection OrderOutputs(Projection projection, const ast::Query& query, BindContext& context) {
  const bool is_union = std::holds_alternative<ast::Union>(query.body);
  const Scope scope =
      Scope::OfColumns(is_union ? "" : "*VALUES*", projection.names, projection.input.types);
  std::vector<SortKey> keys =
      BindSortKeys(query.order_by, projection, {context, scope, "ORDER BY"});
  if (is_union && projection.outputs.size() > projection.names.size()) {
    throw SqlError(SqlState::kFeatureNotSupported, "invalid UNION/INTERSECT/EXCEPT ORDER BY clause")
        .WithDetail("Only result column names can be used, not expressions or functions.")
        .WithHint(
            "Add the expression/function to every SELECT, or move the UNION into a FROM clause.")
        .At(projection.outputs[projection.names.size()].position);
  }
  return SortAndLimit(std::move(projection), std::move(keys), query, scope, context);
}

// Binds a query's body and ordering; std::visit chooses the overload.
struct BodyBinder {
  Projection operator()(const ast::Select& select) const {
    return BindSelect(select, query, context);
  }
  Projection operator()(const ast::Values& values) const {
    return OrderOutputs(BindValues(values, query.position, context), query, context);
  }
  Projection operator()(const ast::Union& chain) const {
    return OrderOutputs(BindUnion(chain, query.position, context), query, context);
  }

  const ast::Query& query;
  BindContext& context;
};

CommonTable BindCommonTable(const ast::CommonTable& table, BindContext& context) {
  const ast::Alias& alias = table.alias;
  BoundQuery query = BindQuery(*table.query, context);
  if (alias.columns.size() > query.column_names.size()) {
    throw SqlError(
        SqlState::kInvalidColumnReference,
        fmt::format("WITH query \"{}\" has {} columns available but {} columns specified",
                    alias.name.text, query.column_names.size(), alias.columns.size()))
        .At(alias.name.position);
  }
  for (size_t i = 0; i < alias.columns.size(); ++i) query.column_names[i] = alias.columns[i].text;
  return {alias.name.text, std::move(query)};
}

}  // namespace

BoundQuery BindQuery(const ast::Query& query, BindContext& context) {
  BoundQuery bound = Close(BindOpenQuery(query, context), context.parameters);
  CheckPlanLimits(bound.plan);
  return bound;
}

Projection BindOpenQuery(const ast::Query& query, BindContext& context) {
  const size_t outer_tables = context.common_tables.size();
  BindWith(query.with, context);
  Projection projection = std::visit(BodyBinder{query, context}, query.body);
  context.common_tables.resize(outer_tables);
  return projection;
}

void BindWith(std::span<const ast::CommonTable> with, BindContext& context) {
  if (context.common_tables.size() + with.size() > kMaxCommonTables) {
    throw TooComplex(kMaxCommonTables, "WITH queries");
  }
  for (size_t i = 0; i < with.size(); ++i) {
    const ast::Name& name = with[i].alias.name;
    for (const ast::CommonTable& earlier : with.first(i)) {
      if (earlier.alias.name.text != name.text) continue;
      throw SqlError(SqlState::kDuplicateAlias,
                     fmt::format("WITH query name \"{}\" specified more than once", name.text))
          .At(name.position);
    }
    context.common_tables.push_back(BindCommonTable(with[i], context));
  }
}

void CheckRowLengths(const ast::Values& values) {
  for (const std::vector<ast::Expr>& row : values.rows) {
    if (row.size() == values.rows.front().size()) continue;
    throw SqlError(SqlState::kSyntaxError, "VALUES lists must all be the same length")
        .At(ast::StartOf(row.front()));
  }
}

}  // namespace freshet
