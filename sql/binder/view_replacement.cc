#include "sql/binder/view_replacement.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "sql/binder/bind_ddl.h"
#include "sql/binder/bind_query.h"
#include "sql/catalog/acl.h"
#include "sql/catalog/deparse.h"
#include "sql/catalog/dependencies.h"
#include "sql/catalog/privileges.h"
#include "sql/expr/print.h"
#include "sql/parser/parse_query.h"
#include "sql/plan/expressions.h"

namespace freshet {
namespace {

void CheckColumnIsKept(const ColumnDefinition& before, const ColumnDefinition& after,
                       const Catalog& catalog) {
  if (before.name != after.name) {
    throw SqlError(
        SqlState::kInvalidTableDefinition,
        fmt::format(R"(cannot change name of view column "{}" to "{}")", before.name, after.name))
        .WithHint("Use ALTER VIEW ... RENAME COLUMN ... to change name of view column instead.");
  }
  if (before.type == after.type) return;
  throw SqlError(
      SqlState::kInvalidTableDefinition,
      fmt::format("cannot change data type of view column \"{}\" from {} to {}", before.name,
                  DeparseType(before.type, catalog), DeparseType(after.type, catalog)));
}

// PostgreSQL accepts such a view, and gives this error to whoever reads it.
void CheckDoesNotReadItself(const Relation& view, const Catalog& catalog) {
  if (!WithInputs({view.depends_on.begin(), view.depends_on.end()}, catalog).contains(view.id))
    return;
  throw SqlError(
      SqlState::kInvalidObjectDefinition,
      fmt::format("infinite recursion detected in rules for relation \"{}\"", view.name));
}

bool OwnerMayNameInputs(const Relation& view, const Catalog& catalog) {
  return std::ranges::all_of(view.depends_on, [&](RelationId id) {
    const RelationPtr schema = SchemaOf(*catalog.Find(id), catalog);
    return schema == nullptr || schema->temporary ||
           HasPrivilege(catalog, view.owner, *schema, privilege::kUsage);
  });
}

// The view's names were resolved with its creator's rights and search path. DeparseQuery qualifies
// those of relations, which leaves those of types.
Catalog AsItsTextSees(const Relation& view, const Catalog& catalog) {
  Viewpoint viewpoint{.database = view.database, .search_path = {}};
  // The role decides which of the views that it reads get a barrier.
  if (OwnerMayNameInputs(view, catalog)) viewpoint.role = view.owner;
  if (view.temporary) viewpoint.temporary_schema = view.schema;
  for (const RelationId id : view.depends_on) {
    const RelationPtr input = catalog.Find(id);
    if (input->kind == RelationKind::kType) viewpoint.search_path.push_back(input->schema);
  }
  viewpoint.search_path.push_back(view.schema);
  for (const std::string& schema : catalog.search_path()) viewpoint.search_path.push_back(schema);
  return catalog.From(std::move(viewpoint));
}

Plan BindText(const Relation& view, const Dialect* dialect, const Catalog& catalog) {
  const Catalog seen = AsItsTextSees(view, catalog);
  const std::string text = DeparseQuery(view, seen);
  TokenStream in(text, view.dialect);
  BindContext context{.catalog = seen, .dialect = dialect};
  return BindQuery(ParseQuery(in), context).plan;
}

void AddConstants(const Expr& expr, std::set<std::string>& constants) {
  if (std::holds_alternative<Constant>(expr.node)) constants.insert(ToString(expr));
  for (const Expr& arg : expr.args) AddConstants(arg, constants);
}

std::set<std::string> ConstantsOf(const Plan& plan) {
  std::set<std::string> constants;
  ForEachNode(plan, [&constants](const Plan& node) {
    for (const Expr* expr : ExpressionsOf(node)) AddConstants(*expr, constants);
  });
  return constants;
}

SqlError CannotRebind(const Relation& view, std::string reason) {
  return SqlError(SqlState::kFeatureNotSupported,
                  fmt::format("cannot replace a view that {} reads", Describe(view)))
      .WithDetail(std::move(reason))
      .WithHint(fmt::format("Replace or drop {} first.", Describe(view)));
}

}  // namespace

void FindReplacedView(BoundCreate& create, const Catalog& catalog) {
  Relation& view = create.relation;
  RelationPtr old = catalog.Find(view.schema, view.name);
  if (old == nullptr) return;
  if (old->kind != RelationKind::kView) throw WrongKind(*old, RelationKind::kView);
  if (view.columns.size() < old->columns.size())
    throw SqlError(SqlState::kInvalidTableDefinition, "cannot drop columns from view");
  for (size_t i = 0; i < old->columns.size(); ++i) {
    CheckColumnIsKept(old->columns[i], view.columns[i], catalog);
    view.columns[i] = old->columns[i];
  }
  view.id = old->id;
  view.oids = old->oids;
  view.comment = old->comment;
  view.redefined = old->redefined;
  CheckDoesNotReadItself(view, catalog);
  create.replaced = std::move(old);
}

Plan RebindView(const Relation& view, const Dialect* dialect, const Catalog& before,
                const Catalog& after) {
  try {
    Plan plan = BindText(view, dialect, after);
    // A literal is read in the session's time zone, which may not be the creator's.
    if (view.plan && plan.types == view.plan->types &&
        std::ranges::includes(ConstantsOf(BindText(view, dialect, before)),
                              ConstantsOf(*view.plan)))
      return plan;
  } catch (const SqlError& error) {
    throw CannotRebind(view, fmt::format("Its query can no longer be read: {}.", error.message()));
  }
  throw CannotRebind(view, "A constant or a type in its query would not be what it was.");
}

}  // namespace freshet
