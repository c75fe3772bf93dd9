#include "server/table_sink/table_changes.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "server/coordinator/coordinator.h"
#include "server/statement/dml.h"
#include "server/statement/start_over.h"
#include "server/statement/statement_environment.h"
#include "server/statement/table_locks.h"
#include "server/statement/table_writer.h"
#include "sql/catalog/table_sinks.h"
#include "sql/optimizer/optimizer.h"
#include "sql/query/keyed_rows.h"

namespace freshet {
namespace {

HashedKeys TableKeysFor(const Batch& rows, std::span<const Expr> key,
                        const StatementContext& context, RowErrors* errors = nullptr) {
  StatementEnvironment environment(context);
  return HashedKeys(EncodeKeys(Evaluate(key, rows, environment.eval(), errors), rows.size()));
}

// Ascending.
std::vector<uint32_t> LastOfEachKey(const HashedKeys& keys) {
  KeyIndex index;
  const std::vector<uint32_t> numbers = index.Insert(keys, AllRows(keys.hashes.size()));
  std::vector<uint32_t> last(index.size());
  for (uint32_t row = 0; row < numbers.size(); ++row) last[numbers[row]] = row;
  std::ranges::sort(last);
  return last;
}

}  // namespace

void TableChanges::Begin(const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  const RelationPtr sink = catalog.Find(sink_);
  if (sink == nullptr) throw SqlError(SqlState::kUndefinedTable, "the sink was dropped meanwhile");
  if (!LockForWriting(*catalog.Find(sink->feed.source), context)) StartOver(context);
  if (catalog_ == context.view.catalog) return;

  RequireRightToFill(*sink, sink->owner, catalog);
  TableSinkWrites writes = BindTableSinkWrites(*sink, catalog);
  writes.insert.plan = OptimizeQuery(std::move(writes.insert.plan));
  writes_ = std::make_shared<const TableSinkWrites>(std::move(writes));
  catalog_ = context.view.catalog;
}

void TableChanges::Put(const Batch& rows, const StatementContext& context) {
  Begin(context);
  const std::unique_ptr<RowSink> insert = OpenInsert({writes_, &writes_->insert}, context);
  if (insert == nullptr) StartOver(context);
  if (writes_->key.empty()) {
    insert->Add(rows);
  } else {
    insert->Add(rows.Take(LastOfEachKey(TableKeysFor(rows, writes_->key, context))));
  }
  insert->Finish();
}

void TableChanges::Remove(const Batch& rows, const StatementContext& context) {
  Begin(context);
  const Relation& table = *writes_->insert.table;
  RowErrors never_stored;  // A key that fails its cast becomes NULL, which no row has.
  const HashedKeys keys = TableKeysFor(rows, writes_->key, context, &never_stored);
  std::vector<LockId> locks;
  std::vector<std::string_view> wanted;
  for (const uint32_t row : LastOfEachKey(keys)) {
    locks.push_back(RowLock(table.id, keys.hashes[row]));
    wanted.push_back(keys.keys[row]);
  }
  LockRows(table, locks, context);

  const SnapshotPtr newest = context.services.coordinator.Current();
  Batch found = FetchRows(context.transaction.LockedRows(*newest, table.id), wanted, table.layout,
                          AllRows(table.columns.size()));
  if (found.empty()) return;
  TableWriter writer(table, context);
  writer.Delete(std::move(found));
  EnforceForeignKeys(table, writer.Finish(), context);
}

}  // namespace freshet
