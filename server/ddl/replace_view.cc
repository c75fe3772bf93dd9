#include "server/ddl/replace_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "server/coordinator/coordinator.h"
#include "server/statement/dialects.h"
#include "server/statement/table_locks.h"
#include "sql/binder/same_plan.h"
#include "sql/binder/view_replacement.h"
#include "sql/catalog/dependencies.h"

namespace freshet {
namespace {

// Whoever defines something over one of them shares its lock, and would copy the old plan.
bool LockWithReaders(const Relation& view, std::span<const RelationPtr> readers,
                     const StatementContext& context) {
  bool is_current = LockExclusively(view, context);
  for (const RelationPtr& reader : readers) {
    if (reader->kind == RelationKind::kView) is_current &= LockExclusively(*reader, context);
  }
  if (context.transaction.keeps_snapshot() &&
      context.services.coordinator.Current()->catalog->Dependents(view.id) !=
          context.view.snapshot->catalog->Dependents(view.id))
    throw SerializationFailure();
  return is_current;
}

bool HasSameQuery(const Relation& first, const Relation& second) {
  return first.plan && second.plan && IsSamePlan(*first.plan, *second.plan) &&
         first.depends_on == second.depends_on;
}

// A job's state is that of the plan with which it started.
void RefuseIfMaintained(const Relation& view, std::span<const RelationPtr> readers) {
  const auto job = std::ranges::find_if(
      readers, [](const RelationPtr& reader) { return reader->kind != RelationKind::kView; });
  if (job == readers.end()) return;
  throw SqlError(SqlState::kFeatureNotSupported,
                 fmt::format("cannot change the query of {} because {} is maintained from it",
                             Describe(view), Describe(**job)))
      .WithHint(fmt::format("Drop {}, replace the view, and create it again.", Describe(**job)));
}

// Its new place in the order of definitions is after all that it may now read.
void RedefineView(const RelationPtr& before, Relation after, const StatementContext& context) {
  after.redefined = context.services.coordinator.NewRelationId();
  UpdateDependencies(after, *context.transaction.catalog());
  context.transaction.Replace(before, std::make_shared<const Relation>(std::move(after)));
}

}  // namespace

bool ReplaceView(const BoundCreate& create, const StatementContext& context) {
  const Catalog& before = *context.view.catalog;
  const RelationPtr& old = create.replaced;
  std::vector<RelationPtr> readers = before.Dependents(old->id);
  std::ranges::reverse(readers);
  if (!LockWithReaders(*old, readers, context)) return false;

  Relation view = create.relation;
  UpdateDependencies(view, before);
  if (HasSameQuery(*old, view)) {
    context.transaction.Replace(old, std::make_shared<const Relation>(std::move(view)));
    return true;
  }
  RefuseIfMaintained(*old, readers);
  RedefineView(old, std::move(view), context);
  for (const RelationPtr& reader : readers) {
    context.cancel.ThrowIfCancelled();
    Relation rebound = *reader;
    rebound.plan = RebindView(*reader, SemanticsOf(reader->dialect), before,
                              context.transaction.catalog()->From(before.viewpoint()));
    RedefineView(reader, std::move(rebound), context);
  }
  return true;
}

}  // namespace freshet
