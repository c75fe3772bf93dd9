#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "sql/binder/bind_dml.h"
#include "sql/binder/bind_index.h"
#include "sql/binder/bind_query.h"
#include "sql/binder/bind_sequence.h"
#include "sql/binder/bind_watermark.h"
#include "sql/binder/plan_subqueries.h"
#include "sql/binder/write_target.h"
#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/parser/errors.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

SqlError TooManyValues(size_t position) {
  return SqlError(SqlState::kSyntaxError, "INSERT has more expressions than target columns")
      .At(position);
}

// A bare VALUES list is not typed as a whole: each value is cast straight to its column.
const ast::Values* AsBareValues(const ast::Query& query) {
  const bool is_bare =
      query.with.empty() && query.order_by.empty() && !query.limit && !query.offset;
  return is_bare ? std::get_if<ast::Values>(&query.body) : nullptr;
}

bool IsDefault(const ast::Expr& value) { return std::holds_alternative<ast::Default>(value.node); }

// Plans the rows of a BoundInsert.
class InsertedRows {
 public:
  InsertedRows(const ast::Insert& insert, const Relation& table, BindContext& context)
      : InsertedRows(insert, table, ResolveInsertTargets(insert.columns, table), context) {}
  InsertedRows(const ast::Insert& insert, const Relation& table, std::vector<uint32_t> targets,
               BindContext& context)
      : insert_(insert), table_(table), context_(context), targets_(std::move(targets)) {}

  Plan Bind() &&;
  Plan AddDefaults(Plan given) const;

 private:
  // These give a column for each of the first targets, in its type, and drop the other targets.
  Plan BindGiven();
  Plan BindValues(const ast::Values& values);
  Plan BindQuery(const ast::Query& query);

  Expr Assign(Located value, size_t target) const;
  Expr TakesSequence(uint32_t column, const Plan& given) const;

  const ast::Insert& insert_;
  const Relation& table_;
  BindContext& context_;
  std::vector<uint32_t> targets_;

  // Where VALUES says DEFAULT for a column with a sequence, the plan's column that tells which
  // rows.
  std::map<uint32_t, uint32_t> default_flags_;
};

Plan InsertedRows::Bind() && {
  Plan given = BindGiven();
  if (targets_.size() < insert_.columns.size()) {
    throw SqlError(SqlState::kSyntaxError, "INSERT has more target columns than expressions")
        .At(insert_.columns[targets_.size()].position);
  }
  return AddDefaults(std::move(given));
}

Plan InsertedRows::AddDefaults(Plan given) const {
  std::vector<Expr> row;
  std::vector<Expr> flags;
  for (uint32_t index = 0; index < table_.columns.size(); ++index) {
    const ColumnDefinition& column = table_.columns[index];
    if (column.hidden) continue;
    const auto target =
        static_cast<uint32_t>(std::ranges::find(targets_, index) - targets_.begin());
    if (std::optional<Expr> call = SerialDefaultInOrder(column, table_);
        call && target == targets_.size()) {
      row.push_back(std::move(*call));
      flags.push_back(MakeConstant(Value::Of(TypeId::kBool, false)));
      continue;
    }
    row.push_back(target < targets_.size() ? ColumnOf(given, target) : DefaultOf(column, context_));
    if (column.sequence) flags.push_back(TakesSequence(index, given));
  }
  row.insert(row.end(), flags.begin(), flags.end());
  if (row == ColumnsOf(given)) return given;
  return MakeProject(std::move(given), std::move(row));
}

Plan InsertedRows::BindGiven() {
  if (!insert_.source) {
    targets_.clear();
    return MakeSingleRow();
  }
  const ast::Values* values = AsBareValues(*insert_.source);
  return values != nullptr ? BindValues(*values) : BindQuery(*insert_.source);
}

Plan InsertedRows::BindValues(const ast::Values& values) {
  CheckRowLengths(values);
  const std::vector<ast::Expr>& first = values.rows.front();
  if (first.size() > targets_.size()) throw TooManyValues(ast::StartOf(first[targets_.size()]));
  targets_.resize(first.size());
  std::vector<Type> types;
  types.reserve(targets_.size());
  for (const uint32_t column : targets_) types.push_back(table_.columns[column].type);
  std::vector<size_t> flagged;
  for (size_t i = 0; i < targets_.size(); ++i) {
    const auto has_default = [i](const std::vector<ast::Expr>& row) { return IsDefault(row[i]); };
    if (!table_.columns[targets_[i]].sequence || std::ranges::none_of(values.rows, has_default))
      continue;
    flagged.push_back(i);
    default_flags_[targets_[i]] = static_cast<uint32_t>(types.size());
    types.emplace_back(TypeId::kBool);
  }

  const Scope no_columns;
  const ExprSite site{context_, no_columns, "VALUES"};
  std::vector<std::vector<Expr>> rows;
  rows.reserve(values.rows.size());
  for (const std::vector<ast::Expr>& written : values.rows) {
    std::vector<Expr>& row = rows.emplace_back();
    row.reserve(types.size());
    for (size_t i = 0; i < written.size(); ++i) {
      row.push_back(IsDefault(written[i]) ? DefaultOf(table_.columns[targets_[i]], context_)
                                          : Assign(BindExpr(written[i], site), i));
    }
    for (const size_t i : flagged) row.push_back(MakeBool(IsDefault(written[i])));
  }
  return PlanValues(std::move(types), std::move(rows), context_);
}

Plan InsertedRows::BindQuery(const ast::Query& query) {
  Projection projection = BindOpenQuery(query, context_);
  std::vector<Located>& outputs = projection.outputs;
  if (outputs.size() > targets_.size()) throw TooManyValues(outputs[targets_.size()].position);
  targets_.resize(outputs.size());
  std::vector<Expr> exprs;
  exprs.reserve(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) exprs.push_back(Assign(std::move(outputs[i]), i));
  return MakeProject(std::move(projection.input), std::move(exprs));
}

Expr InsertedRows::Assign(Located value, size_t target) const {
  const ColumnDefinition& column = table_.columns[targets_[target]];
  if (column.generated || insert_.overriding == ast::Overriding::kNothing)
    RefuseIfGenerated(column, "cannot insert a non-DEFAULT value into column \"{}\"");
  return CoerceToColumn(std::move(value), column, "expression", context_);
}

Expr InsertedRows::TakesSequence(uint32_t column, const Plan& given) const {
  const std::optional<Sequence>& sequence = table_.columns[column].sequence;
  const bool is_identity = sequence && sequence->kind != SequenceKind::kSerial;
  if (is_identity && insert_.overriding == ast::Overriding::kUserValue) return MakeBool(true);
  if (const auto flag = default_flags_.find(column); flag != default_flags_.end())
    return ColumnOf(given, flag->second);
  return MakeBool(std::ranges::count(targets_, column) == 0);
}

bool Includes(std::span<const Expr> all, std::span<const Expr> some) {
  return std::ranges::all_of(some,
                             [all](const Expr& one) { return std::ranges::count(all, one) > 0; });
}

// The table's primary key, or one of its unique indexes.
struct UniqueKey {
  RelationId id;
  std::optional<std::string> constraint_name;
  std::vector<Expr> parts;
  std::vector<Expr> conditions;
};

std::vector<UniqueKey> UniqueKeysOf(const Relation& table, const Catalog& catalog) {
  std::vector<UniqueKey> keys;
  if (HasPrimaryKey(table)) {
    UniqueKey& key = keys.emplace_back(UniqueKey{table.id, table.key_name});
    for (const uint32_t column : table.layout.key)
      key.parts.push_back(MakeColumn(column, table.columns[column].type));
  }
  for (const RelationPtr& index : catalog.IndexesOf(table.id)) {
    const IndexDefinition& definition = index->index;
    if (!definition.unique) continue;
    UniqueKey& key = keys.emplace_back(UniqueKey{index->id});
    if (definition.is_constraint) key.constraint_name = index->name;
    key.parts.assign(definition.columns.begin(), definition.columns.begin() + definition.declared);
    if (definition.predicate) key.conditions = SplitConjuncts(*definition.predicate);
  }
  return keys;
}

void KeepInferredKeys(const ast::OnConflict& conflict, const Scope& scope, BindContext& context,
                      std::vector<UniqueKey>& keys) {
  std::vector<Expr> parts;
  for (const ast::IndexKey& key : conflict.keys) {
    if (key.descending || key.nulls_first) {
      throw SqlError(SqlState::kInvalidColumnReference,
                     "an order is not allowed in ON CONFLICT clause")
          .At(ast::StartOf(key.expr));
    }
    parts.push_back(BindIndexExpression(key.expr, scope, context));
  }
  std::vector<Expr> conditions;
  if (conflict.key_predicate)
    conditions = SplitConjuncts(BindIndexPredicate(*conflict.key_predicate, scope, context));
  std::erase_if(keys, [&](const UniqueKey& key) {
    return !Includes(parts, key.parts) || !Includes(key.parts, parts) ||
           !Includes(conditions, key.conditions);
  });
  if (!keys.empty()) return;
  throw SqlError(
      SqlState::kInvalidColumnReference,
      "there is no unique or exclusion constraint matching the ON CONFLICT specification");
}

std::vector<RelationId> ChooseArbiters(const ast::OnConflict& conflict, const Relation& table,
                                       const Scope& scope, BindContext& context) {
  std::vector<UniqueKey> keys = UniqueKeysOf(table, context.catalog);
  if (const std::optional<ast::Name>& name = conflict.constraint) {
    context.columns_read_from.insert(table.id);
    std::erase_if(keys, [&](const UniqueKey& key) { return key.constraint_name != name->text; });
    if (keys.empty()) {
      throw SqlError(
          SqlState::kUndefinedObject,
          fmt::format(R"(constraint "{}" for table "{}" does not exist)", name->text, table.name));
    }
  } else if (!conflict.keys.empty()) {
    KeepInferredKeys(conflict, scope, context, keys);
  } else if (!conflict.assignments.empty()) {
    throw SqlError(SqlState::kSyntaxError,
                   "ON CONFLICT DO UPDATE requires inference specification or constraint name")
        .WithHint("Name the key, as in ON CONFLICT (id).")
        .At(conflict.position);
  }
  std::vector<RelationId> arbiters;
  arbiters.reserve(keys.size());
  for (const UniqueKey& key : keys) arbiters.push_back(key.id);
  return arbiters;
}

BoundConflict BindConflict(const ast::OnConflict& conflict, const ast::Insert& insert,
                           const Relation& table, BindContext& context) {
  Scope scope = ScopeOfTarget(table, insert.target);
  BoundConflict bound{ChooseArbiters(conflict, table, scope, context)};
  if (conflict.assignments.empty()) return bound;
  RefuseIfAppendOnly(table, "update");

  scope.Append(ScopeOfTarget(table, {.alias = ast::Name{"excluded"}}));
  std::vector<Type> types = table.layout.types;
  types.insert(types.end(), table.layout.types.begin(), table.layout.types.end());
  types.emplace_back(TypeId::kInt64);
  bound.update = BindUnder(insert.with, context, [&] {
    Plan pairs = ScanWrittenRows(types);
    auto [values, drawn] = BindAssignments(conflict.assignments, table, {context, scope, "UPDATE"});
    bound.drawn = std::move(drawn);
    values.push_back(ColumnOf(pairs, Width(pairs) - 1));
    if (conflict.where) {
      Expr condition = BindCondition(*conflict.where, "WHERE", {context, scope, "WHERE"});
      pairs = PlanFilter(std::move(pairs), std::move(condition), context);
    }
    return PlanProject(std::move(pairs), std::move(values), context);
  });
  return bound;
}

}  // namespace

std::vector<uint32_t> ResolveInsertTargets(std::span<const ast::Name> names,
                                           const Relation& table) {
  std::vector<uint32_t> targets;
  for (const ast::Name& name : names) {
    const uint32_t column = ResolveColumn(name, table);
    if (std::ranges::count(targets, column) > 0) {
      throw SqlError(SqlState::kDuplicateColumn,
                     fmt::format("column \"{}\" specified more than once", name.text))
          .At(name.position);
    }
    targets.push_back(column);
  }
  if (!names.empty()) return targets;
  for (uint32_t column = 0; column < table.columns.size(); ++column) {
    if (!table.columns[column].hidden) targets.push_back(column);
  }
  return targets;
}

Plan PlanInsertedRows(Plan given, std::vector<uint32_t> targets, const Relation& table,
                      BindContext& context) {
  const ast::Insert no_clauses;
  return InsertedRows(no_clauses, table, std::move(targets), context).AddDefaults(std::move(given));
}

BoundInsert BindInsert(const ast::Insert& insert, BindContext& context) {
  BoundInsert bound{ResolveTable(insert.target.table, context.catalog)};
  const Relation& table = *bound.table;
  bound.plan =
      BindUnder(insert.with, context, [&] { return InsertedRows(insert, table, context).Bind(); });
  if (insert.on_conflict)
    bound.on_conflict = BindConflict(*insert.on_conflict, insert, table, context);
  if (!insert.returning.empty()) {
    bound.returning =
        BindReturning(insert.returning, insert.with, ScopeOfTarget(table, insert.target),
                      table.layout.types, context);
  }
  return bound;
}

}  // namespace freshet
