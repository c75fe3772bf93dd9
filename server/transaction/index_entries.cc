#include "server/transaction/index_entries.h"

#include "sql/dataflow/key_index.h"
#include "sql/expr/evaluate.h"
#include "sql/types/session_zone.h"

namespace freshet {

IndexEntries EntriesOf(const Relation& index, const Batch& changes) {
  const ZoneScope utc;
  const IndexDefinition& definition = index.index;
  IndexEntries entries{changes, AllRows(changes.size())};
  if (definition.predicate) {
    entries.sources = SelectRows(*definition.predicate, changes, {});
    entries.rows = changes.Take(entries.sources);
  }
  entries.rows.columns = Evaluate(definition.columns, entries.rows, {});
  return entries;
}

}  // namespace freshet
