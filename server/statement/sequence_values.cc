#include "server/statement/sequence_values.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>

#include "server/coordinator/coordinator.h"
#include "server/coordinator/sequence_counters.h"
#include "server/statement/session_state.h"
#include "server/statement/statement_environment.h"
#include "server/transaction/pending_request.h"
#include "sql/catalog/dependencies.h"
#include "sql/catalog/privileges.h"
#include "sql/functions/sequence_access.h"

namespace freshet {
namespace {

constexpr Privileges kMayDraw = privilege::kUsage | privilege::kUpdate;
constexpr Privileges kMayRead = privilege::kUsage | privilege::kSelect;

SequenceCounters& CountersOf(const StatementContext& context) {
  return context.services.coordinator.sequences();
}

// An older definition may name a counter that is gone. Null if it was dropped.
RelationPtr FindNewest(RelationId id, const StatementContext& context) {
  const auto concerns_it = [id](const CatalogChange& change) {
    const RelationPtr defined = DefinedBy(change);
    return (defined != nullptr ? defined->id : std::get<RemoveRelation>(change).id) == id;
  };
  if (std::ranges::any_of(context.transaction.catalog_changes(), concerns_it))
    return context.transaction.catalog()->Find(id);
  return context.services.coordinator.Current()->catalog->Find(id);
}

// The lock keeps ALTER SEQUENCE from replacing the counter while it is drawn from.
RelationPtr Open(RelationId id, const StatementContext& context) {
  context.transaction.locks().ShareTable(id, context.cancel);
  RelationPtr relation = FindNewest(id, context);
  if (relation == nullptr || !context.view.catalog->Shows(*relation)) {
    throw SqlError(SqlState::kUndefinedTable,
                   fmt::format("could not open relation with OID {}", static_cast<uint32_t>(id)));
  }
  if (relation->kind != RelationKind::kSequence) {
    throw SqlError(SqlState::kWrongObjectType,
                   fmt::format("\"{}\" is not a sequence", relation->name));
  }
  if (relation->temporary &&
      relation->schema != context.view.catalog->viewpoint().temporary_schema) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   "cannot access temporary tables of other sessions");
  }
  return relation;
}

void CheckMayMove(const Relation& sequence, std::string_view function,
                  const StatementContext& context) {
  if (sequence.temporary || !context.session.settings.read_only()) return;
  throw SqlError(SqlState::kReadOnlySqlTransaction,
                 fmt::format("cannot execute {}() in a read-only transaction", function));
}

void Draw(const Relation& sequence, std::span<int64_t> values, const StatementContext& context) {
  CheckMayMove(sequence, "nextval", context);
  CountersOf(context).Draw(sequence, values);
  context.session.sequence_values[sequence.id] = values.back();
  context.session.last_sequence = sequence.id;
}

// A counter that is temporary, or not committed, would not outlast a crash in any case.
void MakeDurable(const Relation& sequence, const StatementContext& context) {
  if (sequence.temporary) return;
  const RelationId counter = sequence.sequence.counter;
  const std::optional<uint64_t> mark = CountersOf(context).AwaitsStoring(counter);
  if (!mark) return;
  Coordinator& coordinator = context.services.coordinator;
  const RelationPtr committed = coordinator.Current()->catalog->Find(sequence.id);
  if (committed == nullptr || committed->sequence.counter != counter) return;

  PendingRequest request;
  coordinator.Submit(CommitRequest{}, request.completion());
  while (!request.WaitBriefly()) context.cancel.ThrowIfCancelled();
  CountersOf(context).NoteStored(counter, *mark);
}

SequenceCounters::Reading ReadNewest(const Relation& sequence, const StatementContext& context) {
  const RelationPtr newest = FindNewest(sequence.id, context);
  return CountersOf(context).Read(newest != nullptr ? newest->sequence : sequence.sequence);
}

class SessionSequences final : public SequenceAccess {
 public:
  explicit SessionSequences(const StatementContext& context) : context_(context) {}

  int64_t Next(uint32_t oid) override {
    const Relation& sequence = Use(RelationId{oid}, kMayDraw);
    int64_t value = 0;
    Draw(sequence, {&value, 1}, context_);
    MakeDurable(sequence, context_);
    return value;
  }

  void Set(uint32_t oid, int64_t value, bool is_called) override {
    const Relation& sequence = Use(RelationId{oid}, privilege::kUpdate);
    CheckMayMove(sequence, "setval", context_);
    const SequenceDefinition& definition = sequence.sequence;
    if (value < definition.min || value > definition.max) {
      throw SqlError(SqlState::kNumericValueOutOfRange,
                     fmt::format("setval: value {} is out of bounds for sequence \"{}\" ({}..{})",
                                 value, sequence.name, definition.min, definition.max));
    }
    CountersOf(context_).Set(definition, {value, is_called});
    if (is_called) context_.session.sequence_values[sequence.id] = value;
    MakeDurable(sequence, context_);
  }

  int64_t Current(uint32_t oid) override {
    const Relation& sequence = Use(RelationId{oid}, kMayRead);
    const auto found = context_.session.sequence_values.find(sequence.id);
    if (found == context_.session.sequence_values.end()) {
      throw SqlError(SqlState::kObjectNotInPrerequisiteState,
                     fmt::format("currval of sequence \"{}\" is not yet defined in this session",
                                 sequence.name));
    }
    MakeDurable(sequence, context_);
    return found->second;
  }

  int64_t Last() override {
    const RelationId last = context_.session.last_sequence;
    if (FindNewest(last, context_) != nullptr) return Current(static_cast<uint32_t>(last));
    throw SqlError(SqlState::kObjectNotInPrerequisiteState,
                   "lastval is not yet defined in this session");
  }

 private:
  const Relation& Use(RelationId id, Privileges any_of) {
    RelationPtr& sequence = opened_[{id, any_of}];
    if (sequence != nullptr) return *sequence;
    RelationPtr found = Open(id, context_);
    RequirePrivilege(*context_.view.catalog, *found, any_of);
    sequence = std::move(found);
    return *sequence;
  }

  const StatementContext& context_;
  std::map<std::pair<RelationId, Privileges>, RelationPtr> opened_;
};

}  // namespace

std::shared_ptr<SequenceAccess> MakeSequenceAccess(const StatementContext& context) {
  return std::make_shared<SessionSequences>(context);
}

void DrawForColumn(const Sequence& source, std::span<int64_t> values,
                   const StatementContext& context) {
  const RelationPtr sequence = Open(source.id, context);
  if (source.kind == SequenceKind::kSerial)
    RequirePrivilege(*context.view.catalog, *sequence, kMayDraw);
  Draw(*sequence, values, context);
}

void MakeDrawnValuesDurable(const Relation& table, const StatementContext& context) {
  for (const ColumnDefinition& column : table.columns) {
    if (!column.sequence) continue;
    if (const RelationPtr sequence = FindNewest(column.sequence->id, context))
      MakeDurable(*sequence, context);
  }
}

SequencePosition PositionOf(const Relation& sequence, const StatementContext& context) {
  return ReadNewest(sequence, context).position;
}

void AddPositionRow(SystemRows& rows, const StatementContext& context) {
  const auto [position, reserved] = ReadNewest(rows.relation(), context);
  rows.Add()
      .Set("last_value", position.value)
      .Set("log_cnt", reserved)
      .Set("is_called", position.is_called);
}

}  // namespace freshet
