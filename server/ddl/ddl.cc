#include "server/ddl/ddl.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "server/coordinator/coordinator.h"
#include "server/ddl/build_index.h"
#include "server/ddl/feed_ddl.h"
#include "server/ddl/foreign_key_ddl.h"
#include "server/ddl/job_control.h"
#include "server/ddl/sequence_ddl.h"
#include "server/ddl/subsource_ddl.h"
#include "sql/binder/bind_sink.h"
#include "sql/catalog/acl.h"
#include "sql/catalog/dependencies.h"
#include "sql/catalog/ksql_types.h"
#include "sql/catalog/part_oids.h"
#include "sql/catalog/sequences.h"

namespace freshet {
namespace {

void AddLine(std::string& lines, const std::string& line) {
  if (!lines.empty()) lines += '\n';
  lines += line;
}

// All that a DROP removes, and why.
class Removal {
 public:
  explicit Removal(const StatementContext& context)
      : context_(context), catalog_(context.transaction.catalog()) {}

  // An empty `cause` means that it was asked for, or goes without saying.
  void Add(const RelationPtr& relation, std::string_view cause) {
    causes_.emplace(relation, cause);
  }
  void AddDependents();

  // `subject` is empty if several things were named.
  void Run(std::string_view subject, bool cascade) const;

 private:
  bool Has(RelationId id) const {
    const RelationPtr relation = catalog_->Find(id);
    return relation != nullptr && causes_.contains(relation);
  }
  void AddReaders();
  void AddOwnedSequences();
  void RefuseToDropColumns() const;
  void NoticeCascade() const;
  SqlError StillNeeded(std::string_view subject) const;

  const StatementContext& context_;
  CatalogPtr catalog_;
  std::map<RelationPtr, std::string, DependencyOrder> causes_;
};

void Removal::AddDependents() {
  AddReaders();
  AddOwnedSequences();
}

// They go without saying, but the views that read them do not.
void Removal::AddOwnedSequences() {
  const size_t before = causes_.size();
  for (const auto& [id, relation] : catalog_->relations()) {
    const bool is_owned = catalog_->Find(relation->sequence.table) != nullptr;
    if (is_owned && Has(relation->sequence.table)) causes_[relation].clear();
  }
  if (causes_.size() > before) AddReaders();
}

void Removal::AddReaders() {
  for (const auto& [relation, unused] : decltype(causes_)(causes_)) {
    std::vector<RelationPtr> dependents = catalog_->Dependents(relation->id);
    std::ranges::reverse(dependents);
    for (const RelationPtr& dependent : dependents) {
      const auto input =
          std::ranges::find_if(dependent->depends_on, [this](RelationId id) { return Has(id); });
      Add(dependent, Describe(*catalog_->Find(*input)));
    }
  }
  for (auto& [relation, cause] : causes_) {
    if (relation->kind == RelationKind::kIndex && Has(relation->index.parent)) cause.clear();
  }
}

void Removal::Run(std::string_view subject, bool cascade) const {
  if (std::ranges::any_of(causes_, [](const auto& entry) { return !entry.second.empty(); })) {
    if (!cascade) throw StillNeeded(subject);
    RefuseToDropColumns();
    NoticeCascade();
  }
  const auto is_dropped = [this](RelationId id) { return Has(id); };
  for (const auto& [relation, cause] : causes_) {
    // What is to be released is decided at the commit, so a newer catalog changes nothing here.
    LockCapturedSource(*relation, context_);
    DropForeignKeysTo(*relation, cascade, is_dropped, context_);
    DropDefaultsUsing(*relation, subject, cascade, is_dropped, context_);
  }
  for (auto last = causes_.rbegin(); last != causes_.rend(); ++last)
    context_.transaction.Remove(last->first->id);
  for (const auto& [relation, cause] : causes_) DropSourceIfLeftOver(*relation, context_);
  for (const auto& [relation, cause] : causes_) DropUnreadPartsOfJobs(*relation, context_);
}

// PostgreSQL takes from a table only the columns of a dropped type, never the table itself.
void Removal::RefuseToDropColumns() const {
  for (const auto& [relation, cause] : causes_) {
    if (cause.empty() || relation->plan || Has(relation->feed.source)) continue;
    const auto is_dropped = [this](const auto& reference) { return Has(reference.second); };
    if (std::ranges::any_of(relation->references, is_dropped)) continue;
    const RelationPtr schema = SchemaOf(*relation, *catalog_);
    if (schema != nullptr && Has(schema->id)) continue;
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("cascading to a column of {} is not supported", Describe(*relation)))
        .WithHint("Drop what uses the type first.");
  }
}

void Removal::NoticeCascade() const {
  std::string lines;
  size_t count = 0;
  for (const auto& [relation, cause] : causes_) {
    if (cause.empty()) continue;
    AddLine(lines, "drop cascades to " + Describe(*relation));
    ++count;
  }
  if (count == 1) {
    context_.output.Notice(std::move(lines));
    return;
  }
  context_.output.Notify(
      pg::Severity::kNotice,
      SqlError(SqlState::kSuccess, fmt::format("drop cascades to {} other objects", count))
          .WithDetail(std::move(lines)));
}

SqlError Removal::StillNeeded(std::string_view subject) const {
  std::string detail;
  for (const auto& [relation, cause] : causes_) {
    if (!cause.empty())
      AddLine(detail, fmt::format("{} depends on {}", Describe(*relation), cause));
  }
  std::string message = "cannot drop desired object(s) because other objects depend on them";
  if (!subject.empty())
    message = fmt::format("cannot drop {} because other objects depend on it", subject);
  return SqlError(SqlState::kDependentObjectsStillExist, std::move(message))
      .WithDetail(std::move(detail))
      .WithHint("Use DROP ... CASCADE to drop the dependent objects too.");
}

// The type's OID is the id of its definition, and that of its array is an id that nothing else has.
void GiveOids(Relation& relation, const StatementContext& context) {
  TypeDeclaration declaration{relation.name, static_cast<uint32_t>(relation.id),
                              static_cast<uint32_t>(context.services.coordinator.NewRelationId())};
  if (relation.type.id == TypeId::kEnum) {
    const std::span<const std::string> labels = EnumLabels(relation.type);
    relation.type = EnumType({labels.begin(), labels.end()}, std::move(declaration));
  } else {
    const std::span<const RecordField> fields = RecordFields(relation.type);
    relation.type = RecordType({fields.begin(), fields.end()}, std::move(declaration));
  }
}

// Each has a thread and a connection.
void CheckRoomForSink(const Catalog& catalog) {
  constexpr ptrdiff_t kMaxSinks = 1000;
  const auto is_sink = [](const auto& entry) { return entry.second->feed.is_sink(); };
  if (std::ranges::count_if(catalog.relations(), is_sink) < kMaxSinks) return;
  throw SqlError(SqlState::kProgramLimitExceeded,
                 fmt::format("a server cannot have more than {} sinks", kMaxSinks));
}

// Asked first, so that a name that is taken costs no visit to a broker.
bool IsToBeSkipped(const BoundCreate& create, const StatementContext& context) {
  const Relation& wanted = create.relation;
  const Catalog& catalog = *context.view.catalog;
  const RelationPtr holder = catalog.Find(wanted.schema, wanted.name);
  const bool is_schema = wanted.kind == RelationKind::kSchema && catalog.HasSchema(wanted.name);
  if (holder == nullptr && !is_schema) return false;
  SqlError taken = NameTaken(wanted, holder ? *holder : wanted);
  if (!create.if_not_exists) throw std::move(taken);
  context.output.Notify(pg::Severity::kNotice,
                        SqlError(taken.state(), taken.message() + ", skipping"));
  return true;
}

void AddAndStart(const std::shared_ptr<Relation>& job, const StatementContext& context) {
  if (job->feed.is_sink()) CheckRoomForSink(*context.view.catalog);
  if (job->feed.is_sink() && job->feed.kind != FeedKind::kTableSink) PrepareUpstream(*job, context);
  StartRequest start = PrepareStart(job, context);
  context.transaction.Add(job);
  StartJob(std::move(start), context);
}

RelationPtr CreateWithOwnSource(BoundCreate create, const StatementContext& context) {
  Relation& table = create.relation;
  const RelationPtr source =
      CreateRelation({SplitOffSource(table, *context.view.catalog)}, context);
  table.feed.source = source->id;
  table.depends_on = {source->id};
  RelationPtr created = CreateRelation(create, context.AfterDdl());
  context.output.Notice(fmt::format(
      "table \"{}\" is fed by source \"{}\", which is dropped with it", table.name, source->name));
  return created;
}

}  // namespace

RelationPtr CreateRelation(const BoundCreate& create, const StatementContext& context) {
  if (IsToBeSkipped(create, context)) return nullptr;
  if (NeedsOwnSource(create.relation)) return CreateWithOwnSource(create, context);
  if (create.parent) {
    BuildIndex(create.relation, *create.parent, context);
    return context.AfterDdl().view.catalog->Find(create.relation.schema, create.relation.name);
  }

  const auto relation = std::make_shared<Relation>(create.relation);
  relation->id = context.services.coordinator.NewRelationId();
  SealOptions(*relation, context);
  const bool is_database = relation->feed.kind == FeedKind::kDatabase;
  if (create.undescribed && !is_database)
    DescribeFromUpstream(*create.undescribed, *relation, context);
  std::vector<ForeignKey> foreign_keys = TakeNewForeignKeys(*relation);
  ProvideCounter(*relation, context);
  DefineColumnSequences(*relation, create.sequences, context);
  UpdateDependencies(*relation, *context.view.catalog);
  if (relation->kind == RelationKind::kType && !IsKsqlType(*relation)) GiveOids(*relation, context);
  NumberParts(*relation, [&context] { return context.services.coordinator.NewRelationId(); });
  if (!RunsAsJob(*relation)) {
    if (relation->feed.kind != FeedKind::kNone) PrepareUpstream(*relation, context);
    context.transaction.Add(relation);
    for (const Relation& index : create.indexes) BuildIndex(index, *relation, context);
    AddForeignKeys(relation->id, std::move(foreign_keys), context);
    if (create.undescribed && is_database)
      CreateSubsources(*create.undescribed, *relation, context);
    return relation;
  }
  PlanJob(*relation, context);
  if (relation->kind == RelationKind::kSink) SettleSinkMode(*relation, *context.view.catalog);
  AddAndStart(relation, context);
  return relation;
}

void CreatePlannedSink(Relation planned, const StatementContext& context) {
  const auto sink = std::make_shared<Relation>(std::move(planned));
  sink->id = context.services.coordinator.NewRelationId();
  SealOptions(*sink, context);
  UpdateDependencies(*sink, *context.view.catalog);
  AddAndStart(sink, context);
}

void DropRelations(const BoundDrop& drop, const StatementContext& context) {
  for (const std::string& name : drop.skipped) {
    context.output.Notice(
        fmt::format("{} \"{}\" does not exist, skipping", KindName(drop.kind), name));
  }
  Removal removal(context);
  for (const RelationPtr& named : drop.relations) removal.Add(named, "");
  removal.AddDependents();
  removal.Run(drop.relations.size() == 1 ? Describe(*drop.relations.front()) : "", drop.cascade);
}

void DropDependents(std::string_view subject, std::span<const RelationPtr> readers, bool cascade,
                    const StatementContext& context) {
  Removal removal(context);
  for (const RelationPtr& reader : readers) removal.Add(reader, subject);
  removal.AddDependents();
  removal.Run(subject, cascade);
}

}  // namespace freshet
