#include "sql/binder/like_table.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/binder/bind_index.h"
#include "sql/binder/lookup.h"
#include "sql/binder/table_definer.h"
#include "sql/catalog/comments.h"
#include "sql/catalog/deparse.h"
#include "sql/catalog/index.h"
#include "sql/catalog/references.h"
#include "sql/catalog/shown_types.h"
#include "sql/expr/analyze.h"

namespace freshet {
namespace {

RelationPtr ResolveModel(const ast::QualifiedName& name, const Catalog& catalog) {
  CheckSchemaExists(name, catalog);
  RelationPtr model = FindRelation(name, catalog);
  if (model == nullptr || model->type.id == TypeId::kEnum) return ResolveRelation(name, catalog);
  const RelationKind kind = model->kind;
  if (kind != RelationKind::kIndex && kind != RelationKind::kSequence &&
      kind != RelationKind::kSink && !IsSecretOrConnection(kind) &&
      model->feed.kind != FeedKind::kDatabase)
    return model;
  throw SqlError(SqlState::kWrongObjectType,
                 fmt::format("relation \"{}\" is invalid in LIKE clause", model->name))
      .At(name.position);
}

// What a key of an index gives to the index's name. One that is there already gets a number.
void AddNamePart(const Expr& key, const Relation& table, std::vector<std::string>& parts) {
  std::string name = "expr";
  if (const auto* column = std::get_if<ColumnRef>(&key.node)) {
    name = table.columns[column->index].name;
  } else if (const auto* call = std::get_if<Call>(&key.node)) {
    if (absl::ascii_isalpha(call->function->name.front())) name = call->function->name;
  }
  std::string part = name;
  for (size_t number = 1; std::ranges::count(parts, part) > 0; ++number)
    part = name + std::to_string(number);
  parts.push_back(std::move(part));
}

}  // namespace

LikeClause::LikeClause(const ast::LikeTable& written, Relation& table, BindContext& context)
    : written_(written),
      model_(ResolveModel(written.table, context.catalog)),
      table_(table),
      context_(context) {
  context.relations_read.insert(model_->id);
  auto place = static_cast<uint32_t>(table.columns.size());
  places_.reserve(model_->columns.size());
  for (const ColumnDefinition& column : model_->columns)
    places_.push_back(column.hidden ? 0 : place++);
}

void LikeClause::CopyColumns() {
  for (const ColumnDefinition& column : model_->columns) {
    if (column.hidden) continue;
    AddColumn(table_, {column.name, ShownType(*model_, column), column.not_null});
    ColumnDefinition& copy = table_.columns.back();
    if (written_.defaults) copy.default_value = column.default_value;
    copy.sequence = SequenceOfCopy(column);
    if (written_.generated && column.generated)
      copy.generated = RemapColumns(*column.generated, places_);
    if (written_.comments) copy.comment = column.comment;
  }
}

// The copy of a serial column draws from the model's sequence. An identity gets one of its own.
std::optional<Sequence> LikeClause::SequenceOfCopy(const ColumnDefinition& column) const {
  if (!column.sequence) return std::nullopt;
  const bool is_serial = column.sequence->kind == SequenceKind::kSerial;
  if (!(is_serial ? written_.defaults : written_.identity)) return std::nullopt;
  return Sequence{is_serial ? column.sequence->id : RelationId{}, column.sequence->kind};
}

std::optional<ast::Key> LikeClause::PrimaryKey() const {
  if (!written_.indexes || !HasPrimaryKey(*model_)) return std::nullopt;
  ast::Key key{.position = written_.table.position};
  key.columns.reserve(model_->layout.key.size());
  for (const uint32_t column : model_->layout.key)
    key.columns.push_back({model_->columns[column].name, key.position});
  return key;
}

void LikeClause::CopyChecks() {
  if (!written_.constraints) return;
  for (const CheckConstraint& check : model_->checks) {
    if (std::ranges::count(table_.checks, check.name, &CheckConstraint::name) > 0) {
      throw SqlError(SqlState::kDuplicateObject,
                     fmt::format(R"(constraint "{}" for relation "{}" already exists)", check.name,
                                 table_.name));
    }
    table_.checks.push_back({check.name, RemapColumns(check.condition, places_)});
    const std::string_view comment = ConstraintComment(*model_, check.name);
    if (written_.comments && !comment.empty()) table_.constraint_comments[check.name] = comment;
  }
  std::ranges::sort(table_.checks, {}, &CheckConstraint::name);
}

void LikeClause::CopyIndexes(std::vector<Relation>& indexes) {
  if (!written_.indexes) return;
  if (written_.comments && HasPrimaryKey(*model_))
    table_.key_index_comment = model_->key_index_comment;
  for (const RelationPtr& index : context_.catalog.IndexesOf(model_->id))
    indexes.push_back(CopyIndex(*index, indexes));
}

Relation LikeClause::CopyIndex(const Relation& index, std::span<const Relation> others) const {
  IndexDefinition definition = index.index;
  definition.columns.erase(definition.columns.begin() + definition.declared,
                           definition.columns.end());
  std::vector<SortOrder> orders = index.layout.key_orders;
  orders.resize(definition.declared);
  if (definition.predicate) definition.predicate = RemapColumns(*definition.predicate, places_);

  std::vector<std::string> names;
  std::vector<std::string> name_parts;
  names.reserve(definition.declared);
  for (Expr& key : definition.columns) {
    key = RemapColumns(key, places_);
    const auto* column = std::get_if<ColumnRef>(&key.node);
    names.push_back(column != nullptr ? table_.columns[column->index].name
                                      : index.columns[names.size()].name);
    AddNamePart(key, table_, name_parts);
  }
  std::vector<uint32_t> included = IncludedColumns(index, *model_);
  for (uint32_t& column : included) {
    column = places_[column];
    name_parts.push_back(table_.columns[column].name);
  }

  Relation copy = LayOutIndex(table_, std::move(definition), std::move(orders), names, included);
  const auto is_taken = [&](const std::string& name) {
    return context_.catalog.Find(table_.schema, name) != nullptr ||
           std::ranges::count(others, name, &Relation::name) > 0;
  };
  copy.name =
      MakeUpName(table_.name, name_parts, index.index.is_constraint ? "key" : "idx", is_taken);
  copy.storage_parameters = index.storage_parameters;
  if (written_.comments) copy.comment = index.comment;
  return copy;
}

}  // namespace freshet
