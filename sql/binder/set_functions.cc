#include "sql/binder/set_functions.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/binder/bind_call.h"
#include "sql/binder/bind_row.h"
#include "sql/binder/column_name.h"
#include "sql/binder/columns.h"
#include "sql/binder/correlation.h"
#include "sql/binder/lifted.h"
#include "sql/binder/plan_subqueries.h"
#include "sql/binder/projection.h"
#include "sql/binder/query_rules.h"
#include "sql/binder/type_names.h"
#include "sql/binder/unnest_collection.h"
#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

SqlError NotAllowed(std::string_view clause, size_t position) {
  return SqlError(SqlState::kFeatureNotSupported,
                  fmt::format("set-returning functions are not allowed in {}", clause))
      .At(position);
}

// Null unless `expr` calls one that returns a set.
const ScalarFunction* SetFunctionOf(const Expr& expr) {
  const auto* call = std::get_if<Call>(&expr.node);
  return call != nullptr && call->function->returns_set ? call->function : nullptr;
}

// A series that is the same for every row is streamed, and never held as an array.
bool IsConstantSeries(const Expr& call) {
  return SetFunctionOf(call)->name == "generate_series" && !ReadsColumns(call) &&
         !HasOuterColumns(call);
}

// Adds the rows of the calls side by side, as the last columns but for their number.
Plan Expand(Plan input, std::vector<Expr> calls, bool ordinality, BindContext& context) {
  if (calls.size() == 1 && !ordinality && IsConstantSeries(calls[0])) {
    std::vector<Expr>& bounds = calls[0].args;
    Plan series = MakeSeries(std::move(bounds[0]), std::move(bounds[1]), std::move(bounds[2]));
    return IsSingleRow(input) ? series : MakeJoin(std::move(input), std::move(series));
  }
  std::vector<Type> elements;
  std::vector<Expr*> pointers;
  for (Expr& call : calls) {
    elements.push_back(ElementType(call.type));
    pointers.push_back(&call);
  }
  input = AttachSubqueries(std::move(input), pointers, context);
  Unnest unnest{ProvideValues(input, calls), ordinality};
  context.expansion.Spend(Width(input));
  return MakeUnnest(std::move(input), std::move(unnest), elements);
}

// Those that hold no other. Returns whether `expr` holds any.
bool FindInnermostCalls(Expr& expr, std::vector<Expr*>& found) {
  bool holds_any = false;
  for (Expr& arg : expr.args) holds_any = FindInnermostCalls(arg, found) || holds_any;
  if (holds_any || !LiftedNumber(expr, LiftedKind::kSet)) return holds_any;
  found.push_back(&expr);
  return true;
}

// The value of each call in FROM, over `plan`. One that is no set has one row.
std::vector<Expr> PlanCalls(std::vector<Expr> calls, bool ordinality, Plan& plan,
                            BindContext& context) {
  if (calls.size() == 1 && !ordinality && SetFunctionOf(calls[0]) == nullptr) {
    plan = PlanProject(std::move(plan), std::move(calls), context);
    return ColumnsOf(plan);
  }
  const Expr one_row = MakeCountTo(MakeBigint(1));
  std::vector<Expr> sets;
  sets.reserve(calls.size());
  for (const Expr& call : calls) sets.push_back(SetFunctionOf(call) != nullptr ? call : one_row);
  plan = Expand(std::move(plan), std::move(sets), ordinality, context);

  auto column = static_cast<uint32_t>(Width(plan) - calls.size() - (ordinality ? 1 : 0));
  for (Expr& call : calls) {
    Expr element = ColumnOf(plan, column++);
    call = SetFunctionOf(call) != nullptr
               ? std::move(element)
               : MakeWhen(MakeNot(MakeIsNull(std::move(element))), std::move(call));
  }
  return calls;
}

// These give whichever fields their column definitions ask for.
constexpr std::string_view kTakeDefinitions[] = {"json_to_record", "json_to_recordset",
                                                 "jsonb_to_record", "jsonb_to_recordset"};

Expr WithDefinedFields(Expr bound, const ast::TableCall& call, const BindContext& context) {
  const auto* node = std::get_if<Call>(&bound.node);
  if (node == nullptr || std::ranges::count(kTakeDefinitions, node->function->name) == 0)
    return bound;
  if (call.columns.empty()) {
    throw SqlError(SqlState::kSyntaxError,
                   "a column definition list is required for functions returning \"record\"")
        .At(call.call.position);
  }
  CheckOutputCount(call.columns.size());
  std::vector<RecordField> fields;
  fields.reserve(call.columns.size());
  for (const ast::TypedName& column : call.columns) {
    if (std::ranges::count(fields, column.name.text, &RecordField::name) > 0) {
      throw SqlError(SqlState::kDuplicateColumn,
                     fmt::format("column name \"{}\" specified more than once", column.name.text))
          .At(column.name.position);
    }
    fields.push_back({column.name.text, ResolveType(column.type, context)});
  }
  const Type record = RecordType(std::move(fields));
  bound.type = node->function->returns_set ? ArrayType(record) : record;
  return bound;
}

void ApplyDefinitions(const ast::TableCall& call, bool is_record, std::vector<ScopeColumn>& columns,
                      const BindContext& context) {
  const size_t position = call.columns.front().name.position;
  if (!is_record) {
    throw SqlError(SqlState::kSyntaxError,
                   "a column definition list is only allowed for functions returning \"record\"")
        .At(position);
  }
  const auto has_type = [&](const ScopeColumn& column, const ast::TypedName& defined) {
    return WithoutModifier(column.value.type) ==
           WithoutModifier(ResolveType(defined.type, context));
  };
  if (!std::ranges::equal(columns, call.columns, has_type)) {
    throw SqlError(SqlState::kDatatypeMismatch,
                   "function return row and query-specified return row do not match")
        .At(position);
  }
  for (size_t i = 0; i < columns.size(); ++i) columns[i].name = call.columns[i].name.text;
}

}  // namespace

Expr LiftSetCall(Expr call, size_t position, const ExprSite& site) {
  if (site.in_aggregate) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   "aggregate function calls cannot contain set-returning function calls")
        .WithHint("You might be able to move the set-returning function into a LATERAL FROM item.")
        .At(position);
  }
  if (site.calls == nullptr) throw NotAllowed(site.clause, position);
  const Type element = ElementType(call.type);
  std::vector<Expr> args;
  args.push_back(std::move(call));
  return MakeLifted(LiftedKind::kSet, 0, element, std::move(args));
}

// Calls that are nested equally deep run side by side.
Plan PlanSetCalls(Plan input, std::span<Expr* const> exprs, BindContext& context) {
  for (;;) {
    std::vector<Expr*> uses;
    for (Expr* expr : exprs) FindInnermostCalls(*expr, uses);
    if (uses.empty()) return input;

    std::vector<Expr> calls;
    std::vector<uint32_t> call_of_use;
    for (Expr* use : uses) {
      const auto index = std::ranges::find(calls, use->args[0]) - calls.begin();
      if (index == std::ssize(calls)) calls.push_back(std::move(use->args[0]));
      CheckOutputCount(calls.size());
      call_of_use.push_back(static_cast<uint32_t>(index));
    }
    const auto count = static_cast<uint32_t>(calls.size());
    input = Expand(std::move(input), std::move(calls), /*ordinality=*/false, context);
    for (size_t i = 0; i < uses.size(); ++i) {
      *uses[i] = ColumnOf(input, Width(input) - count + call_of_use[i]);
    }
  }
}

void RefuseSetCalls(const Located& value, std::string_view clause) {
  if (FindLifted(value.expr, LiftedKind::kSet) != nullptr) throw NotAllowed(clause, value.position);
}

BoundFunction BindTableFunction(const ast::TableFunction& function, const ast::FromItem& item,
                                BindContext& context) {
  if (RulesOf(context).unnests_collections) {
    if (std::optional<BoundFunction> bound = BindUnnestOfCollection(function, item, context))
      return std::move(*bound);
  }
  CheckOutputCount(function.calls.size());
  const Scope no_columns;
  const ExprSite site{context, no_columns, "functions in FROM"};
  const bool takes_alias = item.alias && function.calls.size() == 1;
  std::vector<Expr> calls;
  std::vector<std::string> scalar_names;
  for (const ast::TableCall& call : function.calls) {
    calls.push_back(WithDefinedFields(BindCallInFrom(call.call, site), call, context));
    const ScalarFunction* set = SetFunctionOf(calls.back());
    if (set != nullptr && !set->column_name.empty()) {
      scalar_names.push_back(set->column_name);
    } else {
      scalar_names.push_back(takes_alias ? item.alias->name.text : DefaultColumnName(call.call));
    }
  }

  Plan plan = MakeSingleRow();
  std::vector<Expr> values = PlanCalls(std::move(calls), function.with_ordinality, plan, context);
  std::vector<Expr> exprs;
  std::vector<std::string> names;
  for (size_t i = 0; i < values.size(); ++i) {
    const bool is_record = values[i].type.id == TypeId::kRecord;
    std::vector<ScopeColumn> columns = {{scalar_names[i], values[i]}};
    if (is_record) columns = FieldsOfRecord(values[i], context);
    if (!function.calls[i].columns.empty()) {
      ApplyDefinitions(function.calls[i], is_record, columns, context);
    }
    for (ScopeColumn& column : columns) {
      exprs.push_back(std::move(column.value));
      names.push_back(std::move(column.name));
    }
  }
  if (function.with_ordinality) {
    exprs.push_back(ColumnOf(plan, Width(plan) - 1));
    names.emplace_back("ordinality");
  }
  if (exprs != ColumnsOf(plan)) plan = PlanProject(std::move(plan), std::move(exprs), context);

  std::string name = DefaultColumnName(function.calls.front().call);
  const bool is_scalar = names.size() == 1 && values[0].type.id != TypeId::kRecord;
  Scope scope = is_scalar ? Scope::OfScalar(std::move(name), names[0], plan.types[0])
                          : Scope::OfColumns(std::move(name), names, plan.types);
  return {std::move(plan), std::move(scope)};
}

}  // namespace freshet
