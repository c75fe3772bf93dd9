#include "sql/binder/bind_column.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

#include "sql/binder/bind_row.h"
#include "sql/binder/columns.h"
#include "sql/binder/correlation.h"
#include "sql/binder/database_names.h"
#include "sql/binder/lifted.h"
#include "sql/binder/query_rules.h"
#include "sql/expr/build.h"
#include "sql/types/oid.h"

namespace freshet {
namespace {

// A place whose names are in reach. `level` counts the queries around it.
struct Place {
  const ExprSite* site;
  size_t level;
};

// The innermost comes first.
std::vector<Place> PlacesInReach(const ExprSite& site) {
  const std::vector<OuterQuery>& outer = site.context.outer_queries;
  std::vector<Place> places = {{&site, outer.size()}};
  for (size_t level = outer.size(); level-- > 0;) {
    if (outer[level].is_visible) places.push_back({outer[level].site, level});
  }
  return places;
}

// Hands a value of the query at `level` inward, through each subquery on the way.
Expr Capture(Expr value, size_t level, BindContext& context) {
  for (; level < context.outer_queries.size(); ++level) {
    std::vector<Expr>& captured = context.outer_queries[level].captured;
    const auto index = static_cast<uint32_t>(std::ranges::find(captured, value) - captured.begin());
    const Type type = value.type;
    if (index == captured.size()) captured.push_back(value);
    value = {OuterColumn{static_cast<uint32_t>(level), index}, type};
  }
  return value;
}

Expr Use(const ScopeColumn& column, size_t position, Place place) {
  BindContext& context = place.site->context;
  context.columns_read_from.insert(column.origin.relation);
  const auto* plain = std::get_if<ColumnRef>(&column.value.node);
  if (place.site->calls != nullptr && plain != nullptr) {
    place.site->calls->column_uses.push_back({plain->index, position});
  }
  return Capture(plain != nullptr ? column.value : context.expansion.Copy(column.value),
                 place.level, context);
}

std::vector<ScopeColumn> UseAll(std::span<const ScopeColumn> columns, size_t position,
                                Place place) {
  place.site->context.expansion.Spend(columns.size());
  std::vector<ScopeColumn> used;
  used.reserve(columns.size());
  for (const ScopeColumn& column : columns)
    used.push_back({column.name, Use(column, position, place), column.origin});
  return used;
}

struct FoundRange {
  const Scope::Range* range;
  Place place;
};

std::optional<FoundRange> FindRange(std::span<const std::string> qualifier, size_t position,
                                    const ExprSite& site) {
  CheckDatabase(qualifier, "*", position, site.context.catalog);
  for (const Place place : PlacesInReach(site)) {
    const Scope::Range* range = place.site->scope.FindRange(qualifier, position);
    if (range != nullptr) return FoundRange{range, place};
  }
  return std::nullopt;
}

// NULL where an outer join has found no row of the range.
Expr UnlessPadding(Expr value, FoundRange found, size_t position) {
  const std::optional<ScopeColumn>& key = found.range->key_column;
  if (!found.range->may_be_padding || !key) return value;
  return MakeWhen(MakeNot(MakeIsNull(Use(*key, position, found.place))), std::move(value));
}

Expr WholeRowOf(FoundRange found, size_t position) {
  if (found.range->is_scalar) return Use(found.range->columns[0], position, found.place);
  std::vector<RecordField> fields;
  std::vector<Expr> values;
  for (ScopeColumn& column : UseAll(found.range->columns, position, found.place)) {
    fields.push_back({std::move(column.name), column.value.type});
    values.push_back(std::move(column.value));
  }
  return UnlessPadding(MakeRecord(RecordType(std::move(fields)), std::move(values)), found,
                       position);
}

// The system column tableoid, by which queries join a catalog to pg_description.
std::optional<Expr> BindTableOid(std::span<const std::string> qualifier, size_t position,
                                 const ExprSite& site) {
  const std::optional<FoundRange> found = FindRange(qualifier, position, site);
  if (!found || found->range->columns.empty()) return std::nullopt;
  const Scope::Range& range = *found->range;
  if (std::ranges::count(range.columns, "tableoid", &ScopeColumn::name) > 0) return std::nullopt;
  const RelationPtr table = site.context.catalog.Find(range.columns.front().origin.relation);
  if (table == nullptr || table->kind == RelationKind::kView) return std::nullopt;
  // A subquery's columns have origins too.
  if (range.schema.empty() && range.hidden_name != table->name) return std::nullopt;
  const Value oid = Value::Of(TypeId::kOid, Oid(static_cast<uint32_t>(table->id)));
  return UnlessPadding(MakeConstant(oid), *found, position);
}

// Without a qualifier, it is that of the one table of the innermost query that has any.
std::optional<Expr> BindBareTableOid(size_t position, const ExprSite& site) {
  for (const Place place : PlacesInReach(site)) {
    if (place.site->scope.HasColumn("tableoid")) break;
    std::optional<Expr> found;
    for (const Scope::Member& member : place.site->scope.members()) {
      std::optional<Expr> oid = BindTableOid({&member.name, 1}, position, site);
      if (oid && found) {
        throw SqlError(SqlState::kAmbiguousColumn, "column reference \"tableoid\" is ambiguous")
            .At(position);
      }
      if (oid) found = std::move(oid);
    }
    if (found) return found;
  }
  return std::nullopt;
}

// The scope whose names make the best hint: the innermost that has any.
const Scope& ScopeForErrors(const ExprSite& site) {
  for (const Place place : PlacesInReach(site)) {
    if (!place.site->scope.empty()) return place.site->scope;
  }
  return site.scope;
}

SqlError NoSuchRange(std::span<const std::string> qualifier, size_t position,
                     const ExprSite& site) {
  const std::string& name = qualifier.back();
  for (const OuterQuery& outer : site.context.outer_queries) {
    if (outer.site->scope.FindRange(qualifier, position) == nullptr) continue;
    return SqlError(SqlState::kUndefinedTable,
                    fmt::format("invalid reference to FROM-clause entry for table \"{}\"", name))
        .WithHint(fmt::format("There is an entry for table \"{}\", but it cannot be referenced "
                              "from this part of the query.",
                              name))
        .At(position);
  }
  return ScopeForErrors(site).NoSuchRange(name, position);
}

// Sets aside the last elements of a vector for as long as it lives.
template <typename T>
class Hidden {
 public:
  Hidden(std::vector<T>& all, size_t kept) : all_(all) {
    const auto first = all.begin() + static_cast<ptrdiff_t>(kept);
    hidden_.assign(std::make_move_iterator(first), std::make_move_iterator(all.end()));
    all.erase(first, all.end());
  }
  Hidden(const Hidden&) = delete;
  Hidden& operator=(const Hidden&) = delete;
  ~Hidden() { std::ranges::move(hidden_, std::back_inserter(all_)); }

 private:
  std::vector<T>& all_;
  std::vector<T> hidden_;
};

Expr BindAt(const ast::Expr& expr, size_t level, BindContext& context) {
  const ExprSite& site = *context.outer_queries[level].site;
  const Hidden tables(context.common_tables, context.outer_queries[level].common_tables);
  const Hidden queries(context.outer_queries, level);
  return BindExpr(expr, site).expr;
}

bool RangeHasColumn(const Scope::Range* range, std::string_view name) {
  return range != nullptr && std::ranges::count(range->columns, name, &ScopeColumn::name) > 0;
}

// How many of the first parts of a dotted name spell a column; 0 if none do. A relation's name
// comes before a column's.
size_t PartsOfColumn(std::span<const std::string> path, size_t position, const ExprSite& site) {
  for (const Place place : PlacesInReach(site)) {
    const Scope& scope = place.site->scope;
    for (size_t parts = std::min<size_t>(path.size(), 3); parts > 1; --parts) {
      if (RangeHasColumn(scope.FindRange(path.first(parts - 1), position), path[parts - 1]))
        return parts;
    }
    if (scope.HasColumn(path[0])) return 1;
  }
  return 0;
}

ast::Expr Around(ast::Expr row, ast::Expr::Node selection) {
  ast::Expr expr{.node = std::move(selection), .position = row.position, .height = row.height + 1};
  expr.args.push_back(std::move(row));
  return expr;
}

// a.b.c as (a.b).c, where the first `parts` spell the column.
ast::Expr AsFieldsOfColumn(std::span<const std::string> path, size_t parts, size_t position) {
  const std::span<const std::string> qualifier = path.first(parts - 1);
  ast::Expr expr = {.node = ast::ColumnName{{qualifier.begin(), qualifier.end()}, path[parts - 1]},
                    .position = position};
  for (const std::string& field : path.subspan(parts))
    expr = Around(std::move(expr), ast::Field{field});
  return expr;
}

// Nothing if the name is that of a column, or of nothing.
std::optional<Expr> BindPathIntoRow(const ast::ColumnName& name, size_t position,
                                    const ExprSite& site) {
  std::vector<std::string> path = name.qualifier;
  path.push_back(name.name);
  size_t parts = PartsOfColumn(path, position, site);
  if (parts == 0) parts = 2;  // The error is about the first two.
  if (parts == path.size()) return std::nullopt;
  return BindExpr(AsFieldsOfColumn(path, parts, position), site).expr;
}

// The fields of row.*; nothing if the qualifier is not a row's.
std::optional<std::vector<ScopeColumn>> ExpandRowStar(const ast::Star& star, size_t position,
                                                      const ExprSite& site) {
  const size_t parts = PartsOfColumn(star.qualifier, position, site);
  const bool names_range = star.qualifier.size() == 1 && FindRange(star.qualifier, position, site);
  if (parts == 0 || names_range) return std::nullopt;
  ast::Expr row = AsFieldsOfColumn(star.qualifier, parts, position);
  return BindAllFields(Around(std::move(row), ast::AllFields{}), site);
}

}  // namespace

Expr BindColumnName(const ast::ColumnName& name, size_t position, const ExprSite& site) {
  if (!name.qualifier.empty() && RulesOf(site.context).has_paths_into_rows) {
    if (std::optional<Expr> field = BindPathIntoRow(name, position, site)) return std::move(*field);
  }
  CheckDatabase(name.qualifier, name.name, position, site.context.catalog);
  if (name.name == "tableoid") {
    std::optional<Expr> oid = name.qualifier.empty() ? BindBareTableOid(position, site)
                                                     : BindTableOid(name.qualifier, position, site);
    if (oid) return std::move(*oid);
  }
  for (const Place place : PlacesInReach(site)) {
    const ScopeColumn* column = place.site->scope.Find(name, position);
    if (column != nullptr) return Use(*column, position, place);
  }
  std::vector<std::string> relation = name.qualifier;
  relation.push_back(name.name);
  if (relation.size() <= 2) {
    const std::optional<FoundRange> found = FindRange(relation, position, site);
    if (found) return WholeRowOf(*found, position);
  }
  if (!name.qualifier.empty()) throw NoSuchRange(name.qualifier, position, site);
  throw ScopeForErrors(site).NoSuchColumn(name, position);
}

ColumnOrigin OriginOf(const ast::Expr& expr, const Scope& scope) {
  const auto* name = std::get_if<ast::ColumnName>(&expr.node);
  if (name == nullptr || name->name == "tableoid") return {};
  const bool is_field =
      !name->qualifier.empty() &&
      !RangeHasColumn(scope.FindRange(name->qualifier, expr.position), name->name);
  if (is_field) return {};
  const ScopeColumn* column = scope.Find(*name, expr.position);
  return column == nullptr ? ColumnOrigin() : column->origin;
}

std::vector<ScopeColumn> ExpandStar(const ast::Star& star, size_t position, const ExprSite& site) {
  if (star.qualifier.empty()) {
    if (site.scope.empty()) {
      throw SqlError(SqlState::kSyntaxError, "SELECT * with no tables specified is not valid")
          .At(position);
    }
    return UseAll(site.scope.columns(), position, PlacesInReach(site).front());
  }
  if (RulesOf(site.context).has_paths_into_rows) {
    if (auto fields = ExpandRowStar(star, position, site)) return std::move(*fields);
  }
  const std::optional<FoundRange> found = FindRange(star.qualifier, position, site);
  if (!found) throw NoSuchRange(star.qualifier, position, site);
  return UseAll(found->range->columns, position, found->place);
}

Expr BindWholeRow(const ast::Star& star, size_t position, const ExprSite& site) {
  const std::optional<FoundRange> found = FindRange(star.qualifier, position, site);
  if (!found) throw NoSuchRange(star.qualifier, position, site);
  return WholeRowOf(*found, position);
}

bool ReadsOwnColumns(const Expr& expr) {
  const bool is_column =
      std::holds_alternative<ColumnRef>(expr.node) && !LiftedNumber(expr, LiftedKind::kSubquery);
  return is_column || std::ranges::any_of(expr.args, ReadsOwnColumns);
}

bool ReadsOnlyOuterColumns(std::span<const Expr> exprs) {
  return std::ranges::any_of(exprs, HasOuterColumns) &&
         std::ranges::none_of(exprs, ReadsOwnColumns);
}

Expr BindInOuterQuery(const ast::Expr& expr, BindContext& context) {
  size_t level = context.outer_queries.size() - 1;
  while (!context.outer_queries.at(level).is_visible) --level;
  return Capture(BindAt(expr, level, context), level, context);
}

InnerQuery::InnerQuery(const ExprSite& site, bool is_visible) : context_(site.context) {
  context_.outer_queries.push_back(
      {.site = &site, .common_tables = context_.common_tables.size(), .is_visible = is_visible});
}

InnerQuery::~InnerQuery() { context_.outer_queries.pop_back(); }

// A value may have been captured for an expression that the plan has no use for.
std::vector<Expr> InnerQuery::Arguments(Plan& plan) const {
  const std::vector<Expr>& captured = context_.outer_queries.back().captured;
  if (captured.empty()) return {};
  std::vector<Expr> renumbered = captured;
  std::vector<Expr> arguments;
  for (Expr& column : OuterColumnsRead(plan)) {
    const uint32_t old_index = std::exchange(std::get<OuterColumn>(column.node).index,
                                             static_cast<uint32_t>(arguments.size()));
    arguments.push_back(captured[old_index]);
    renumbered[old_index] = std::move(column);
  }
  SubstituteOuterColumns(plan, renumbered);
  return arguments;
}

}  // namespace freshet
