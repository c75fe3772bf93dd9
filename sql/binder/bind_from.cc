#include "sql/binder/bind_from.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/ast/time_windows.h"
#include "sql/binder/bind_column.h"
#include "sql/binder/bind_pattern.h"
#include "sql/binder/bind_query.h"
#include "sql/binder/bind_time_join.h"
#include "sql/binder/bind_time_windows.h"
#include "sql/binder/bind_watermark.h"
#include "sql/binder/bind_with.h"
#include "sql/binder/columns.h"
#include "sql/binder/lateral_join.h"
#include "sql/binder/lifted.h"
#include "sql/binder/lookup.h"
#include "sql/binder/plan_subqueries.h"
#include "sql/binder/read_changes.h"
#include "sql/binder/set_functions.h"
#include "sql/catalog/flink_tables.h"
#include "sql/catalog/privileges.h"
#include "sql/catalog/shown_types.h"
#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/parser/errors.h"
#include "sql/plan/barrier.h"
#include "sql/plan/build.h"
#include "sql/plan/expressions.h"

namespace freshet {
namespace {

constexpr std::string_view kShowAllSettings = "pg_show_all_settings";

BoundFrom FromQuery(std::string name, BoundQuery query) {
  Scope scope = Scope::OfColumns(std::move(name), query.column_names, query.plan.types);
  scope.SetOrigins(query.origins);
  return {std::move(query.plan), std::move(scope)};
}

// Whether a condition from above could run on rows that the node leaves out. One that reads no
// column, such as a test of current_user, is not tied to the rows that it guards.
bool CanBeOvertaken(const Plan& node) {
  const auto* filter = std::get_if<Filter>(&node.node);
  if (filter == nullptr) return Is<Join>(node) || Is<Unnest>(node);
  return !std::ranges::all_of(SplitConjuncts(FoldConstants(filter->predicate)), ReadsColumns);
}

Plan WithBarrierIfNeeded(Plan view, const Catalog& catalog) {
  bool can_overtake = false;
  bool hides_rows = false;
  ForEachNode(std::as_const(view), [&](const Plan& node) {
    can_overtake = can_overtake || CanBeOvertaken(node);
    const auto* scan = std::get_if<Scan>(&node.node);
    const RelationPtr input = scan != nullptr ? catalog.Find(scan->relation) : nullptr;
    if (input != nullptr &&
        !HasPrivilege(catalog, catalog.viewpoint().role, *input, privilege::kSelect))
      hides_rows = true;
  });
  if (can_overtake && hides_rows) return MakeBarrier(std::move(view));
  return view;
}

BoundFrom ReadAsShown(Relation relation) {
  Plan scan = MakeScan(relation);
  std::vector<Expr> values = ColumnsOf(scan);
  for (size_t index = 0; index < values.size(); ++index) {
    ColumnDefinition& column = relation.columns[index];
    column.type = ShownType(relation, column);
    if (column.type != values[index].type)
      values[index] = MakeCall("to_jsonb", std::move(values[index]));
  }
  return {MakeProject(std::move(scan), std::move(values)), Scope::OfRelation(relation)};
}

BoundFrom ReadRelation(const ast::QualifiedName& name, BindContext& context) {
  const RelationPtr relation = ResolveRelation(name, context.catalog);
  if (relation->kind == RelationKind::kSink) {
    throw SqlError(SqlState::kWrongObjectType,
                   fmt::format("cannot read from sink \"{}\"", relation->name))
        .WithHint("Create a materialized view of its query, and read that.")
        .At(name.position);
  }
  if (relation->feed.kind == FeedKind::kDatabase) {
    throw SqlError(SqlState::kWrongObjectType,
                   fmt::format("cannot read from source \"{}\"", relation->name))
        .WithDetail("It stands for a whole database.")
        .WithHint(fmt::format("Use CREATE TABLE t (*) FROM {} TABLE 'schema.name', and read that.",
                              Spelling(name)))
        .At(name.position);
  }
  context.relations_read.insert(relation->id);
  const auto is_converted = [&](const ColumnDefinition& column) {
    return ShownType(*relation, column) != column.type;
  };
  if (context.dialect == nullptr && std::ranges::any_of(relation->columns, is_converted))
    return ReadAsShown(*relation);
  const bool is_inlined = relation->kind == RelationKind::kView && relation->plan;
  return {is_inlined ? WithBarrierIfNeeded(context.expansion.Copy(*relation->plan), context.catalog)
                     : ApplyDescribedChanges(ScanWithProcessingTime(*relation), *relation),
          Scope::OfRelation(*relation)};
}

SqlError TakesNoHint(const ast::QualifiedName& name) {
  return SqlError(SqlState::kWrongObjectType,
                  fmt::format("\"{}\" has no options that a hint could change", name.name))
      .At(name.position);
}

void AttachHint(const ast::NamedTable& table, Plan& plan, const Catalog& catalog) {
  const RelationPtr relation = ResolveRelation(table.name, catalog);
  if (!IsFlinkTable(*relation)) throw TakesNoHint(table.name);
  RequireRightToRedirect(*relation, catalog);
  ForEachNode(plan, [&table](Plan& node) {
    auto* scan = std::get_if<Scan>(&node.node);
    if (scan == nullptr) return;
    for (const auto& [name, value] : table.options) scan->hinted_options[name.text] = value;
  });
}

// In PostgreSQL the view pg_settings is all the rows of this function. Here the view comes first.
bool ShowsAllSettings(const ast::TableFunction& function) {
  if (function.calls.size() != 1 || function.with_ordinality) return false;
  const auto& [expr, columns] = function.calls.front();
  const auto* call = std::get_if<ast::FunctionCall>(&expr.node);
  return call != nullptr && call->name.name == kShowAllSettings && MayBeBuiltIn(call->name) &&
         expr.args.empty() && columns.empty();
}

std::vector<ast::Name> CommonColumnNames(const Scope& left, const Scope& right, size_t position) {
  std::vector<ast::Name> names;
  for (const ScopeColumn& column : left.columns()) {
    if (right.HasColumn(column.name)) names.push_back({column.name, position});
  }
  return names;
}

// `side` is "left" or "right".
const Expr& FindUsingColumn(std::span<const ScopeColumn> columns, const ast::Name& name,
                            std::string_view side) {
  const auto matches = std::ranges::count(columns, name.text, &ScopeColumn::name);
  if (matches == 0) {
    throw SqlError(SqlState::kUndefinedColumn,
                   fmt::format("column \"{}\" specified in USING clause does not exist in {} table",
                               name.text, side));
  }
  if (matches > 1) {
    throw SqlError(SqlState::kAmbiguousColumn,
                   fmt::format("common column name \"{}\" appears more than once in {} table",
                               name.text, side));
  }
  return std::ranges::find(columns, name.text, &ScopeColumn::name)->value;
}

Expr MergeColumns(ast::Join::Kind kind, const Expr& left, const Expr& right, size_t position) {
  Type type = RequireCommonType(WithoutModifier(left.type), WithoutModifier(right.type),
                                "JOIN/USING", position);
  if (left.type == right.type) type = left.type;
  if (kind == ast::Join::Kind::kFull) {
    return MakeForm(Form::kCoalesce, {MakeCast(left, type), MakeCast(right, type)});
  }
  // In an inner join either serves: one that needs no cast, if there is one.
  const bool is_right =
      kind == ast::Join::Kind::kRight ||
      (kind == ast::Join::Kind::kInner && left.type != type && right.type == type);
  return MakeCast(is_right ? right : left, type);
}

// Gives the condition. The first `left_columns` of the scope's columns are the left side's.
Expr JoinUsing(const ast::Join& join, std::span<const ast::Name> names, size_t left_columns,
               Scope& scope, BindContext& context) {
  const std::span<const ScopeColumn> columns = scope.columns();
  std::vector<ScopeColumn> merged;
  std::vector<Expr> equalities;
  for (const ast::Name& name : names) {
    if (std::ranges::count(merged, name.text, &ScopeColumn::name) > 0) {
      throw SqlError(
          SqlState::kDuplicateColumn,
          fmt::format("column name \"{}\" appears more than once in USING clause", name.text));
    }
    const Expr left =
        context.expansion.Copy(FindUsingColumn(columns.first(left_columns), name, "left"));
    const Expr right =
        context.expansion.Copy(FindUsingColumn(columns.subspan(left_columns), name, "right"));
    merged.push_back({name.text, MergeColumns(join.kind, left, right, name.position)});
    equalities.push_back(ApplyOperator("=", {left}, {right}, name.position, context));
  }
  scope.Merge(std::move(merged), join.using_alias);
  return MakeAnd(std::move(equalities));
}

// Adds the right side's names to `scope`, and gives the join's condition.
Expr BindJoinCondition(const ast::Join& join, size_t position, Scope& scope, Scope right,
                       BindContext& context) {
  const size_t left_columns = scope.columns().size();
  const std::vector<ast::Name> names =
      join.natural ? CommonColumnNames(scope, right, position) : join.using_columns;
  scope.Append(std::move(right));
  context.expansion.Spend(scope.width());
  if (join.on) return BindCondition(*join.on, "JOIN/ON", {context, scope, "JOIN conditions"});
  return names.empty() ? MakeBool(true) : JoinUsing(join, names, left_columns, scope, context);
}

// Where no table's key tells a row of NULLs from padding, a column is added that does.
void MarkPadded(BoundFrom& side) {
  side.scope.MarkPadded();
  if (side.scope.width() > Width(side.plan)) ProvideValue(side.plan, MakeBool(true));
}

// A left join with its inputs swapped, and its columns swapped back.
Plan PlanRightJoin(Plan left, Plan right, Expr condition, BindContext& context) {
  std::vector<uint32_t> places;
  AppendRange(Width(right), Width(right) + Width(left), places);
  AppendRange(0, Width(right), places);
  std::vector<Expr> columns;
  for (const Plan* side : {&left, &right}) {
    for (const Type type : side->types) columns.push_back(MakeColumn(places[columns.size()], type));
  }
  Expr swapped = SubstituteInputColumns(std::move(condition), columns);
  Plan joined =
      PlanJoin(JoinKind::kLeft, std::move(right), std::move(left), std::move(swapped), context);
  return MakeProject(std::move(joined), std::move(columns));
}

// Binds the items of one FROM clause. The right side of each join is bound as a subquery of its
// left side, whose names only a LATERAL item can see.
class FromBinder {
 public:
  explicit FromBinder(BindContext& context)
      : context_(context), outer_queries_(context.outer_queries.size()) {}

  BoundFrom Bind(const ast::FromItem& item, bool is_right_side = false) {
    if (item.system_time && !is_right_side) throw MisplacedSystemTime(item);
    BoundFrom bound = std::visit([&](const auto& node) { return Bind(node, item); }, item.node);
    context_.expansion.Spend(bound.scope.width());
    if (item.alias) bound.scope.Rename(*item.alias);
    return bound;
  }

  // Only the kind and the conditions of `join` count.
  BoundFrom JoinTo(BoundFrom left, const ast::FromItem& item, const ast::Join& join,
                   size_t position) {
    auto [right, arguments] = BindBeside(left.scope, item);
    const auto lateral = std::ranges::find_if(arguments, ReadsColumns);
    const bool pads_left = join.kind == Kind::kRight || join.kind == Kind::kFull;
    if (lateral != arguments.end() && pads_left) {
      throw CannotBeLateral(left.scope.Describe(ColumnsRead(*lateral).front()), item.position);
    }
    if (lateral == arguments.end()) SubstituteOuterColumns(right.plan, arguments);

    std::optional<TimeJoinBinder> by_time;
    if (TimeJoinBinder::Applies(join, item)) {
      if (lateral != arguments.end())
        throw NotSupported("a LATERAL reference in a temporal or ASOF join", item.position);
      by_time.emplace(join, item, left.scope, right.scope, context_);
    }

    if (pads_left) MarkPadded(left);
    if (join.kind == Kind::kLeft || join.kind == Kind::kFull) MarkPadded(right);
    Expr condition =
        BindJoinCondition(join, position, left.scope, std::move(right.scope), context_);
    JoinKind kind = join.kind == Kind::kInner ? JoinKind::kInner : JoinKind::kLeft;
    if (join.kind == Kind::kFull) kind = JoinKind::kFull;
    Plan& plan = left.plan;
    if (by_time) {
      plan =
          std::move(*by_time).Finish(std::move(plan), std::move(right.plan), std::move(condition));
    } else if (lateral != arguments.end()) {
      plan = PlanLateralJoin(kind, std::move(plan), {std::move(right.plan), std::move(arguments)},
                             std::move(condition), context_);
      CheckPlanLimits(plan);
    } else if (join.kind == Kind::kRight) {
      plan = PlanRightJoin(std::move(plan), std::move(right.plan), std::move(condition), context_);
    } else {
      plan = PlanJoin(kind, std::move(plan), std::move(right.plan), std::move(condition), context_);
    }
    return left;
  }

 private:
  using Kind = ast::Join::Kind;

  static SqlError CannotBeLateral(const std::string& column, size_t position) {
    return SqlError(SqlState::kInvalidColumnReference,
                    fmt::format("invalid reference to FROM-clause entry for table \"{}\"",
                                column.substr(0, column.rfind('.'))))
        .WithDetail("The combining JOIN type must be INNER or LEFT for a LATERAL reference.")
        .At(position);
  }

  // Also gives the values of the plan's OuterColumns.
  std::pair<BoundFrom, std::vector<Expr>> BindBeside(const Scope& left, const ast::FromItem& item) {
    const ExprSite site{context_, left, "FROM clause of their own query level"};
    const InnerQuery inner(site, /*is_visible=*/false);
    BoundFrom right = Bind(item, /*is_right_side=*/true);
    std::vector<Expr> arguments = inner.Arguments(right.plan);
    return {std::move(right), std::move(arguments)};
  }

  void ShowLeftSides(bool is_visible) {
    for (OuterQuery& left : std::span(context_.outer_queries).subspan(outer_queries_)) {
      left.is_visible = is_visible;
    }
  }

  BoundFrom Bind(const ast::NamedTable& table, const ast::FromItem& /*item*/) {
    const CommonTable* common = FindCommonTable(table.name, context_);
    if (common == nullptr) {
      BoundFrom read = ReadRelation(table.name, context_);
      if (!table.options.empty()) AttachHint(table, read.plan, context_.catalog);
      return read;
    }
    if (!table.options.empty()) throw TakesNoHint(table.name);
    return FromQuery(common->name,
                     {MakeGet(common->id, common->types), common->column_names, common->origins});
  }

  BoundFrom Bind(const ast::DerivedTable& table, const ast::FromItem& /*item*/) {
    ShowLeftSides(table.lateral);
    BoundQuery query = BindQuery(*table.query, context_);
    ShowLeftSides(false);
    return FromQuery("", std::move(query));
  }

  BoundFrom Bind(const ast::TableFunction& function, const ast::FromItem& item) {
    if (ShowsAllSettings(function)) {
      BoundFrom settings = ReadRelation({.schema = "pg_catalog", .name = "pg_settings"}, context_);
      settings.scope.Rename({.name = {std::string(kShowAllSettings)}});
      return settings;
    }
    ShowLeftSides(true);
    BoundFunction bound = BindTableFunction(function, item, context_);
    ShowLeftSides(false);
    return {std::move(bound.plan), std::move(bound.scope)};
  }

  BoundFrom Bind(const ast::Join& join, const ast::FromItem& item) {
    return JoinTo(Bind(*join.left), *join.right, join, item.position);
  }

  BoundFrom Bind(const ast::TimeWindowsPtr& windows, const ast::FromItem& /*item*/) {
    return BindTimeWindows(*windows, Bind(windows->input), context_);
  }

  // Rows in order.
  BoundFrom Bind(const ast::MatchRecognizePtr& match, const ast::FromItem& item) {
    return BindMatchRecognize(*match, Bind(match->input), item.position, context_);
  }

  BindContext& context_;
  size_t outer_queries_;  // Those around the whole clause.
};

}  // namespace

BoundFrom BindFrom(std::span<const ast::FromItem> items, BindContext& context) {
  if (items.empty()) return {MakeSingleRow(), Scope()};
  FromBinder binder(context);
  const ast::Join cross_join;
  BoundFrom from = binder.Bind(items.front());
  for (const ast::FromItem& item : items.subspan(1)) {
    from = binder.JoinTo(std::move(from), item, cross_join, item.position);
  }
  return from;
}

void BindWhere(const std::optional<ast::Expr>& where, BoundFrom& from, BindContext& context) {
  if (!where) return;
  Expr predicate = BindCondition(*where, "WHERE", {context, from.scope, "WHERE"});
  from.plan = PlanFilter(std::move(from.plan), std::move(predicate), context);
}

bool ReadsLastRound(const ast::FromItem& item, const BindContext& context) {
  if (const auto* join = std::get_if<ast::Join>(&item.node)) {
    return ReadsLastRound(*join->left, context) || ReadsLastRound(*join->right, context);
  }
  const auto* table = std::get_if<ast::NamedTable>(&item.node);
  const CommonTable* common = table != nullptr ? FindCommonTable(table->name, context) : nullptr;
  return common != nullptr && common->is_last_round;
}

}  // namespace freshet
