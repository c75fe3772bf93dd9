#include "sql/binder/unnest_collection.h"

#include <fmt/core.h>

#include <string>
#include <utility>
#include <vector>

#include "sql/binder/bind_row.h"
#include "sql/binder/columns.h"
#include "sql/binder/plan_subqueries.h"
#include "sql/expr/build.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

// A multiset is held as a map to counts. A map has two columns, so one name for them means a
// multiset, and so does a key that is a row.
bool IsReadAsMultiset(Type map, const ast::TableFunction& function, const ast::FromItem& item) {
  if (MapValueType(map).id != TypeId::kInt32) return false;
  const size_t names = item.alias ? item.alias->columns.size() : 0;
  return MapKeyType(map).id == TypeId::kRecord || names == (function.with_ordinality ? 2 : 1);
}

// The arrays that are spread side by side.
std::vector<Expr> ArraysOf(Located collection, const ast::TableFunction& function,
                           const ast::FromItem& item, BindContext& context) {
  const Type type = collection.expr.type;
  if (type.id == TypeId::kArray) return {std::move(collection.expr)};
  if (type.id != TypeId::kMap) {
    throw SqlError(
        SqlState::kDatatypeMismatch,
        fmt::format("UNNEST takes an array, a map or a multiset, not type {}", TypeName(type)))
        .At(collection.position);
  }
  if (IsReadAsMultiset(type, function, item))
    return {MakeCall("multiset_elements", std::move(collection.expr))};
  Expr keys = MakeCall("map_keys", context.expansion.Copy(collection.expr));
  return {std::move(keys), MakeCall("map_values", std::move(collection.expr))};
}

// Of a plan that ends in one element of each array, from `first` on.
std::vector<ScopeColumn> ElementColumns(const Plan& plan, uint32_t first, size_t arrays,
                                        BindContext& context) {
  Expr element = ColumnOf(plan, first);
  if (arrays == 2) return {{"KEY", std::move(element)}, {"VALUE", ColumnOf(plan, first + 1)}};
  if (element.type.id == TypeId::kRecord) return FieldsOfRecord(element, context);
  return {{"EXPR$0", std::move(element)}};
}

}  // namespace

std::optional<BoundFunction> BindUnnestOfCollection(const ast::TableFunction& function,
                                                    const ast::FromItem& item,
                                                    BindContext& context) {
  const auto& [expr, definitions] = function.calls.front();
  const auto* call = std::get_if<ast::FunctionCall>(&expr.node);
  const bool is_plain_unnest = call != nullptr && call->name.name == "unnest" &&
                               call->clauses == nullptr && !call->distinct && definitions.empty();
  if (!is_plain_unnest || function.calls.size() != 1 || expr.args.size() != 1) return std::nullopt;

  const Scope no_columns;
  std::vector<Expr> arrays = ArraysOf(
      BindExpr(expr.args[0], {context, no_columns, "functions in FROM"}), function, item, context);
  std::vector<Type> elements;
  std::vector<Expr*> pointers;
  for (Expr& array : arrays) {
    elements.push_back(ElementType(array.type));
    pointers.push_back(&array);
  }
  Plan plan = AttachSubqueries(MakeSingleRow(), pointers, context);
  Unnest unnest{ProvideValues(plan, arrays), function.with_ordinality};
  const uint32_t first = Width(plan);
  plan = MakeUnnest(std::move(plan), std::move(unnest), elements);

  std::vector<ScopeColumn> columns = ElementColumns(plan, first, elements.size(), context);
  if (function.with_ordinality)
    columns.push_back({"ORDINALITY", MakeCast(ColumnOf(plan, Width(plan) - 1), TypeId::kInt32)});
  std::vector<Expr> values;
  std::vector<std::string> names;
  for (ScopeColumn& column : columns) {
    values.push_back(std::move(column.value));
    names.push_back(std::move(column.name));
  }
  plan = MakeProject(std::move(plan), std::move(values));
  Scope scope = Scope::OfColumns("", names, plan.types);
  return BoundFunction{std::move(plan), std::move(scope)};
}

}  // namespace freshet
