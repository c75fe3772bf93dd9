#include "sql/binder/bind_with.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "sql/binder/bind_query.h"
#include "sql/binder/set_operations.h"
#include "sql/binder/table_references.h"
#include "sql/parser/errors.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

void CheckNamesDiffer(std::span<const ast::CommonTable> tables) {
  std::set<std::string_view> names;
  for (const ast::CommonTable& table : tables) {
    const ast::Name& name = table.alias.name;
    if (names.insert(name.text).second) continue;
    throw SqlError(SqlState::kDuplicateAlias,
                   fmt::format("WITH query name \"{}\" specified more than once", name.text))
        .At(name.position);
  }
}

CommonTable NameColumns(const ast::Alias& alias, const BoundQuery& query) {
  std::vector<std::string> names = query.column_names;
  if (alias.columns.size() > names.size()) {
    throw SqlError(
        SqlState::kInvalidColumnReference,
        fmt::format("WITH query \"{}\" has {} columns available but {} columns specified",
                    alias.name.text, names.size(), alias.columns.size()))
        .At(alias.name.position);
  }
  for (size_t i = 0; i < alias.columns.size(); ++i) names[i] = alias.columns[i].text;
  return {alias.name.text, NewSharedId(), std::move(names), query.plan.types, false, query.origins};
}

SqlError BadReference(const TableReference& reference, std::string_view problem) {
  return SqlError(SqlState::kInvalidRecursion,
                  fmt::format("recursive reference to query \"{}\" must not appear {}",
                              reference.name->name, problem))
      .At(reference.name->position);
}

std::vector<TableReference> ReferencesTo(const std::string& name, const ast::Query& query) {
  std::vector<TableReference> references = FindTableReferences(query);
  std::erase_if(references, [&](const TableReference& other) { return other.name->name != name; });
  return references;
}

// The query must be a UNION that reads itself once, in its last operand.
const ast::SetOperation& CheckRecursion(const ast::CommonTable& table) {
  const ast::Name& name = table.alias.name;
  const ast::Query& query = *table.query;
  const auto* chain = std::get_if<ast::SetOperation>(&query.body);
  if (chain == nullptr || chain->operators.back().kind != ast::SetOperator::Kind::kUnion) {
    throw SqlError(SqlState::kInvalidRecursion,
                   fmt::format("recursive query \"{}\" does not have the form non-recursive-term "
                               "UNION [ALL] recursive-term",
                               name.text))
        .At(name.position);
  }
  if (!query.order_by.empty() || query.limit || query.offset) {
    throw NotSupported("ORDER BY, LIMIT or OFFSET in a recursive query", name.position);
  }
  for (const ast::CommonTable& inner : query.with) {
    const std::vector<TableReference> references = ReferencesTo(name.text, *inner.query);
    if (!references.empty()) throw BadReference(references.front(), "within a subquery");
  }
  for (const ast::Query& operand : chain->operands) {
    const std::vector<TableReference> references = ReferencesTo(name.text, operand);
    for (size_t i = 0; i < references.size(); ++i) {
      const TableReference& reference = references[i];
      if (&operand != &chain->operands.back()) {
        throw BadReference(reference, "within its non-recursive term");
      }
      if (!reference.barrier.empty()) {
        throw BadReference(reference, fmt::format("within {}", reference.barrier));
      }
      if (i > 0) throw BadReference(reference, "more than once");
    }
  }
  return *chain;
}

void CheckRecursiveTypes(const std::string& name, const Projection& start, const Plan& step) {
  for (size_t i = 0; i < step.types.size(); ++i) {
    const Type first = start.outputs[i].expr.type;
    const Type overall = first == step.types[i] ? first : WithoutModifier(step.types[i]);
    if (first == overall) continue;
    throw SqlError(SqlState::kDatatypeMismatch,
                   fmt::format("recursive query \"{}\" column {} has type {} in non-recursive term "
                               "but type {} overall",
                               name, i + 1, TypeName(first), TypeName(overall)))
        .WithHint("Cast the output of the non-recursive term to the correct type.")
        .At(start.outputs[i].position);
  }
}

BoundQuery BindRecursion(const ast::CommonTable& table, BindContext& context) {
  const ast::SetOperation& chain = CheckRecursion(table);
  const ast::Query& query = *table.query;
  WithClause with(query.with, context, query.recursive);
  BoundQuery start = Close(BindSetOperation(chain, chain.operators.size(), query.position, context),
                           context.parameters);

  CommonTable& last_round = context.common_tables.emplace_back(NameColumns(table.alias, start));
  last_round.is_last_round = true;
  const Fixpoint fixpoint{last_round.id, !chain.operators.back().all};
  const ast::Query& last = chain.operands.back();
  Projection open_step = BindOpenQuery(last, context);
  context.common_tables.pop_back();

  const Projection shape =
      ProjectAll(MakeValues(start.plan.types, {}), start.column_names, query.position);
  const std::vector<Type> types =
      CommonTypes(chain.operators.back(), shape, open_step, last.position, context);
  Plan step = CastOperand(std::move(open_step), types, context);
  CheckRecursiveTypes(table.alias.name.text, shape, step);
  start.plan = std::move(with).Wrap(MakeFixpoint(fixpoint, std::move(start.plan), std::move(step)));
  return start;
}

}  // namespace

WithClause::WithClause(std::span<const ast::CommonTable> tables, BindContext& context,
                       bool recursive)
    : context_(context), outer_tables_(context.common_tables.size()) {
  if (outer_tables_ + tables.size() > kMaxCommonTables) {
    throw TooComplex(kMaxCommonTables, "WITH queries");
  }
  CheckNamesDiffer(tables);
  if (recursive) {
    AddRecursive(tables);
    return;
  }
  for (const ast::CommonTable& table : tables) Add(table.alias, BindQuery(*table.query, context));
}

WithClause::~WithClause() { context_.common_tables.resize(outer_tables_); }

void WithClause::Add(const ast::Alias& alias, BoundQuery query) {
  let_.ids.push_back(context_.common_tables.emplace_back(NameColumns(alias, query)).id);
  plans_.push_back(std::move(query.plan));
}

// These may name each other in any order, so each waits until those that it reads are bound.
void WithClause::AddRecursive(std::span<const ast::CommonTable> tables) {
  struct Waiting {
    const ast::CommonTable* table;
    std::set<std::string_view> reads;
  };
  std::set<std::string_view> names;
  for (const ast::CommonTable& table : tables) names.insert(table.alias.name.text);
  std::vector<Waiting> waiting;
  for (const ast::CommonTable& table : tables) {
    std::set<std::string_view>& reads = waiting.emplace_back(Waiting{&table}).reads;
    for (const TableReference& reference : FindTableReferences(*table.query)) {
      if (names.contains(reference.name->name)) reads.insert(reference.name->name);
    }
  }
  while (!waiting.empty()) {
    const auto ready = std::ranges::find_if(waiting, [](const Waiting& query) {
      return query.reads.size() == query.reads.count(query.table->alias.name.text);
    });
    if (ready == waiting.end()) {
      throw NotSupported("mutual recursion between WITH items",
                         waiting.front().table->alias.name.position);
    }
    const ast::CommonTable& table = *ready->table;
    Add(table.alias,
        ready->reads.empty() ? BindQuery(*table.query, context_) : BindRecursion(table, context_));
    waiting.erase(ready);
    for (Waiting& query : waiting) query.reads.erase(table.alias.name.text);
  }
}

Plan WithClause::Wrap(Plan plan) && {
  if (plans_.empty()) return plan;
  std::vector<Type> types = plan.types;
  plans_.push_back(std::move(plan));
  return {.node = std::move(let_), .inputs = std::move(plans_), .types = std::move(types)};
}

const CommonTable* FindCommonTable(const ast::QualifiedName& name, const BindContext& context) {
  if (!name.schema.empty()) return nullptr;
  const auto found =
      std::find_if(context.common_tables.rbegin(), context.common_tables.rend(),
                   [&](const CommonTable& table) { return table.name == name.name; });
  return found == context.common_tables.rend() ? nullptr : &*found;
}

}  // namespace freshet
