#include "server/ksql/create.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "server/ksql/definitions.h"
#include "server/ksql/objects.h"
#include "server/ksql/query_jobs.h"
#include "server/statement/table_locks.h"
#include "sql/catalog/privileges.h"

namespace freshet {
namespace {

std::string CreateCommandId(const std::string& name, bool is_table) {
  return fmt::format("{}/`{}`/create", is_table ? "table" : "stream", name);
}

std::string QueryCreatedMessage(const std::string& id) { return "Created query with ID " + id; }

// One run of a CREATE. All that can be refused is, before a topic or a relation is made.
class Creation {
 public:
  Creation(const ast::KsqlCreate& create, const std::string& text, TopicProvider& topics,
           const StatementContext& context)
      : create_(create),
        text_(text),
        topics_(topics),
        context_(context),
        catalog_(*context.view.catalog),
        with_(create.options, create.query ? KsqlWithClause::Place::kCreateAs
                                           : KsqlWithClause::Place::kDeclaration),
        existing_(FindKsqlObject(create.name.text, catalog_)) {}

  std::optional<KsqlStatus> Run() {
    if (create_.or_replace) {
      RefuseIfReadOnly({create_.name.text, create_.is_table, create_.is_source}, "replace");
    }
    if (existing_ && (create_.if_not_exists || !create_.or_replace)) return SkipOrRefuse();
    if (!(existing_ ? TakeOver() : TakePlace())) return std::nullopt;
    return create_.query ? Derive() : Declare();
  }

 private:
  KsqlStatus Status(std::string message, std::optional<std::string> query_id = {}) const {
    return {create_.is_table ? "CREATE TABLE" : "CREATE STREAM",
            CreateCommandId(create_.name.text, create_.is_table), std::move(message),
            std::move(query_id)};
  }

  KsqlStatus SkipOrRefuse() const {
    const std::string taken =
        fmt::format("{} \"{}\" already exists", NounOf(*existing_), existing_->name);
    if (!create_.if_not_exists)
      throw SqlError(SqlState::kDuplicateTable, taken).At(create_.name.position);
    context_.output.Warn(SqlError(SqlState::kDuplicateTable, taken + ", skipping"));
    return Status(fmt::format("Cannot add {0} `{1}`: A {0} with the same name already exists.",
                              NounOf(*existing_), existing_->name));
  }

  bool TakePlace() {
    source_ = PlaceKsqlRelation(create_.name, RelationKind::kSource, catalog_);
    RequireRightToTopics(catalog_);
    return LockForDefining(source_, context_);
  }

  bool TakeOver() {
    RequireKind(*existing_, create_.is_table, create_.name);
    RefuseIfReadOnly(*existing_, "replace");
    RequireOwnership(catalog_, *existing_->relation);
    RequireRightToTopics(catalog_);
    source_ = *existing_->records;
    for (KsqlQuery& query : QueriesWriting(*existing_, catalog_)) {
      if (query.made_target) running_ = std::move(query);
    }
    return LockKsqlObject(*existing_, context_);
  }

  void Check(KsqlDefinition& definition) {
    definition.statement = text_;
    if (existing_) CheckReplacement(*existing_, definition);
    DefineRecords(definition, source_, context_.services);
  }

  KsqlObject Install(const KsqlDefinition& definition) {
    if (existing_) return ReplaceKsqlObject(*existing_, definition, context_);
    RestateDefinition(definition, source_);
    return CreateKsqlObject(std::move(source_), context_);
  }

  KsqlStatus Declare() {
    if (running_) {
      throw SqlError(SqlState::kObjectInUse,
                     fmt::format("cannot replace {} \"{}\" without a query while {} writes it",
                                 NounOf(*existing_), existing_->name, running_->id))
          .WithHint(fmt::format("Use CREATE OR REPLACE ... AS, or TERMINATE {}.", running_->id));
    }
    KsqlDefinition definition = DeclaredDefinition(create_, with_, context_);
    Check(definition);
    topics_.Provide(definition, with_.Shape(), /*model=*/nullptr);
    Install(definition);
    return Status(create_.is_table ? "Table created" : "Stream created");
  }

  std::optional<KsqlStatus> Derive() {
    const ast::KsqlSelect& select = *create_.query;
    std::optional<PersistentQuery> query =
        BindAndLockQuery(select, /*may_drop_key=*/!create_.is_table, context_);
    if (!query) return std::nullopt;
    KsqlDefinition definition = DerivedDefinition(create_, with_, *query, context_);
    Check(definition);
    if (running_ && with_.Has("CUTOVER_GROUP")) {
      throw with_.Refusal("CUTOVER_GROUP",
                          fmt::format("{} is running, so it cannot be cut over", running_->id));
    }
    std::optional<PlannedQuery> planned;
    if (!running_) planned.emplace(select, *query, definition, with_, text_, context_);

    topics_.Provide(definition, with_.Shape(), &query->sources.front().topic,
                    select.window ? select.window->retention.value_or(0) : 0);
    const KsqlObject target = Install(definition);
    if (running_) ReplaceQuery(*running_, *query, definition, context_.AfterDdl());
    const std::string id =
        running_ ? running_->id : std::move(*planned).StartForCreate(target, context_);
    return Status(QueryCreatedMessage(id), id);
  }

  const ast::KsqlCreate& create_;
  const std::string& text_;
  TopicProvider& topics_;
  const StatementContext& context_;
  const Catalog& catalog_;
  KsqlWithClause with_;
  std::optional<KsqlObject> existing_;
  std::optional<KsqlQuery> running_;  // That which made `existing_`.
  Relation source_;
};

// Of two who create one name at once, the second must find the object and not its new topic, which
// the first would delete if it lost. False if the statement must run again.
bool LockKsqlName(const std::string& name, const StatementContext& context) {
  const RelationId database = context.view.catalog->viewpoint().database;
  const LockId lock = RowLock(database, std::hash<std::string>()(PostgresNameOf(name)));
  const size_t held = context.transaction.locks().size();
  context.transaction.locks().Acquire({&lock, 1}, context.cancel);
  return context.transaction.locks().size() == held;
}

void CheckQueryTarget(const KsqlObject& target, const ast::Name& name) {
  if (target.is_table) {
    throw SqlError(
        SqlState::kWrongObjectType,
        fmt::format("INSERT ... SELECT needs a stream, and \"{}\" is a table", name.text))
        .WithHint("Use CREATE TABLE ... AS.")
        .At(name.position);
  }
  RefuseIfReadOnly(target, "insert into");
  for (const KsqlColumn& column : target.columns) {
    if (column.is_key() || column.role == KsqlColumn::Role::kValue) continue;
    throw SqlError(SqlState::kGeneratedAlways,
                   fmt::format(R"(cannot insert into stream "{}", which has header column "{}")",
                               target.name, column.name))
        .At(name.position);
  }
}

}  // namespace

std::optional<KsqlStatus> RunKsqlCreate(const ast::KsqlCreate& create, const std::string& text,
                                        TopicProvider& topics, const StatementContext& context) {
  if (!LockKsqlName(create.name.text, context)) return std::nullopt;
  return Creation(create, text, topics, context).Run();
}

std::optional<KsqlStatus> RunKsqlInsertQuery(const ast::KsqlInsertQuery& insert,
                                             const std::string& text,
                                             const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  const KsqlWithClause with(insert.options, KsqlWithClause::Place::kInsert);
  const KsqlObject target = ResolveKsqlObject(insert.target, catalog);
  RequirePrivilege(catalog, *target.relation, privilege::kInsert);
  CheckQueryTarget(target, insert.target);
  const bool has_key = std::ranges::any_of(target.columns, &KsqlColumn::is_key);
  std::optional<PersistentQuery> query =
      BindAndLockQuery(insert.query, /*may_drop_key=*/!has_key, context);
  if (!query || !LockForWriting(*target.records, context)) return std::nullopt;

  FitDecimalLiterals(insert.query, target, catalog, *query);
  const std::string id =
      PlannedQuery(insert.query, *query, InsertedDefinition(target, *query), with, text, context)
          .StartForInsert(target, context);
  return KsqlStatus{"INSERT 0 0", CreateCommandId(target.name, /*is_table=*/false),
                    QueryCreatedMessage(id), id};
}

}  // namespace freshet
