#include "server/ddl/build_index.h"

#include <fmt/core.h>

#include <memory>
#include <utility>

#include "server/coordinator/coordinator.h"
#include "server/ddl/job_control.h"
#include "server/statement/key_guard.h"
#include "server/statement/reading.h"
#include "sql/catalog/dependencies.h"
#include "sql/catalog/index.h"
#include "sql/optimizer/optimizer.h"
#include "sql/query/keyed_rows.h"
#include "storage/store/bag.h"

namespace freshet {
namespace {

// The job only sets a failing row aside, so its plan is run once more to raise the error.
void CheckNoRowFailed(const Relation& index, const StatementContext& context) {
  const auto& jobs = *context.view.snapshot->jobs;
  const auto job = jobs.find(index.id);
  if (!index.plan || job == jobs.end() || job->second.rows_set_aside == 0) return;
  for (const auto rows = OpenRows(*index.plan, context); rows->Next();) {
  }
}

void CheckNoDuplicates(const Relation& index, const Relation& parent,
                       const storage::KeyspaceView& entries, const CancelToken& cancel) {
  for (storage::Cursor cursor = entries.ScanPrefix(""); cursor.Next();) {
    cancel.ThrowIfCancelled();
    int64_t count = 0;
    storage::ForEachInBag(cursor.value(),
                          [&](std::string_view, int64_t weight) { count += weight; });
    if (count <= 1) continue;

    BagDecoder decoder;
    decoder.Add(cursor.value());
    const Batch key = decoder.Finish(index.layout, AllRows(index.index.declared));
    throw SqlError(SqlState::kUniqueViolation,
                   fmt::format("could not create unique index \"{}\"", index.name))
        .WithDetail(
            fmt::format("Key {} is duplicated.", DescribeKey(parent, index, key.columns, 0)));
  }
}

}  // namespace

void BuildIndex(Relation index, const Relation& parent, const StatementContext& context) {
  index.id = context.services.coordinator.NewRelationId();
  AttachIndex(index, parent);
  UpdateDependencies(index, *context.transaction.catalog());
  Layout layout = index.layout;
  PlanView(index);
  index.layout = std::move(layout);

  const auto planned = std::make_shared<const Relation>(std::move(index));
  context.transaction.Add(planned);
  StartJob({.relation = planned}, context);
  if (!RestrictsWrites(*planned)) return;

  const StatementContext newest = context.AtNewest();
  CheckNoRowFailed(*planned, newest);
  // This also runs the index's expressions on the transaction's own rows.
  const storage::KeyspaceView entries =
      context.transaction.Rows(*newest.view.snapshot, planned->id);
  if (planned->index.unique) CheckNoDuplicates(*planned, parent, entries, context.cancel);
}

}  // namespace freshet
