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
#include "sql/expr/analyze.h"
#include "sql/parser/parse_expr.h"
#include "sql/parser/parse_type.h"

namespace freshet {
namespace {

RelationPtr ResolveModel(const ast::QualifiedName& name, const Catalog& catalog) {
  CheckSchemaExists(name, catalog);
  RelationPtr model = FindRelation(name, catalog);
  if (model == nullptr || model->type.id == TypeId::kEnum) return ResolveRelation(name, catalog);
  const RelationKind kind = model->kind;
  if (kind != RelationKind::kIndex && kind != RelationKind::kSequence &&
      kind != RelationKind::kSink)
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

void LikeClause::CopyColumns(const AddWritten& add_written) {
  for (uint32_t index = 0; index < model_->columns.size(); ++index) {
    const ColumnDefinition& column = model_->columns[index];
    if (column.hidden) continue;
    if (written_.identity && column.sequence && column.sequence->kind != SequenceKind::kSerial) {
      add_written(AsIdentity(column, *column.sequence));
    } else {
      AddColumn(table_, {column.name, column.type, column.not_null, DefaultOf(index)});
    }
    ColumnDefinition& copy = table_.columns.back();
    if (written_.generated && column.generated)
      copy.generated = RemapColumns(*column.generated, places_);
    if (written_.comments) copy.comment = column.comment;
  }
}

ast::ColumnDefinition LikeClause::AsIdentity(const ColumnDefinition& column,
                                             const Sequence& sequence) const {
  const std::string type = DeparseType(column.type, context_.catalog);
  TokenStream in(type);
  ast::ColumnDefinition copy{{column.name, written_.table.position}, ParseTypeName(in)};
  copy.identity = ast::Identity{sequence.kind == SequenceKind::kIdentityAlways,
                                {.start = sequence.start, .increment = sequence.increment}};
  return copy;
}

// The copy of a serial column draws from the model's sequence.
std::optional<Expr> LikeClause::DefaultOf(uint32_t column) const {
  const ColumnDefinition& model = model_->columns[column];
  if (!written_.defaults) return std::nullopt;
  if (!model.sequence) return model.default_value;
  const std::optional<std::string> text = DeparseDefault(*model_, column, context_.catalog);
  if (!text) return std::nullopt;
  TokenStream in(*text);
  return BindDefault(ParseExpr(in), model, context_);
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
