#include "sql/binder/restructure.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "sql/binder/bind_expr.h"
#include "sql/binder/bind_foreign_key.h"
#include "sql/binder/bind_index.h"
#include "sql/binder/bind_sequence.h"
#include "sql/binder/bind_subquery.h"
#include "sql/binder/bind_watermark.h"
#include "sql/binder/table_definer.h"
#include "sql/binder/type_names.h"
#include "sql/binder/write_target.h"
#include "sql/catalog/deparse.h"
#include "sql/catalog/index.h"
#include "sql/catalog/operator_classes.h"
#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/parser/parse_expr.h"

namespace freshet {
namespace {

bool IsVaryingText(Type type) { return type.id == TypeId::kText || type.id == TypeId::kVarchar; }

// Whether each value of `from` is one of `to` as it stands.
bool Includes(Type to, Type from) {
  const bool are_text = IsVaryingText(from) && IsVaryingText(to);
  if (!are_text && WithoutModifier(from) != WithoutModifier(to)) return false;
  if (to.modifier < 0 || to == from) return true;
  if (from.modifier < 0 || to.modifier < from.modifier) return false;
  constexpr int32_t kPrecisionStep = 1 << 16;  // The scale is in the bits below.
  return are_text ||
         (to.id == TypeId::kNumeric && (to.modifier - from.modifier) % kPrecisionStep == 0);
}

bool KeepsValues(const Expr& conversion, uint32_t column) {
  if (const auto* read = std::get_if<ColumnRef>(&conversion.node)) return read->index == column;
  return std::holds_alternative<Cast>(conversion.node) &&
         Includes(conversion.type, conversion.args[0].type) &&
         KeepsValues(conversion.args[0], column);
}

void RefuseIfGenerationReads(const Relation& table, uint32_t column) {
  for (const ColumnDefinition& reader : table.columns) {
    if (!reader.generated || std::ranges::count(ColumnsRead(*reader.generated), column) == 0)
      continue;
    throw SqlError(SqlState::kFeatureNotSupported,
                   "cannot alter type of a column used by a generated column")
        .WithDetail(fmt::format(R"(Column "{}" is used by generated column "{}".)",
                                table.columns[column].name, reader.name));
  }
}

SqlError CannotCast(std::string_view subject, const ColumnDefinition& column) {
  return {SqlState::kDatatypeMismatch,
          fmt::format("{}column \"{}\" cannot be cast automatically to type {}", subject,
                      column.name, TypeName(WithoutModifier(column.type)))};
}

bool CanAssign(const Expr& value, const ColumnDefinition& column) {
  return CanCast(OpenTypeOf(value), column.type, CastContext::kAssignment);
}

// `column` has its new type, and `before` the old ones.
Expr BindConversion(const ast::AlterType& change, const ColumnDefinition& column,
                    const Relation& before, BindContext& context) {
  const uint32_t index = ResolveColumn(change.column, before);
  Located value{MakeColumn(index, before.columns[index].type)};
  if (change.conversion) {
    const Scope scope = Scope::OfRelation(before);
    value = BindExpr(*change.conversion, {context, scope, "transform expressions"});
    RefuseSubqueries(value.expr, "transform expression", context);
  }
  if (CanAssign(value.expr, column))
    return CoerceToColumn(std::move(value), column, "expression", context.parameters);
  if (change.conversion) {
    throw CannotCast("result of USING clause for ", column)
        .WithHint("You might need to add an explicit cast.");
  }
  throw CannotCast("", column)
      .WithHint(fmt::format("You might need to specify \"USING {}::{}\".", QuoteName(column.name),
                            TypeName(column.type)));
}

// A default or a generation expression is converted from the type that it was written in.
Expr Reassign(const Expr& stored, std::string_view subject, const ColumnDefinition& column,
              BindContext& context) {
  const auto* cast = std::get_if<Cast>(&stored.node);
  const Expr& written = cast != nullptr && !cast->is_explicit ? stored.args[0] : stored;
  if (!CanAssign(written, column)) throw CannotCast(subject, column);
  return CoerceToColumn({written}, column, "default expression", context.parameters);
}

// The new types choose their own operators and casts, so the expression is read anew from its text.
ast::Expr AsWritten(const Expr& expr, const Relation& table, const Catalog& catalog) {
  const std::string text = DeparseExpr(expr, table, catalog);
  TokenStream in(text);
  return ParseExpr(in);
}

class Restructuring {
 public:
  Restructuring(BoundAlter& alter, BindContext& context)
      : alter_(alter),
        before_(*alter.before),
        context_(context),
        scope_(Scope::OfRelation(alter.after)) {}

  void RebindChecks();
  void CheckForeignKeys() const;
  bool Affects(const Relation& index) const;
  Relation Rebind(const Relation& index) const;

 private:
  bool ReadsRetyped(const Expr& expr) const;

  BoundAlter& alter_;
  const Relation& before_;
  BindContext& context_;
  const Scope scope_;
};

bool Restructuring::ReadsRetyped(const Expr& expr) const {
  const std::vector<uint32_t> read = ColumnsRead(expr);
  return std::ranges::any_of(alter_.retyped_columns, [&](const RetypedColumn& retyped) {
    return std::ranges::count(read, retyped.column) > 0;
  });
}

void Restructuring::RebindChecks() {
  for (CheckConstraint& check : alter_.after.checks) {
    const bool is_new = check.oid == 0;
    if (is_new || !ReadsRetyped(check.condition)) continue;
    check.condition = BindCondition(AsWritten(check.condition, before_, context_.catalog), "CHECK",
                                    {context_, scope_, "check constraints"});
    alter_.adds_constraints = true;
  }
}

void Restructuring::CheckForeignKeys() const {
  const Relation& table = alter_.after;
  const Catalog& catalog = context_.catalog;
  for (const ForeignKey& key : table.foreign_keys)
    CheckKeyTypes(key, table, key.parent == table.id ? table : *catalog.Find(key.parent));
  for (const RelationPtr& child : catalog.ReferrersOf(table.id)) {
    for (const ForeignKey& key : child->foreign_keys) {
      const bool is_dropped = std::ranges::count(alter_.cascading_keys, key.parent_key) > 0;
      if (child->id != table.id && key.parent == table.id && !is_dropped)
        CheckKeyTypes(key, *child, table);
    }
  }
}

bool Restructuring::Affects(const Relation& index) const {
  return RewritesRows(alter_) ||
         std::ranges::any_of(alter_.retyped_columns, [&](const RetypedColumn& retyped) {
           const uint32_t column = retyped.column;
           return IndexReadsColumn(index, column) &&
                  before_.columns[column].type != alter_.after.columns[column].type;
         });
}

// One that the statement adds has the new types already, but may be laid out for another key.
Relation Restructuring::Rebind(const Relation& index) const {
  const bool is_old = index.id != RelationId{};
  IndexDefinition definition = index.index;
  definition.columns.resize(definition.declared);
  std::vector<std::string> names;
  names.reserve(definition.declared);
  for (size_t i = 0; i < definition.declared; ++i) {
    names.push_back(index.columns[i].name);
    Expr& value = definition.columns[i];
    if (!is_old || !ReadsRetyped(value)) continue;
    value = BindIndexExpression(AsWritten(value, before_, context_.catalog), scope_, context_);
    CheckIndexable(value.type);
    if (i < definition.operator_classes.size())
      definition.operator_classes[i] =
          ChooseOperatorClass(definition.operator_classes[i], value.type);
  }
  if (std::optional<Expr>& predicate = definition.predicate; predicate && ReadsRetyped(*predicate))
    predicate =
        BindIndexPredicate(AsWritten(*predicate, before_, context_.catalog), scope_, context_);
  std::vector<SortOrder> orders = index.layout.key_orders;
  orders.resize(definition.declared);

  Relation laid_out =
      LayOutIndex(alter_.after, std::move(definition), std::move(orders), names,
                  is_old ? IncludedColumns(index, before_) : std::vector<uint32_t>());
  Relation rebound = index;
  rebound.columns = std::move(laid_out.columns);
  rebound.layout = std::move(laid_out.layout);
  rebound.index = std::move(laid_out.index);
  return rebound;
}

}  // namespace

void ChangeColumnType(const ast::AlterType& change, BoundAlter& alter, BindContext& context) {
  Relation& table = alter.after;
  const uint32_t index = ResolveColumn(change.column, table);
  ColumnDefinition& column = table.columns[index];
  if (std::ranges::count(alter.retyped_columns, index, &RetypedColumn::column) > 0) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("cannot alter type of column \"{}\" twice", column.name));
  }
  if (column.generated && change.conversion) {
    throw SqlError(SqlState::kInvalidTableDefinition,
                   "cannot specify USING when altering type of generated column");
  }
  column.type = ResolveType(change.type, context);
  CheckColumnType(table, column);
  Expr conversion = BindConversion(change, column, *alter.before, context);
  RefuseIfGenerationReads(table, index);
  RefuseIfWatermarkUses(table, index, "alter type of");
  if (std::ranges::count(table.layout.key, index) > 0) CheckIndexable(column.type);
  RetypeSequence(alter, index, context.catalog);
  if (column.default_value)
    column.default_value = Reassign(*column.default_value, "default for ", column, context);
  if (column.generated)
    column.generated = Reassign(*column.generated, "generation expression for ", column, context);

  Layout& layout = table.layout;
  layout.types[index] = column.type;
  if (!KeepsValues(conversion, index)) {
    alter.retyped_columns.push_back({index, std::move(conversion)});
    return;
  }
  alter.retyped_columns.push_back({index});
  if (const size_t first_added = layout.types.size() - layout.added.size(); index >= first_added) {
    Expr& older_value = layout.added[index - first_added];
    older_value = MakeCast(older_value, column.type);
  }
}

void DropPrimaryKey(Relation& table) {
  table.layout.key.clear();
  table.constraint_comments.erase(table.key_name);
  table.key_name.clear();
  table.key_index_comment.clear();
  table.oids.constraint = 0;
  table.oids.key_index = 0;
}

void FinishRestructuring(BoundAlter& alter, std::span<const RelationPtr> kept_indexes,
                         BindContext& context) {
  if (alter.after.kind != RelationKind::kTable) return;
  if (alter.after.layout.key.empty()) AddRowId(alter.after);
  if (alter.retyped_columns.empty() && !RewritesRows(alter) && !DropsPrimaryKey(alter)) return;

  Restructuring restructuring(alter, context);
  restructuring.RebindChecks();
  restructuring.CheckForeignKeys();
  std::vector<Relation> indexes;
  for (const RelationPtr& index : kept_indexes) {
    if (restructuring.Affects(*index)) indexes.push_back(restructuring.Rebind(*index));
  }
  for (const Relation& index : alter.new_indexes) indexes.push_back(restructuring.Rebind(index));
  alter.new_indexes = std::move(indexes);
}

bool DropsPrimaryKey(const BoundAlter& alter) {
  return HasPrimaryKey(*alter.before) && alter.after.oids.constraint == 0;
}

bool RewritesRows(const BoundAlter& alter) {
  const auto changes_values = [](const RetypedColumn& column) { return column.value.has_value(); };
  return alter.after.layout.key != alter.before->layout.key ||
         std::ranges::any_of(alter.retyped_columns, changes_values);
}

}  // namespace freshet
