#include "sql/binder/bind_locking.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "sql/binder/bind_feed.h"
#include "sql/expr/build.h"
#include "sql/parser/errors.h"

namespace freshet {
namespace {

SqlError Refusal(LockMode mode, std::string_view why) {
  return {SqlState::kFeatureNotSupported, fmt::format("{} {}", LockingClauseName(mode), why)};
}

// Each row must stand for one row of each table.
void CheckRowsAreTraceable(const ast::Query& query, const SelectCalls& calls) {
  const auto& select = std::get<ast::Select>(query.body);
  const auto refuse_if = [&](bool condition, std::string_view what) {
    if (condition)
      throw Refusal(query.locking[0].mode, fmt::format("is not allowed with {}", what));
  };
  refuse_if(select.distinct || !select.distinct_on.empty(), "DISTINCT clause");
  refuse_if(!select.group_by.empty(), "GROUP BY clause");
  refuse_if(select.having.has_value(), "HAVING clause");
  refuse_if(!calls.aggregates.empty(), "aggregate functions");
  refuse_if(!calls.windows.empty(), "window functions");
  refuse_if(query.with_ties, "WITH TIES");
}

// What the clauses together ask of the FROM item of this name, if they ask anything.
std::optional<RowLocking> LockingOf(std::string_view name, const ast::Query& query) {
  std::optional<RowLocking> locking;
  for (const ast::LockingClause& clause : query.locking) {
    if (!clause.tables.empty() && std::ranges::count(clause.tables, name, &ast::Name::text) == 0)
      continue;
    if (!locking) locking = RowLocking{.mode = clause.mode};
    locking->mode = std::max(locking->mode, clause.mode);
    locking->wait = std::max(locking->wait, clause.wait);
  }
  return locking;
}

void CheckNames(const ast::Query& query, const Scope& scope) {
  for (const ast::LockingClause& clause : query.locking) {
    for (const ast::Name& name : clause.tables) {
      if (std::ranges::count(scope.members(), name.text, &Scope::Member::name) > 0) continue;
      if (scope.FindRange({&name.text, 1}, name.position) != nullptr)
        throw Refusal(clause.mode, "can only be applied to a table").At(name.position);
      throw SqlError(SqlState::kUndefinedTable,
                     fmt::format("relation \"{}\" in {} clause not found in FROM clause", name.text,
                                 LockingClauseName(clause.mode)))
          .At(name.position);
    }
  }
}

// PostgreSQL passes a clause on to a subquery in FROM. It leaves functions and WITH queries alone.
void RefuseSubqueries(const ast::FromItem& item, const ast::Query& query) {
  if (const auto* join = std::get_if<ast::Join>(&item.node)) {
    RefuseSubqueries(*join->left, query);
    RefuseSubqueries(*join->right, query);
  }
  const auto* derived = std::get_if<ast::DerivedTable>(&item.node);
  if (derived == nullptr || std::holds_alternative<ast::Values>(derived->query->body)) return;
  if (const auto locking = LockingOf(item.alias ? item.alias->name.text : "", query)) {
    throw NotSupported(fmt::format("{} of a subquery in FROM", LockingClauseName(locking->mode)),
                       item.position)
        .WithHint("Write the clause inside the subquery, or name the tables to lock after OF.");
  }
}

void CheckLockable(const Relation& relation, const Scope::Member& member, LockMode mode) {
  if (member.may_be_padding)
    throw Refusal(mode, "cannot be applied to the nullable side of an outer join");
  RefuseIfFed(relation, "lock rows in");
  if (relation.kind == RelationKind::kTable) return;
  throw SqlError(
      relation.kind == RelationKind::kView ? SqlState::kFeatureNotSupported
                                           : SqlState::kWrongObjectType,
      fmt::format("cannot lock rows in {} \"{}\"", KindName(relation.kind), relation.name))
      .WithHint("Name the tables to lock after OF.");
}

}  // namespace

std::string_view LockingClauseName(LockMode mode) {
  if (mode == LockMode::kForKeyShare) return "FOR KEY SHARE";
  if (mode == LockMode::kForShare) return "FOR SHARE";
  return mode == LockMode::kForNoKeyUpdate ? "FOR NO KEY UPDATE" : "FOR UPDATE";
}

void CheckBodyIsLockable(const ast::Query& query) {
  if (query.locking.empty()) return;
  const LockMode mode = query.locking[0].mode;
  if (std::holds_alternative<ast::Values>(query.body))
    throw Refusal(mode, "cannot be applied to VALUES");
  if (std::holds_alternative<ast::SetOperation>(query.body))
    throw Refusal(mode, "is not allowed with UNION/INTERSECT/EXCEPT");
}

std::vector<RowLocking> BindLocking(const ast::Query& query, const Scope& scope,
                                    const SelectCalls& calls, Projection& projection,
                                    BindContext& context) {
  std::vector<RowLocking> lockings;
  if (query.locking.empty()) return lockings;
  CheckRowsAreTraceable(query, calls);
  CheckNames(query, scope);
  for (const ast::FromItem& item : std::get<ast::Select>(query.body).from)
    RefuseSubqueries(item, query);

  for (const Scope::Member& member : scope.members()) {
    std::optional<RowLocking> locking = LockingOf(member.name, query);
    if (!locking) continue;
    const RelationPtr table = context.catalog.Find(member.relation);
    CheckLockable(*table, member, locking->mode);
    locking->table = table->id;
    for (const uint32_t column : table->layout.key) {
      locking->key.push_back(static_cast<uint32_t>(projection.outputs.size()));
      projection.outputs.push_back(
          {MakeColumn(member.begin + column, table->layout.types[column]), query.position});
    }
    lockings.push_back(std::move(*locking));
  }
  return lockings;
}

void RefuseRowLocks(const Plan& plan, RelationKind kind) {
  const auto* limit = std::get_if<Limit>(&plan.node);
  if (limit != nullptr && !limit->locking.empty())
    throw Refusal(limit->locking[0].mode, fmt::format("is not supported in a {}", KindName(kind)));
  for (const Plan& input : plan.inputs) RefuseRowLocks(input, kind);
}

}  // namespace freshet
