#include "sql/binder/bind_transfer.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/binder/bind_dml.h"
#include "sql/binder/bind_query.h"
#include "sql/binder/lookup.h"
#include "sql/binder/type_names.h"
#include "sql/binder/write_target.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

// Without a list, every column that is not generated.
std::vector<uint32_t> CopiedColumns(const ast::Copy& copy, const Relation& relation) {
  std::vector<uint32_t> copied;
  for (const ast::Name& name : copy.columns) {
    const uint32_t column = ResolveColumn(name, relation);
    if (relation.columns[column].generated) {
      throw SqlError(SqlState::kInvalidColumnReference,
                     fmt::format("column \"{}\" is a generated column", name.text))
          .WithDetail("Generated columns cannot be used in COPY.");
    }
    if (std::ranges::count(copied, column) > 0) {
      throw SqlError(SqlState::kDuplicateColumn,
                     fmt::format("column \"{}\" specified more than once", name.text));
    }
    copied.push_back(column);
  }
  if (!copy.columns.empty()) return copied;
  for (uint32_t column = 0; column < relation.columns.size(); ++column) {
    if (!relation.columns[column].hidden && !relation.columns[column].generated)
      copied.push_back(column);
  }
  return copied;
}

SqlError CannotCopy(std::string_view direction, const Relation& relation) {
  return {SqlState::kWrongObjectType, fmt::format("cannot copy {} {} \"{}\"", direction,
                                                  KindName(relation.kind), relation.name)};
}

void RefuseSubqueries(const BindContext& context, std::string_view place) {
  if (context.subqueries.empty()) return;
  throw SqlError(SqlState::kFeatureNotSupported, fmt::format("cannot use subquery in {}", place))
      .At(context.subqueries.front().position);
}

Plan ScanCopiedRows(const ast::Copy& copy, const Relation& table, std::span<const uint32_t> copied,
                    BindContext& context) {
  std::vector<std::string> names;
  std::vector<Type> types;
  names.reserve(copied.size());
  types.reserve(copied.size());
  for (const uint32_t column : copied) {
    names.push_back(table.columns[column].name);
    types.push_back(table.columns[column].type);
  }
  Plan rows = ScanWrittenRows(types);
  if (!copy.where) return rows;
  const Scope scope = Scope::OfColumns(table.name, names, types);
  Expr condition =
      BindCondition(*copy.where, "WHERE", {context, scope, "COPY FROM WHERE conditions"});
  RefuseSubqueries(context, "COPY FROM WHERE condition");
  return MakeFilter(std::move(rows), std::move(condition));
}

}  // namespace

BoundInsert BindCopyFrom(const ast::Copy& copy, BindContext& context) {
  const RelationPtr named = ResolveRelation(copy.table, context.catalog);
  if (named->kind != RelationKind::kTable) throw CannotCopy("to", *named);
  BoundInsert bound{ResolveTable(copy.table, context.catalog)};
  std::vector<uint32_t> copied = CopiedColumns(copy, *bound.table);
  Plan rows = ScanCopiedRows(copy, *bound.table, copied, context);
  bound.plan = PlanInsertedRows(std::move(rows), copied, *bound.table, context);
  bound.copied = std::move(copied);
  return bound;
}

BoundQuery BindCopyOfTable(const ast::Copy& copy, BindContext& context) {
  const RelationPtr relation = ResolveRelation(copy.table, context.catalog);
  if (relation->kind == RelationKind::kView || relation->kind == RelationKind::kSource ||
      relation->kind == RelationKind::kSequence) {
    throw CannotCopy("from", *relation).WithHint("Try the COPY (SELECT ...) TO variant.");
  }
  const size_t position = copy.table.position;
  ast::Select select;
  for (const uint32_t column : CopiedColumns(copy, *relation)) {
    ast::SelectItem& item = select.items.emplace_back();
    item.expr.node = ast::ColumnName{.name = relation->columns[column].name};
    item.expr.position = position;
  }
  select.from.push_back({.node = ast::NamedTable{copy.table}, .position = position});
  return BindQuery({.body = std::move(select), .position = position}, context);
}

void CheckCopiedStatement(const BoundStatement& bound) {
  if (ReturnedRows(bound) == nullptr)
    throw SqlError(SqlState::kFeatureNotSupported, "COPY query must have a RETURNING clause");
}

std::vector<Type> BindParameterTypes(const ast::Prepare& prepare, const Catalog& catalog,
                                     const Dialect* dialect) {
  const BindContext context{.catalog = catalog, .dialect = dialect};
  std::vector<Type> types;
  types.reserve(prepare.parameter_types.size());
  for (const ast::TypeName& name : prepare.parameter_types) {
    const bool is_open = name.name.name == "unknown" && !name.is_array;
    types.push_back(is_open ? Type(TypeId::kUnknown) : WithoutModifier(ResolveType(name, context)));
  }
  return types;
}

std::vector<Expr> BindArguments(const ast::Execute& execute, std::span<const Type> types,
                                const Catalog& catalog, const Dialect* dialect) {
  if (!types.empty() && execute.arguments.size() != types.size()) {
    throw SqlError(
        SqlState::kSyntaxError,
        fmt::format("wrong number of parameters for prepared statement \"{}\"", execute.name))
        .WithDetail(fmt::format("Expected {} parameters but got {}.", types.size(),
                                execute.arguments.size()));
  }
  BindContext context{.catalog = catalog, .dialect = dialect};
  const Scope no_columns;
  std::vector<Expr> arguments;
  arguments.reserve(types.size());
  for (size_t index = 0; index < types.size(); ++index) {
    Located value = BindExpr(execute.arguments[index], {context, no_columns, "EXECUTE parameters"});
    RefuseSubqueries(context, "EXECUTE parameter");
    if (!CanCast(OpenTypeOf(value.expr), types[index], CastContext::kAssignment)) {
      throw SqlError(
          SqlState::kDatatypeMismatch,
          fmt::format("parameter ${} of type {} cannot be coerced to the expected type {}",
                      index + 1, TypeName(value.type()), TypeName(types[index])))
          .WithHint("You will need to rewrite or cast the expression.")
          .At(value.position);
    }
    arguments.push_back(Coerce(std::move(value), types[index], context.parameters));
  }
  return arguments;
}

}  // namespace freshet
