#include "server/coordinator/older_sequences.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "server/coordinator/records.h"
#include "sql/catalog/acl.h"
#include "sql/catalog/dependencies.h"
#include "sql/catalog/keyspaces.h"
#include "sql/catalog/privileges.h"
#include "sql/catalog/sequences.h"
#include "sql/types/oid.h"
#include "storage/runtime/check.h"
#include "storage/runtime/varint.h"

namespace freshet {
namespace {

// The count includes the draws that failed past the end.
SequencePosition PositionAfter(uint64_t count, const SequenceDefinition& sequence) {
  if (count == 0) return {sequence.start};
  int64_t value = 0;
  if (__builtin_mul_overflow(sequence.increment, count - 1, &value) ||
      __builtin_add_overflow(sequence.start, value, &value))
    value = sequence.increment > 0 ? sequence.max : sequence.min;
  return {std::clamp(value, sequence.min, sequence.max), true};
}

SequenceDefinition DefinitionOf(const Sequence& older, TypeId type, const storage::Store& store) {
  const std::optional<IntegerRange> range = RangeOfInteger(type);
  if (!range) FRESHET_FAIL("a column with a sequence is no integer");
  const bool rises = older.increment > 0;
  SequenceDefinition sequence{.type = type,
                              .start = older.start,
                              .increment = older.increment,
                              .min = rises ? 1 : range->min,
                              .max = rises ? range->max : -1};
  const std::optional<std::string> record = ReadRecord(store, kSequencesKeyspace, older.id);
  const char* in = record ? record->data() : nullptr;
  sequence.origin = PositionAfter(in != nullptr ? ReadVarint(in) : 0, sequence);
  return sequence;
}

// Nothing kept such names apart, or short. An id makes one that is both.
std::string NameOf(const Sequence& older, const Relation& table, const Catalog& catalog) {
  const Catalog seen = catalog.From({.database = table.database});
  std::string name(FitName(older.name).bytes);
  for (auto number = static_cast<uint32_t>(older.id); seen.Find(table.schema, name); ++number)
    name = fmt::format("seq_{}", number);
  return name;
}

// Those who could write the table needed no right to its sequence, and must go on writing.
void LetWritersDraw(Relation& sequence, const Relation& table, const Catalog& catalog) {
  Acl acl{table.owner, InitialGrants(RelationKind::kSequence, table.owner)};
  for (const Grant& grant : GrantsOn(table)) {
    const bool writes = (grant.privileges & (privilege::kInsert | privilege::kUpdate)) != 0;
    if (!writes || grant.grantee == table.owner) continue;
    acl.Add({grant.grantee, table.owner, privilege::kUsage}, catalog);
    sequence.grants = acl.grants;
  }
}

}  // namespace

bool UpgradeOlderSequences(Catalog& catalog, storage::Store& store,
                           const std::function<RelationId()>& new_id) {
  const Catalog stored = catalog;
  for (const auto& [id, table] : stored.relations()) {
    for (uint32_t place = 0; place < table->columns.size(); ++place) {
      const ColumnDefinition& column = table->columns[place];
      if (!column.sequence || stored.Find(column.sequence->id) != nullptr) continue;
      Relation sequence{.id = column.sequence->id,
                        .schema = table->schema,
                        .name = NameOf(*column.sequence, *table, catalog),
                        .database = table->database,
                        .owner = table->owner,
                        .sequence = DefinitionOf(*column.sequence, column.type.id, store)};
      LayOutSequence(sequence);
      sequence.sequence.table = id;
      sequence.sequence.column = place;
      sequence.sequence.counter = new_id();
      if (!IsIdentity(column)) LetWritersDraw(sequence, *table, catalog);
      UpdateDependencies(sequence, catalog);
      StageRecord(store, kCatalogKeyspace, sequence.id, SerializeRelation(sequence));
      catalog.Apply(AddRelation{std::make_shared<const Relation>(std::move(sequence))});
    }
  }
  return catalog.stamp() != stored.stamp();
}

}  // namespace freshet
