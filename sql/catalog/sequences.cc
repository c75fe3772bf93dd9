#include "sql/catalog/sequences.h"

#include <fmt/core.h>

#include <algorithm>

#include "sql/catalog/dependencies.h"
#include "sql/expr/reg_casts.h"

namespace freshet {
namespace {

void AddNamedSequences(const Expr& expr, std::vector<RelationId>& ids) {
  if (const std::optional<RelationId> id = SequenceNamedBy(expr)) ids.push_back(*id);
  for (const Expr& arg : expr.args) AddNamedSequences(arg, ids);
}

void CheckHasItsSequences(const Relation& table, const Catalog& catalog) {
  for (const ColumnDefinition& column : table.columns) {
    for (const RelationId id : SequencesUsedBy(column)) {
      if (catalog.Find(id) != nullptr) continue;
      throw SqlError(SqlState::kDependentObjectsStillExist,
                     fmt::format("a sequence that column {} of {} uses would no longer exist",
                                 column.name, Describe(table)));
    }
  }
}

}  // namespace

std::optional<IntegerRange> RangeOfInteger(TypeId type) {
  if (type == TypeId::kInt16) return IntegerRange{INT16_MIN, INT16_MAX};
  if (type == TypeId::kInt32) return IntegerRange{INT32_MIN, INT32_MAX};
  if (type == TypeId::kInt64) return IntegerRange{INT64_MIN, INT64_MAX};
  return std::nullopt;
}

void LayOutSequence(Relation& relation) {
  relation.kind = RelationKind::kSequence;
  relation.columns = {{"last_value", TypeId::kInt64, true},
                      {"log_cnt", TypeId::kInt64, true},
                      {"is_called", TypeId::kBool, true}};
  relation.layout = {.arrangement = Arrangement::kSystem,
                     .types = {TypeId::kInt64, TypeId::kInt64, TypeId::kBool}};
}

void CheckWithinBounds(const SequenceDefinition& sequence, std::string_view option, int64_t value) {
  if (value >= sequence.min && value <= sequence.max) return;
  const bool is_low = value < sequence.min;
  throw SqlError(SqlState::kInvalidParameterValue,
                 fmt::format("{} value ({}) cannot be {} ({})", option, value,
                             is_low ? "less than MINVALUE" : "greater than MAXVALUE",
                             is_low ? sequence.min : sequence.max));
}

bool IsIdentity(const ColumnDefinition& column) {
  return column.sequence && column.sequence->kind != SequenceKind::kSerial;
}

std::vector<RelationPtr> SequencesOwnedBy(RelationId table, const Catalog& catalog) {
  std::vector<RelationPtr> sequences;
  for (const auto& [id, relation] : catalog.relations()) {
    if (relation->kind == RelationKind::kSequence && relation->sequence.table == table)
      sequences.push_back(relation);
  }
  return sequences;
}

RelationPtr TableOfIdentity(const Relation& sequence, const Catalog& catalog) {
  RelationPtr table = catalog.Find(sequence.sequence.table);
  if (table == nullptr) return nullptr;
  const ColumnDefinition& column = table->columns[sequence.sequence.column];
  return IsIdentity(column) && UsesSequence(column, sequence.id) ? table : nullptr;
}

std::optional<RelationId> SequenceNamedBy(const Expr& expr) {
  const Expr* operand = expr.type == TypeId::kRegClass ? RegCastOperand(expr) : nullptr;
  const Value* value = operand != nullptr ? ConstantValueOf(*operand) : nullptr;
  if (value == nullptr || value->is_null() || value->type().id != TypeId::kOid) return std::nullopt;
  return RelationId{static_cast<uint32_t>(value->Get<int64_t>())};
}

std::vector<RelationId> SequencesUsedBy(const ColumnDefinition& column) {
  std::vector<RelationId> ids;
  if (column.sequence) ids.push_back(column.sequence->id);
  if (column.default_value) AddNamedSequences(*column.default_value, ids);
  return ids;
}

bool UsesSequence(const ColumnDefinition& column, RelationId sequence) {
  return std::ranges::count(SequencesUsedBy(column), sequence) > 0;
}

void CheckUsedSequencesExist(const Catalog& before, const Catalog& catalog,
                             std::span<const CatalogChange> changes) {
  bool drops_sequence = false;
  for (const CatalogChange& change : changes) {
    if (const RelationPtr defined = DefinedBy(change)) {
      if (catalog.Find(defined->id) == defined) CheckHasItsSequences(*defined, catalog);
    } else if (const RelationPtr dropped = before.Find(std::get<RemoveRelation>(change).id)) {
      drops_sequence |= dropped->kind == RelationKind::kSequence;
    }
  }
  if (!drops_sequence) return;
  for (const auto& [id, relation] : catalog.relations()) CheckHasItsSequences(*relation, catalog);
}

std::optional<RelationId> CounterOnlyIn(const Relation& before, const Relation* after) {
  if (before.kind != RelationKind::kSequence) return std::nullopt;
  if (after != nullptr && after->sequence.counter == before.sequence.counter) return std::nullopt;
  return before.sequence.counter;
}

}  // namespace freshet
