#include "server/ddl/sequence_ddl.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <tuple>
#include <utility>

#include "server/coordinator/coordinator.h"
#include "server/ddl/ddl.h"
#include "server/statement/sequence_values.h"
#include "server/statement/table_locks.h"
#include "sql/catalog/dependencies.h"
#include "sql/catalog/sequences.h"

namespace freshet {
namespace {

bool CountAlike(const SequenceDefinition& left, const SequenceDefinition& right) {
  return std::tie(left.increment, left.min, left.max, left.cycles) ==
         std::tie(right.increment, right.min, right.max, right.cycles);
}

void Redefine(Relation sequence, const StatementContext& context) {
  const RelationPtr before = context.transaction.catalog()->Find(sequence.id);
  ProvideCounter(sequence, context);
  context.transaction.Replace(before, std::make_shared<const Relation>(std::move(sequence)));
}

void DropDefault(const Relation& table, ColumnDefinition& column, const Relation& sequence,
                 std::string_view subject, bool cascade, const StatementContext& context) {
  const std::string place = fmt::format("column {} of {}", column.name, Describe(table));
  if (IsIdentity(column)) {
    throw SqlError(SqlState::kDependentObjectsStillExist,
                   fmt::format("cannot drop {} because {} requires it", Describe(sequence), place))
        .WithHint(fmt::format("You can drop {} instead.", place));
  }
  if (!cascade) {
    throw SqlError(SqlState::kDependentObjectsStillExist,
                   fmt::format("cannot drop {} because other objects depend on it",
                               subject.empty() ? Describe(sequence) : std::string(subject)))
        .WithDetail(fmt::format("default value for {} depends on {}", place, Describe(sequence)))
        .WithHint("Use DROP ... CASCADE to drop the dependent objects too.");
  }
  context.output.Notice("drop cascades to default value for " + place);
  column.sequence.reset();
  column.default_value.reset();
}

}  // namespace

bool LockSequences(const BoundAlter& alter, const StatementContext& context) {
  bool is_current = true;
  for (const Relation& sequence : alter.sequences) {
    if (sequence.id != RelationId{}) is_current &= LockExclusively(sequence, context);
  }
  if (const RelationPtr table = context.view.catalog->Find(alter.after.sequence.table))
    is_current &= LockForWriting(*table, context);
  return is_current;
}

bool LockOwnedSequences(const Relation& table, const StatementContext& context) {
  bool is_current = true;
  for (const RelationPtr& sequence : SequencesOwnedBy(table.id, *context.view.catalog))
    is_current &= LockExclusively(*sequence, context);
  return is_current;
}

void ProvideCounter(Relation& relation, const StatementContext& context) {
  if (relation.kind != RelationKind::kSequence) return;
  SequenceDefinition& sequence = relation.sequence;
  if (sequence.counter != RelationId{}) {
    const RelationPtr before = context.transaction.catalog()->Find(relation.id);
    if (CountAlike(before->sequence, sequence)) return;
    sequence.origin = PositionOf(*before, context);
    CheckWithinBounds(sequence, "RESTART", sequence.origin.value);
  }
  sequence.counter = context.services.coordinator.NewRelationId();
}

void DefineColumnSequences(Relation& table, std::span<const Relation> sequences,
                           const StatementContext& context) {
  for (const Relation& bound : sequences) {
    if (bound.id != RelationId{}) {
      Redefine(bound, context);
      continue;
    }
    std::optional<Sequence>& use = table.columns[bound.sequence.column].sequence;
    if (!use) continue;  // The statement has dropped the column again.
    const auto sequence = std::make_shared<Relation>(bound);
    use->id = sequence->id = context.services.coordinator.NewRelationId();
    sequence->sequence.table = table.id;
    ProvideCounter(*sequence, context);
    UpdateDependencies(*sequence, *context.view.catalog);
    context.transaction.Add(sequence);
  }
}

void DropColumnSequences(const BoundAlter& alter, const StatementContext& context) {
  if (alter.dropped_sequences.empty() && alter.dropped_columns.empty()) return;
  for (const RelationPtr& sequence :
       SequencesOwnedBy(alter.after.id, *context.transaction.catalog())) {
    const auto column =
        std::ranges::find(alter.dropped_columns, sequence->sequence.column, &DroppedColumn::column);
    const bool lost_column = column != alter.dropped_columns.end();
    if (lost_column || std::ranges::count(alter.dropped_sequences, sequence->id) > 0)
      DropRelations({RelationKind::kSequence, {sequence}, lost_column && column->cascade}, context);
  }
}

void PassOnOwnedSequences(RelationId from, RelationId to, const StatementContext& context) {
  for (const RelationPtr& owned : SequencesOwnedBy(from, *context.transaction.catalog())) {
    Relation passed = *owned;
    passed.sequence.table = to;
    Redefine(std::move(passed), context);
  }
}

void RestartOwnedSequences(const Relation& table, const StatementContext& context) {
  for (const RelationPtr& owned : SequencesOwnedBy(table.id, *context.transaction.catalog())) {
    Relation restarted = *owned;
    restarted.sequence.counter = {};
    restarted.sequence.origin = {restarted.sequence.start};
    Redefine(std::move(restarted), context);
  }
}

void DropDefaultsUsing(const Relation& sequence, std::string_view subject, bool cascade,
                       const std::function<bool(RelationId)>& is_dropped,
                       const StatementContext& context) {
  if (sequence.kind != RelationKind::kSequence) return;
  const auto uses_it = [&](const ColumnDefinition& column) {
    return UsesSequence(column, sequence.id);
  };
  const CatalogPtr catalog = context.transaction.catalog();
  for (const auto& [id, table] : catalog->relations()) {
    if (std::ranges::none_of(table->columns, uses_it) || is_dropped(id)) continue;
    const auto changed = std::make_shared<Relation>(*table);
    for (ColumnDefinition& column : changed->columns) {
      if (uses_it(column)) DropDefault(*table, column, sequence, subject, cascade, context);
    }
    context.transaction.locks().OwnTable(id, context.cancel);
    UpdateDependencies(*changed, *catalog);
    context.transaction.Replace(table, changed);
  }
}

}  // namespace freshet
