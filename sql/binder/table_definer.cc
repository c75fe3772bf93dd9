#include "sql/binder/table_definer.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/binder/bind_expr.h"
#include "sql/binder/bind_foreign_key.h"
#include "sql/binder/bind_index.h"
#include "sql/binder/bind_sequence.h"
#include "sql/binder/bind_subquery.h"
#include "sql/binder/bind_watermark.h"
#include "sql/binder/like_table.h"
#include "sql/binder/maintainable.h"
#include "sql/binder/storage_parameters.h"
#include "sql/binder/type_names.h"
#include "sql/binder/write_target.h"
#include "sql/catalog/index.h"
#include "sql/catalog/part_oids.h"
#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/expr/reg_casts.h"
#include "sql/functions/function.h"
#include "sql/parser/errors.h"

namespace freshet {
namespace {

constexpr std::string_view kRowIdColumn = "_row_id";

SequenceKind KindOfSequence(const ast::ColumnDefinition& column) {
  if (!column.identity) return SequenceKind::kSerial;
  return column.identity->always ? SequenceKind::kIdentityAlways : SequenceKind::kIdentityByDefault;
}

SqlError SeveralPrimaryKeys(const Relation& table, const ast::Key& key) {
  return SqlError(SqlState::kInvalidTableDefinition,
                  fmt::format("multiple primary keys for table \"{}\" are not allowed", table.name))
      .At(key.position);
}

// Tells a cast that was written from the one to the column's type, which pg_get_expr leaves out.
Located WithWrittenCast(Located value) {
  if (auto* cast = std::get_if<Cast>(&value.expr.node)) cast->is_explicit = true;
  return value;
}

}  // namespace

// A reg value holds its object's name, which a later rename would leave stale.
void CheckColumnType(const Relation& relation, const ColumnDefinition& column) {
  if (column.type == TypeId::kVoid) {
    throw SqlError(SqlState::kInvalidTableDefinition,
                   fmt::format("column \"{}\" has pseudo-type void", column.name));
  }
  if (relation.kind == RelationKind::kView || !HoldsRegValues(column.type)) return;
  throw SqlError(SqlState::kFeatureNotSupported,
                 fmt::format("a stored column of type {} is not supported", TypeName(column.type)))
      .WithHint("Store the oid or the text.");
}

void AddColumn(Relation& relation, ColumnDefinition column) {
  CheckColumnType(relation, column);
  const bool has_row_id = !relation.layout.key.empty() && !HasPrimaryKey(relation);
  if (relation.columns.size() - (has_row_id ? 1 : 0) >= kMaxColumns) {
    throw SqlError(SqlState::kTooManyColumns,
                   fmt::format("tables can have at most {} columns", kMaxColumns));
  }
  if (FindColumn(column.name, relation)) {
    throw SqlError(SqlState::kDuplicateColumn,
                   fmt::format("column \"{}\" specified more than once", column.name));
  }
  if (relation.kind == RelationKind::kTable || relation.kind == RelationKind::kSource)
    relation.layout.types.push_back(column.type);
  relation.columns.push_back(std::move(column));
}

void AddRowId(Relation& table) {
  table.layout.arrangement = Arrangement::kKeyed;
  // A table that was given a primary key has kept the place of its row id.
  for (uint32_t place = 0; place < table.columns.size(); ++place) {
    if (!table.columns[place].hidden || IsDroppedColumn(table, place)) continue;
    table.layout.key = {place};
    table.columns[place].not_null = true;
    return;
  }
  if (table.id != RelationId{}) table.layout.added.push_back(MakeNull(TypeId::kInt64));
  table.layout.key = {static_cast<uint32_t>(table.columns.size())};
  table.layout.types.emplace_back(TypeId::kInt64);
  table.columns.push_back({.name = std::string(kRowIdColumn),
                           .type = TypeId::kInt64,
                           .not_null = true,
                           .hidden = true});
}

Expr BindDefault(const ast::Expr& written, const ColumnDefinition& column, BindContext& context) {
  if (const ast::Expr* name = FindColumnName(written)) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   "cannot use column reference in DEFAULT expression")
        .At(name->position);
  }
  const Scope no_columns;
  Located value = BindExpr(written, {context, no_columns, "DEFAULT expressions"});
  RefuseSubqueries(value.expr, "DEFAULT expression", context);
  return CoerceToColumn(WithWrittenCast(std::move(value)), column, "default expression",
                        context.parameters);
}

Expr BindGeneration(const ast::Expr& written, const Relation& table, const ColumnDefinition* column,
                    BindContext& context) {
  const Scope scope = Scope::OfRelation(table);
  Located value = BindExpr(written, {context, scope, "column generation expressions"});
  RefuseSubqueries(value.expr, "column generation expression", context);
  for (const uint32_t read : ColumnsRead(value.expr)) {
    if (!table.columns[read].generated) continue;
    throw SqlError(SqlState::kInvalidObjectDefinition,
                   fmt::format("cannot use generated column \"{}\" in column generation expression",
                               table.columns[read].name))
        .At(value.position);
  }
  const bool is_fixed =
      table.dialect == SqlDialect::kFlink
          ? IsFixedOnceRead(value.expr)
          : VolatilityOf(value.expr) == Volatility::kImmutable || IsProcessingTime(value.expr);
  if (!is_fixed)
    throw SqlError(SqlState::kInvalidObjectDefinition, "generation expression is not immutable");
  if (column == nullptr) return CoerceUnknownToText(std::move(value), context.parameters);
  return CoerceToColumn(WithWrittenCast(std::move(value)), *column, "default expression",
                        context.parameters);
}

void FinishGeneratedColumn(const ast::ColumnDefinition& written, Relation& relation,
                           BindContext& context) {
  const uint32_t place = ResolveColumn(written.name, relation);
  ColumnDefinition& column = relation.columns[place];
  Expr value = BindGeneration(written.generated.value(), relation,
                              HasWrittenType(written) ? &column : nullptr, context);
  if (!HasWrittenType(written)) column.type = relation.layout.types[place] = value.type;
  column.generated = std::move(value);
  CheckColumnType(relation, column);
}

std::optional<TypeId> SerialType(const ast::TypeName& type) {
  const std::string& name = type.name.name;
  std::optional<TypeId> id;
  if (name == "smallserial" || name == "serial2") id = TypeId::kInt16;
  if (name == "serial" || name == "serial4") id = TypeId::kInt32;
  if (name == "bigserial" || name == "serial8") id = TypeId::kInt64;
  if (!id || !type.name.schema.empty() || !type.modifiers.empty()) return std::nullopt;
  if (type.is_array) throw NotSupported("an array of serial", type.name.position);
  return id;
}

void TableDefiner::Create(const ast::TableElements& elements) {
  std::vector<LikeClause> likes = AddColumns(elements);
  AddKeyOrRowId(elements.primary_keys, likes);
  for (LikeClause& like : likes) like.CopyChecks();
  for (const ast::Check& check : elements.checks) AddCheck(check);
  for (const ast::Key& key : elements.unique_keys) AddUniqueKey(key, /*may_be_redundant=*/true);
  for (const ast::ForeignKey& key : elements.foreign_keys) AddForeignKey(key);
  for (LikeClause& like : likes) like.CopyIndexes(indexes_);
}

void TableDefiner::AddKeyOrRowId(std::vector<ast::Key> keys, std::span<const LikeClause> likes) {
  for (const LikeClause& like : likes) {
    if (std::optional<ast::Key> key = like.PrimaryKey()) keys.push_back(std::move(*key));
  }
  if (keys.size() > 1) throw SeveralPrimaryKeys(table_, keys[1]);
  if (keys.empty()) {
    AddRowId(table_);
  } else {
    AddPrimaryKey(keys.front());
  }
}

void TableDefiner::Extend(const ast::TableElements& elements) {
  AddColumns(elements);
  if (!elements.primary_keys.empty()) {
    const ast::Key& key = elements.primary_keys.front();
    if (HasPrimaryKey(table_)) throw SeveralPrimaryKeys(table_, key);
    for (const uint32_t row_id : table_.layout.key) table_.columns[row_id].not_null = false;
    AddPrimaryKey(key);
  }
  for (const ast::Check& check : elements.checks) AddCheck(check);
  for (const ast::Key& key : elements.unique_keys) AddUniqueKey(key, /*may_be_redundant=*/false);
  for (const ast::ForeignKey& key : elements.foreign_keys) AddForeignKey(key);
}

void TableDefiner::CheckNameIsFree(const std::string& constraint) const {
  if (!HasConstraint(constraint)) return;
  throw SqlError(
      SqlState::kDuplicateObject,
      fmt::format(R"(constraint "{}" for relation "{}" already exists)", constraint, table_.name));
}

// A generated column may read those that are declared after it.
std::vector<LikeClause> TableDefiner::AddColumns(const ast::TableElements& elements) {
  std::vector<LikeClause> likes;
  const auto add_likes = [&](size_t place) {
    while (likes.size() < elements.likes.size() && elements.likes[likes.size()].place == place) {
      likes.emplace_back(elements.likes[likes.size()], table_, context_).CopyColumns();
    }
  };
  add_likes(0);
  for (size_t i = 0; i < elements.columns.size(); ++i) {
    AddWrittenColumn(elements.columns[i]);
    add_likes(i + 1);
  }
  for (const ast::ColumnDefinition& written : elements.columns) {
    if (written.generated) FinishGeneratedColumn(written, table_, context_);
  }
  return likes;
}

void TableDefiner::AddWrittenColumn(const ast::ColumnDefinition& written) {
  const std::optional<TypeId> serial = SerialType(written.type);
  ColumnDefinition column{written.name.text, serial.value_or(TypeId::kText), written.not_null};
  if (!serial && HasWrittenType(written)) column.type = ResolveType(written.type, context_);
  if (serial && (written.default_value || written.identity || written.generated)) {
    throw SqlError(SqlState::kSyntaxError,
                   fmt::format(R"(multiple default values specified for column "{}" of table "{}")",
                               column.name, table_.name));
  }
  if (serial || written.identity) {
    column.sequence = Sequence{.kind = KindOfSequence(written)};
    column.not_null = true;
  }
  if (written.default_value)
    column.default_value = BindDefault(*written.default_value, column, context_);
  TieDefaultToSequences(column, table_, context_.catalog);
  if (written.generated) column.generated = MakeNull(column.type);  // Until all columns are there.
  AddColumn(table_, std::move(column));
}

void TableDefiner::AddPrimaryKey(const ast::Key& key) {
  table_.layout.arrangement = Arrangement::kKeyed;
  table_.layout.key = ResolveKey(key, "primary key");
  for (const uint32_t column : table_.layout.key) table_.columns[column].not_null = true;
  table_.key_name = NameConstraint(key.constraint_name, {}, "pkey");
  Relation key_index{.kind = RelationKind::kIndex};  // There is none to keep the parameters.
  SetStorageParameters(key_index, key.storage_parameters);
}

void TableDefiner::AddUniqueKey(const ast::Key& key, bool may_be_redundant) {
  const std::vector<uint32_t> columns = ResolveKey(key, "unique");
  IndexDefinition definition{
      .unique = true, .nulls_distinct = key.nulls_distinct, .is_constraint = true};
  std::vector<std::string> names;
  for (const uint32_t column : columns) {
    definition.columns.push_back(MakeColumn(column, table_.columns[column].type));
    names.push_back(table_.columns[column].name);
  }
  const auto says_the_same = [&](const Relation& other) {
    return other.index.nulls_distinct == key.nulls_distinct &&
           std::ranges::equal(std::span(other.index.columns).first(other.index.declared),
                              definition.columns);
  };
  if (may_be_redundant && !key.constraint_name &&
      (columns == table_.layout.key || std::ranges::any_of(indexes_, says_the_same)))
    return;
  Relation index = LayOutIndex(table_, std::move(definition), {}, names, {});
  index.name = NameConstraint(key.constraint_name, names, "key");
  SetStorageParameters(index, key.storage_parameters);
  indexes_.push_back(std::move(index));
}

void TableDefiner::AddCheck(const ast::Check& check) {
  const Scope scope = Scope::OfRelation(table_);
  Expr condition = BindCondition(check.condition, "CHECK", {context_, scope, "check constraints"});
  RefuseSubqueries(condition, "check constraint", context_);
  std::vector<std::string> names;
  if (const std::vector<uint32_t> columns = ColumnsRead(condition); columns.size() == 1)
    names.push_back(table_.columns[columns.front()].name);
  // A table that is being created has no rows to leave unchecked.
  table_.checks.push_back({.name = NameConstraint(check.constraint_name, names, "check"),
                           .condition = std::move(condition),
                           .validated = !check.not_valid || table_.id == RelationId{}});
  std::ranges::sort(table_.checks, {}, &CheckConstraint::name);
}

void TableDefiner::AddForeignKey(const ast::ForeignKey& written) {
  ForeignKey key = BindForeignKey(written, table_, indexes_, context_.catalog);
  std::vector<std::string> names;
  names.reserve(key.columns.size());
  for (const uint32_t column : key.columns) names.push_back(table_.columns[column].name);
  key.name = NameConstraint(written.constraint_name, names, "fkey");
  table_.foreign_keys.push_back(std::move(key));
}

std::vector<uint32_t> TableDefiner::ResolveKey(const ast::Key& key, std::string_view kind) const {
  if (key.index) {
    throw SqlError(SqlState::kFeatureNotSupported, "cannot use an existing index in CREATE TABLE")
        .At(key.position);
  }
  std::vector<uint32_t> columns;
  for (const ast::Name& name : key.columns) {
    const std::optional<uint32_t> column = FindColumn(name.text, table_);
    if (!column) {
      throw SqlError(SqlState::kUndefinedColumn,
                     fmt::format("column \"{}\" named in key does not exist", name.text))
          .At(key.position);
    }
    if (std::ranges::count(columns, *column) > 0) {
      throw SqlError(SqlState::kDuplicateColumn,
                     fmt::format("column \"{}\" appears twice in {} constraint", name.text, kind))
          .At(key.position);
    }
    CheckIndexable(table_.columns[*column].type);
    columns.push_back(*column);
  }
  return columns;
}

bool TableDefiner::HasConstraint(const std::string& name) const {
  const auto is_old_key = [&](const RelationPtr& index) {
    return index->index.is_constraint && index->name == name;
  };
  return name == table_.key_name || std::ranges::any_of(old_indexes_, is_old_key) ||
         std::ranges::count(table_.checks, name, &CheckConstraint::name) > 0 ||
         std::ranges::count(table_.foreign_keys, name, &ForeignKey::name) > 0 ||
         std::ranges::count(indexes_, name, &Relation::name) > 0;
}

std::string TableDefiner::NameConstraint(const std::optional<std::string>& written,
                                         std::span<const std::string> columns,
                                         std::string_view suffix) const {
  if (written) {
    CheckNameIsFree(*written);
    return *written;
  }
  return MakeUpName(table_.name, columns, suffix, [this](const std::string& name) {
    return HasConstraint(name) || context_.catalog.Find(table_.schema, name) != nullptr;
  });
}

}  // namespace freshet
