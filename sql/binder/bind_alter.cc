#include "sql/binder/bind_alter.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/binder/bind_ddl.h"
#include "sql/binder/bind_feed.h"
#include "sql/binder/bind_options.h"
#include "sql/binder/bind_sequence.h"
#include "sql/binder/bind_watermark.h"
#include "sql/binder/lookup.h"
#include "sql/binder/restructure.h"
#include "sql/binder/storage_parameters.h"
#include "sql/binder/table_definer.h"
#include "sql/binder/write_target.h"
#include "sql/catalog/deparse.h"
#include "sql/catalog/dependencies.h"
#include "sql/catalog/index.h"
#include "sql/catalog/references.h"
#include "sql/catalog/temporary.h"
#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/functions/function.h"
#include "sql/parser/errors.h"

namespace freshet {
namespace {

bool Reads(const Expr& expr, uint32_t column) {
  return std::ranges::count(ColumnsRead(expr), column) > 0;
}

// The table's key, which each index also holds, does not count.
bool DeclaresColumn(const Relation& index, const Relation& table, uint32_t column) {
  const IndexDefinition& definition = index.index;
  const auto reads = [column](const Expr& expr) { return Reads(expr, column); };
  return std::ranges::any_of(std::span(definition.columns).first(definition.declared), reads) ||
         (definition.predicate && reads(*definition.predicate)) ||
         std::ranges::count(IncludedColumns(index, table), column) > 0;
}

std::vector<ast::Name> ColumnsForConstraint(const Relation& index, const Relation& table) {
  const IndexDefinition& definition = index.index;
  const auto unfit = [&](std::string_view problem) {
    return SqlError(SqlState::kWrongObjectType, fmt::format("\"{}\" {}", index.name, problem))
        .WithDetail("Cannot create a primary key or unique constraint using such an index.");
  };
  if (definition.is_constraint) {
    throw SqlError(SqlState::kObjectNotInPrerequisiteState,
                   fmt::format("index \"{}\" is already associated with a constraint", index.name));
  }
  if (!definition.unique) throw unfit("is not a unique index");
  if (definition.predicate) throw unfit("is a partial index");
  if (!IncludedColumns(index, table).empty()) throw NotSupported("INCLUDE on a constraint", 0);
  std::vector<ast::Name> names;
  names.reserve(definition.declared);
  for (size_t i = 0; i < definition.declared; ++i) {
    const auto* column = std::get_if<ColumnRef>(&definition.columns[i].node);
    if (column == nullptr) throw unfit("contains expressions");
    const SortOrder order = index.layout.key_orders[i];
    if (order.descending || order.nulls_first)
      throw unfit("does not have default sorting behavior");
    names.push_back({table.columns[column->index].name});
  }
  return names;
}

// Applies the actions in turn to `bound.after`.
class Alteration {
 public:
  Alteration(BoundAlter& bound, BindContext& context)
      : bound_(bound),
        relation_(bound.after),
        context_(context),
        indexes_(context.catalog.IndexesOf(bound.after.id)) {}

  void operator()(const ast::Rename& rename);
  void operator()(const ast::AddElements& addition);
  void operator()(const ast::DropElement& removal);
  void operator()(const ast::AlterDefault& change);
  void operator()(const ast::AlterNotNull& change);
  void operator()(const ast::AlterIdentity& change) { AlterIdentity(bound_, change, context_); }
  void operator()(const ast::SequenceOptions& options) {
    AlterSequence(relation_, options, context_);
  }
  void operator()(const ast::AlterConstraint& change);
  void operator()(const ast::SetSchema& move);
  void operator()(const ast::AlterType& change) { ChangeColumnType(change, bound_, context_); }
  void operator()(const ast::AlterStorage& change) { AlterStorage(relation_, change); }
  void operator()(const ast::AlterSecret& change) { ChangeSecret(change, relation_); }
  void operator()(const ast::AlterConnection& change) {
    if (relation_.kind == RelationKind::kConnection)
      return ChangeConnection(change, relation_, context_.catalog);
    ChangeLogin(change, relation_, context_.catalog);
  }
  void operator()(const ast::Resnapshot& /*resnapshot*/) {
    RequireCapturedDatabase(relation_);
    bound_.resnapshots = true;
  }
  void operator()(const ast::AddLabel& addition) {
    throw NotSupported("adding a label to an enum", addition.label.position);
  }

  bool Finds(const ast::DropElement& removal) {
    if (removal.is_constraint) return Definer().HasConstraint(removal.name.text);
    return FindColumn(removal.name.text, relation_).has_value();
  }

  void Finish() { FinishRestructuring(bound_, indexes_, context_); }

 private:
  TableDefiner Definer() { return {relation_, bound_.new_indexes, context_, indexes_}; }
  std::string Subject(std::string_view kind, std::string_view name) const {
    return fmt::format(R"({} "{}" of relation "{}")", kind, name, relation_.name);
  }

  void RenameColumn(const ast::Rename& rename);
  void RenameConstraint(const ast::Rename& rename);
  void AddKeyUsingIndex(const ast::Key& key, const ast::Name& index_name, bool is_primary);
  void FillOlderRows(uint32_t index);
  void DropColumn(uint32_t index, const ast::DropElement& removal);
  bool DropConstraint(const ast::Name& name);
  void DropIndexesIf(const std::function<bool(const Relation&)>& is_doomed);

  BoundAlter& bound_;
  Relation& relation_;
  BindContext& context_;
  std::vector<RelationPtr> indexes_;  // Those that it had, and still has.
};

void Alteration::operator()(const ast::Rename& rename) {
  switch (rename.part) {
    case ast::Rename::Part::kColumn:
      return RenameColumn(rename);
    case ast::Rename::Part::kConstraint:
      return RenameConstraint(rename);
    case ast::Rename::Part::kRelation:
      break;
  }
  if (rename.to.text == relation_.name) {
    throw SqlError(SqlState::kDuplicateTable,
                   fmt::format("relation \"{}\" already exists", relation_.name));
  }
  relation_.name = rename.to.text;
}

void Alteration::operator()(const ast::SetSchema& move) {
  if (relation_.kind == RelationKind::kIndex) {
    throw SqlError(SqlState::kWrongObjectType,
                   fmt::format("cannot change schema of index \"{}\"", relation_.name))
        .WithHint("Change the schema of the table instead.");
  }
  if (relation_.sequence.table != RelationId{})
    throw SqlError(SqlState::kFeatureNotSupported,
                   "cannot move an owned sequence into another schema");
  const std::string& schema = move.schema.text;
  if (!IsTemporarySchema(schema)) CheckSchemaExists({.schema = schema}, context_.catalog);
  if (IsSystemSchema(schema))
    throw NotSupported("moving a relation into a system schema", move.schema.position);
  relation_.schema = schema;
  CheckStaysInPlace(*bound_.before, relation_);
}

void Alteration::RenameColumn(const ast::Rename& rename) {
  if (relation_.kind == RelationKind::kSource) {
    throw NotSupported("renaming a column of a source", rename.from.position)
        .WithHint("Its name says which field of a record it reads. A view can give it another.");
  }
  if (relation_.kind == RelationKind::kSink || relation_.kind == RelationKind::kIndex ||
      relation_.kind == RelationKind::kSequence)
    throw WrongKind(relation_, RelationKind::kTable);
  const uint32_t column = ResolveColumn(rename.from, relation_);
  if (FindColumn(rename.to.text, relation_))
    throw SqlError(SqlState::kDuplicateColumn,
                   Subject("column", rename.to.text) + " already exists");
  relation_.columns[column].name = rename.to.text;
}

void Alteration::RenameConstraint(const ast::Rename& rename) {
  const std::string& from = rename.from.text;
  Definer().CheckNameIsFree(rename.to.text);
  const auto check = std::ranges::find(relation_.checks, from, &CheckConstraint::name);
  const auto key = std::ranges::find_if(indexes_, [&](const RelationPtr& index) {
    return index->index.is_constraint && index->name == from;
  });
  if (from == relation_.key_name) {
    relation_.key_name = rename.to.text;
  } else if (check != relation_.checks.end()) {
    check->name = rename.to.text;
    std::ranges::sort(relation_.checks, {}, &CheckConstraint::name);
  } else if (const auto foreign =
                 std::ranges::find(relation_.foreign_keys, from, &ForeignKey::name);
             foreign != relation_.foreign_keys.end()) {
    foreign->name = rename.to.text;
  } else if (key != indexes_.end()) {
    // The constraint goes by the name of its index, which is then what is altered.
    bound_.before = *key;
    relation_ = **key;
    relation_.name = rename.to.text;
  } else {
    throw SqlError(SqlState::kUndefinedObject, Subject("constraint", from) + " does not exist");
  }
}

void Alteration::operator()(const ast::AddElements& addition) {
  const ast::TableElements& elements = addition.elements;
  for (const ast::ColumnDefinition& column : elements.columns) {
    if (!FindColumn(column.name.text, relation_)) continue;
    const std::string message = Subject("column", column.name.text) + " already exists";
    if (!addition.if_not_exists) throw SqlError(SqlState::kDuplicateColumn, message);
    bound_.notices.push_back(message + ", skipping");
    return;
  }
  const bool is_primary = !elements.primary_keys.empty();
  for (const ast::Key& key : is_primary ? elements.primary_keys : elements.unique_keys) {
    if (key.index) return AddKeyUsingIndex(key, *key.index, is_primary);
  }
  const auto first_new = static_cast<uint32_t>(relation_.columns.size());
  Definer().Extend(elements);
  AddColumnSequences(relation_, elements, bound_.sequences, context_);
  for (uint32_t index = first_new; index < relation_.columns.size(); ++index) FillOlderRows(index);
  if (std::ranges::count(elements.checks, false, &ast::Check::not_valid) > 0)
    bound_.adds_constraints = true;
}

// A primary key needs no index, and a UNIQUE constraint builds its own in this one's place.
void Alteration::AddKeyUsingIndex(const ast::Key& key, const ast::Name& index_name,
                                  bool is_primary) {
  const std::string& name = index_name.text;
  const auto found =
      std::ranges::find_if(indexes_, [&](const RelationPtr& index) { return index->name == name; });
  if (found == indexes_.end()) {
    throw SqlError(SqlState::kUndefinedObject, fmt::format("index \"{}\" does not exist", name))
        .At(key.position);
  }
  const RelationPtr index = *found;
  ast::Key spelt_out{.constraint_name = key.constraint_name.value_or(name),
                     .columns = ColumnsForConstraint(*index, *bound_.before),
                     .position = key.position,
                     .nulls_distinct = index->index.nulls_distinct};
  if (spelt_out.constraint_name != name) {
    bound_.notices.push_back(
        fmt::format(R"(ALTER TABLE / ADD CONSTRAINT USING INDEX will rename index "{}" to "{}")",
                    name, key.constraint_name.value_or(name)));
  }
  DropIndexesIf([&](const Relation& other) { return other.id == index->id; });
  ast::TableElements elements;
  (is_primary ? elements.primary_keys : elements.unique_keys).push_back(std::move(spelt_out));
  Definer().Extend(elements);
}

void Alteration::FillOlderRows(uint32_t index) {
  const ColumnDefinition& column = relation_.columns[index];
  Expr value = FoldConstants(DefaultOf(column, context_));
  if (column.sequence || column.generated) {
    bound_.filled_columns.push_back({index});
  } else if (VolatilityOf(value) == Volatility::kVolatile) {
    bound_.filled_columns.push_back({index, std::exchange(value, MakeNull(column.type))});
  }
  const Value* constant = ConstantValueOf(value);
  if (column.not_null && (constant == nullptr || constant->is_null()))
    bound_.adds_constraints = true;
  relation_.layout.added.push_back(std::move(value));
}

void Alteration::operator()(const ast::DropElement& removal) {
  const size_t first_dropped = bound_.dropped_indexes.size();
  const bool had_key = HasPrimaryKey(relation_);
  bool found = false;
  if (removal.is_constraint) {
    found = DropConstraint(removal.name);
  } else if (const std::optional<uint32_t> column = FindColumn(removal.name.text, relation_)) {
    DropColumn(*column, removal);
    found = true;
  }
  for (size_t i = first_dropped; removal.cascade && i < bound_.dropped_indexes.size(); ++i)
    bound_.cascading_keys.push_back(bound_.dropped_indexes[i]);
  if (removal.cascade && had_key && !HasPrimaryKey(relation_))
    bound_.cascading_keys.push_back(relation_.id);
  if (found) return;
  const std::string message =
      Subject(removal.is_constraint ? "constraint" : "column", removal.name.text) +
      " does not exist";
  if (!removal.if_exists) {
    throw SqlError(removal.is_constraint ? SqlState::kUndefinedObject : SqlState::kUndefinedColumn,
                   message);
  }
  bound_.notices.push_back(message + ", skipping");
}

void Alteration::DropColumn(uint32_t index, const ast::DropElement& removal) {
  RefuseIfWatermarkUses(relation_, index, "drop");
  if (std::ranges::count(relation_.layout.key, index) > 0) DropPrimaryKey(relation_);
  ColumnDefinition& column = relation_.columns[index];
  for (uint32_t other = 0; other < relation_.columns.size(); ++other) {
    const ColumnDefinition& reader = relation_.columns[other];
    if (!reader.generated || !Reads(*reader.generated, index)) continue;
    if (!removal.cascade) {
      throw SqlError(
          SqlState::kDependentObjectsStillExist,
          fmt::format("cannot drop column {} of table {} because other objects depend on it",
                      column.name, relation_.name))
          .WithDetail(fmt::format("Column {} is generated from it.", reader.name))
          .WithHint("Use DROP ... CASCADE to drop the dependent objects too.");
    }
    bound_.notices.push_back(
        fmt::format("drop cascades to column {} of table {}", reader.name, relation_.name));
    DropColumn(other, removal);
  }
  std::erase_if(relation_.checks,
                [index](const CheckConstraint& check) { return Reads(check.condition, index); });
  std::erase_if(relation_.foreign_keys, [index](const ForeignKey& key) {
    return std::ranges::count(key.columns, index) > 0;
  });
  DropIndexesIf(
      [&](const Relation& other) { return DeclaresColumn(other, *bound_.before, index); });
  bound_.dropped_columns.push_back({index, column.name, removal.cascade});
  column = {.type = column.type, .hidden = true};
}

bool Alteration::DropConstraint(const ast::Name& name) {
  if (name.text == relation_.key_name) {
    DropPrimaryKey(relation_);
    return true;
  }
  const auto count = [this] {
    return relation_.checks.size() + relation_.foreign_keys.size() + indexes_.size() +
           bound_.new_indexes.size();
  };
  const size_t before = count();
  std::erase_if(relation_.checks,
                [&](const CheckConstraint& check) { return check.name == name.text; });
  std::erase_if(relation_.foreign_keys,
                [&](const ForeignKey& key) { return key.name == name.text; });
  DropIndexesIf(
      [&](const Relation& index) { return index.index.is_constraint && index.name == name.text; });
  return count() < before;
}

void Alteration::DropIndexesIf(const std::function<bool(const Relation&)>& is_doomed) {
  std::erase_if(bound_.new_indexes, is_doomed);
  for (const RelationPtr& index : std::exchange(indexes_, {})) {
    if (is_doomed(*index)) {
      bound_.dropped_indexes.push_back(index->id);
    } else {
      indexes_.push_back(index);
    }
  }
}

void Alteration::operator()(const ast::AlterDefault& change) {
  ColumnDefinition& column = relation_.columns[ResolveColumn(change.column, relation_)];
  if (column.generated || (column.sequence && column.sequence->kind != SequenceKind::kSerial)) {
    throw SqlError(SqlState::kSyntaxError,
                   fmt::format("{} is {} column", Subject("column", column.name),
                               column.generated ? "a generated" : "an identity"));
  }
  const bool is_being_filled = std::ranges::any_of(
      bound_.filled_columns,
      [&](const FilledColumn& filled) { return &relation_.columns[filled.column] == &column; });
  if (column.sequence && is_being_filled)
    throw NotSupported("changing the default of a serial column as it is added",
                       change.column.position);
  column.sequence.reset();
  column.default_value.reset();
  if (change.value) column.default_value = BindDefault(*change.value, column, context_);
  TieDefaultToSequences(column, relation_, context_.catalog);
}

void Alteration::operator()(const ast::AlterNotNull& change) {
  const uint32_t index = ResolveColumn(change.column, relation_);
  ColumnDefinition& column = relation_.columns[index];
  if (!change.not_null && column.sequence && column.sequence->kind != SequenceKind::kSerial)
    throw SqlError(SqlState::kSyntaxError,
                   Subject("column", column.name) + " is an identity column");
  if (!change.not_null && std::ranges::count(relation_.layout.key, index) > 0) {
    throw SqlError(SqlState::kInvalidTableDefinition,
                   fmt::format("column \"{}\" is in a primary key", column.name));
  }
  if (change.not_null && !column.not_null) bound_.adds_constraints = true;
  column.not_null = change.not_null;
}

void Alteration::operator()(const ast::AlterConstraint& change) {
  const std::string& name = change.name.text;
  if (!Definer().HasConstraint(name))
    throw SqlError(SqlState::kUndefinedObject, Subject("constraint", name) + " does not exist");
  const auto key = std::ranges::find(relation_.foreign_keys, name, &ForeignKey::name);
  const auto check = std::ranges::find(relation_.checks, name, &CheckConstraint::name);
  if (key != relation_.foreign_keys.end()) {
    key->deferral = change.deferral.value_or(key->deferral);
    if (!change.deferral && !std::exchange(key->validated, true))
      bound_.checked_keys.push_back(name);
  } else if (check != relation_.checks.end() && !change.deferral) {
    if (!std::exchange(check->validated, true)) bound_.adds_constraints = true;
  } else {
    throw SqlError(SqlState::kWrongObjectType,
                   fmt::format("{} is not a foreign key{} constraint", Subject("constraint", name),
                               change.deferral ? "" : " or check"));
  }
}

bool SuitsFedTable(const ast::Alter::Action& action) {
  if (const auto* rename = std::get_if<ast::Rename>(&action))
    return rename->part == ast::Rename::Part::kRelation;
  return std::holds_alternative<ast::SetSchema>(action) ||
         std::holds_alternative<ast::AlterConnection>(action);
}

// As in PostgreSQL, ALTER TABLE can rename or move any kind of relation.
void CheckKind(const ast::Alter& alter, const Relation& relation) {
  RefuseIfSystem(relation);
  if (relation.dialect == SqlDialect::kKsql &&
      !std::holds_alternative<ast::SetSchema>(alter.actions.front())) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("cannot alter \"{}\" outside ksqlDB's dialect, which defined it",
                               relation.name));
  }
  const bool only_renames = std::holds_alternative<ast::Rename>(alter.actions.front()) ||
                            std::holds_alternative<ast::SetSchema>(alter.actions.front());
  const bool takes_any = alter.kind == ast::ObjectKind::kTable && only_renames &&
                         relation.kind != RelationKind::kType &&
                         !IsSecretOrConnection(relation.kind);
  const bool is_source = alter.kind == ast::ObjectKind::kSource && PassesForSource(relation);
  if (!takes_any && !is_source && relation.kind != KindOf(alter.kind))
    throw WrongKind(relation, KindOf(alter.kind));
  if (!std::ranges::all_of(alter.actions, SuitsFedTable)) RefuseIfFed(relation, "alter");
}

// In PostgreSQL a primary key is an index too, which goes by the name of the constraint.
RelationPtr FindTableByKeyName(const ast::QualifiedName& name, const Catalog& catalog) {
  const std::span<const std::string> schemas =
      name.schema.empty() ? std::span<const std::string>(catalog.search_path())
                          : std::span(&name.schema, 1);
  for (const std::string& schema : schemas) {
    for (const auto& [id, relation] : catalog.relations()) {
      if (catalog.Shows(*relation) && relation->schema == schema && relation->key_name == name.name)
        return relation;
    }
  }
  return nullptr;
}

BoundAlter BindKeyRename(const ast::Alter& alter, const RelationPtr& table, BindContext& context) {
  BoundAlter bound{.kind = RelationKind::kIndex, .before = table, .after = *table};
  const ast::Name& name = std::get<ast::Rename>(alter.actions.front()).to;
  Alteration(bound, context)(ast::Rename{ast::Rename::Part::kConstraint, {table->key_name}, name});
  return bound;
}

BoundAlter BindSchemaRename(const ast::Alter& alter, const Catalog& catalog) {
  CheckSchemaExists({.schema = alter.name.name}, catalog);
  BoundAlter bound{.kind = RelationKind::kSchema, .before = catalog.Find("", alter.name.name)};
  if (IsSystemSchema(alter.name.name))
    throw NotSupported("renaming a system schema", alter.name.position);
  bound.after = *bound.before;
  bound.after.name = std::get<ast::Rename>(alter.actions.front()).to.text;
  if (catalog.HasSchema(bound.after.name)) throw NameTaken(bound.after, bound.after);
  CheckSchemaName(bound.after.name);
  return bound;
}

}  // namespace

BoundAlter BindAlter(const ast::Alter& alter, BindContext& context) {
  context.parameters.Forbid();
  if (alter.kind == ast::ObjectKind::kSchema) return BindSchemaRename(alter, context.catalog);
  BoundAlter bound{.kind = KindOf(alter.kind), .before = FindRelation(alter.name, context.catalog)};
  if (bound.before == nullptr) {
    const auto* rename = std::get_if<ast::Rename>(&alter.actions.front());
    if (alter.kind == ast::ObjectKind::kIndex && rename != nullptr &&
        rename->part == ast::Rename::Part::kRelation) {
      if (const RelationPtr table = FindTableByKeyName(alter.name, context.catalog))
        return BindKeyRename(alter, table, context);
    }
    const bool has_noun = IsSecretOrConnection(bound.kind);
    const std::string message =
        fmt::format("{} \"{}\" does not exist", has_noun ? KindName(bound.kind) : "relation",
                    Spelling(alter.name));
    if (!alter.if_exists) {
      CheckSchemaExists(alter.name, context.catalog);
      throw SqlError(has_noun ? SqlState::kUndefinedObject : SqlState::kUndefinedTable, message);
    }
    bound.notices.push_back(message + ", skipping");
    return bound;
  }
  CheckKind(alter, *bound.before);
  bound.after = *bound.before;
  Alteration alteration(bound, context);

  // As in PostgreSQL, what the table had is dropped first, and types change before all the rest.
  std::vector<const ast::Alter::Action*> actions;
  actions.reserve(alter.actions.size());
  for (const ast::Alter::Action& action : alter.actions) actions.push_back(&action);
  const auto rest = std::ranges::stable_partition(actions, [&](const ast::Alter::Action* action) {
    if (const auto* change = std::get_if<ast::AlterDefault>(action))
      return !change->value && FindColumn(change->column.text, bound.after).has_value();
    const auto* removal = std::get_if<ast::DropElement>(action);
    return removal != nullptr && (removal->if_exists || alteration.Finds(*removal));
  });
  std::ranges::stable_partition(rest, [](const ast::Alter::Action* action) {
    return std::holds_alternative<ast::AlterType>(*action);
  });
  for (const ast::Alter::Action* action : actions) std::visit(alteration, *action);
  alteration.Finish();
  return bound;
}

}  // namespace freshet
