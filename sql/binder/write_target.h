// What INSERT, UPDATE and DELETE share: their table, values for its columns, WITH and RETURNING.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "sql/ast/statement.h"
#include "sql/binder/bind_expr.h"

namespace freshet {

RelationPtr ResolveTable(const ast::QualifiedName& name, const Catalog& catalog);
Scope ScopeOfTarget(const Relation& table, const ast::Target& target);

std::optional<uint32_t> FindColumn(std::string_view name, const Relation& relation);
uint32_t ResolveColumn(const ast::Name& name, const Relation& relation);

// NULL for a column that has a sequence or is generated.
Expr DefaultOf(const ColumnDefinition& column, BindContext& context);

// Throws 428C9 if only DEFAULT may be assigned to the column, whose name goes into `message`.
void RefuseIfGenerated(const ColumnDefinition& column, std::string_view message);

struct BoundAssignments {
  std::vector<Expr> old_and_new;
  std::vector<uint32_t> drawn;
};

// The table's columns are the first of the site's scope.
BoundAssignments BindAssignments(std::span<const ast::Assignment> assignments,
                                 const Relation& table, const ExprSite& site);

Plan ScanWrittenRows(std::vector<Type> types);

// The plan that `bind` makes with the WITH queries in reach. Each of a statement's plans has its
// own.
Plan BindUnder(const ast::With& with, BindContext& context, const std::function<Plan()>& bind);

// Nothing if there are no items. `types` are those of the columns of `scope`.
std::optional<BoundQuery> BindReturning(std::span<const ast::SelectItem> items,
                                        const ast::With& with, const Scope& scope,
                                        const std::vector<Type>& types, BindContext& context);

}  // namespace freshet
