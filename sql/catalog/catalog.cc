#include "sql/catalog/catalog.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <set>
#include <tuple>

#include "sql/catalog/dependencies.h"
#include "sql/catalog/first_objects.h"
#include "sql/catalog/late_rows.h"
#include "sql/catalog/postgres_catalogs.h"
#include "sql/catalog/retention.h"
#include "sql/catalog/temporary.h"
#include "sql/types/sql_error.h"
#include "storage/runtime/check.h"

namespace freshet {
namespace {

constexpr size_t kMaxDependentsListed = 100;

constexpr RelationId kSourcesRelation{6};
constexpr RelationId kViewsRelation{7};
constexpr RelationId kSinksRelation{8};
constexpr RelationId kWatermarksRelation{9004};

RelationPtr SystemRelation(RelationId id, std::string name, std::vector<ColumnDefinition> columns) {
  Relation relation{.id = id,
                    .kind = RelationKind::kSystem,
                    .schema = "freshet",
                    .name = std::move(name),
                    .columns = std::move(columns),
                    .layout = {.arrangement = Arrangement::kSystem},
                    .database = kEveryDatabase};
  for (const ColumnDefinition& column : relation.columns)
    relation.layout.types.push_back(column.type);
  return std::make_shared<const Relation>(std::move(relation));
}

void CheckDependenciesExist(const Catalog& catalog, const Relation& relation) {
  for (const RelationId input : relation.depends_on) {
    if (catalog.Find(input) != nullptr) continue;
    throw SqlError(SqlState::kUndefinedTable,
                   fmt::format("could not create {} because a relation that it reads was dropped",
                               Describe(relation)));
  }
}

// A line for each of `dependents`, which come as Catalog::Dependents gives them.
std::string DescribeDependents(const Catalog& catalog, RelationId id,
                               const std::vector<RelationPtr>& dependents) {
  std::set<RelationId> reached = {id};
  std::string text;
  const size_t listed = std::min(dependents.size(), kMaxDependentsListed);
  for (size_t i = 0; i < listed; ++i) {
    const Relation& dependent = *dependents[dependents.size() - 1 - i];
    const auto cause = std::ranges::find_if(
        dependent.depends_on, [&reached](RelationId input) { return reached.contains(input); });
    if (i > 0) text += '\n';
    text += fmt::format("{} depends on {}", Describe(dependent), Describe(*catalog.Find(*cause)));
    reached.insert(dependent.id);
  }
  if (const size_t rest = dependents.size() - listed; rest > 0)
    text += fmt::format("\nand {} other object{}", rest, rest == 1 ? "" : "s");
  return text;
}

// Roles and databases have names of their own. All other kinds share those of a schema.
enum class NameSpace : uint8_t { kSchemaObjects, kRoles, kDatabases };
using NameKey = std::tuple<NameSpace, RelationId, std::string, std::string>;

NameKey GlobalKey(NameSpace space, std::string_view name) {
  return {space, kEveryDatabase, "", std::string(name)};
}

NameKey KeyOf(const Relation& relation) {
  if (relation.kind == RelationKind::kRole) return GlobalKey(NameSpace::kRoles, relation.name);
  if (relation.kind == RelationKind::kDatabase)
    return GlobalKey(NameSpace::kDatabases, relation.name);
  return {NameSpace::kSchemaObjects, relation.database, relation.schema, relation.name};
}

uint64_t NewStamp() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

}  // namespace

struct Catalog::Contents {
  RelationPtr Find(const NameKey& key) const {
    const auto found = by_name.find(key);
    return found == by_name.end() ? nullptr : by_id.at(found->second);
  }

  uint64_t stamp = 0;
  std::map<RelationId, RelationPtr> by_id;
  std::map<NameKey, RelationId> by_name;
  std::multimap<RelationId, RelationId> indexes;           // By parent.
  std::set<std::pair<RelationId, RelationId>> references;  // Parent and referrer.
};

Catalog::Catalog() : contents_(std::make_shared<Contents>()) {
  for (const RelationPtr& object : FirstObjects()) Add(object);
  for (const RelationPtr& relation : PostgresCatalogs()) Add(relation);
  Add(SystemRelation(kErrorsRelation, "errors",
                     {{"relation", TypeId::kText},
                      {"position", TypeId::kText},
                      {"message", TypeId::kText},
                      {"record", TypeId::kText},
                      {"at", TypeId::kTimestampTz},
                      {"count", TypeId::kInt64}}));
  Add(SystemRelation(kErrorCountsRelation, "error_counts",
                     {{"relation", TypeId::kText}, {"count", TypeId::kInt64}}));
  Add(SystemRelation(
      kJobsRelation, "jobs",
      {{"name", TypeId::kText}, {"status", TypeId::kText}, {"error", TypeId::kText}}));
  Add(SystemRelation(kSourcesRelation, "sources",
                     {{"schema", TypeId::kText},
                      {"name", TypeId::kText},
                      {"status", TypeId::kText},
                      {"error", TypeId::kText},
                      {"partition", TypeId::kInt32},
                      {"position", TypeId::kInt64},
                      {"lag", TypeId::kInt64},
                      {"rows", TypeId::kInt64},
                      {"bytes", TypeId::kInt64},
                      {"retained_bytes", TypeId::kInt64}}));
  Add(SystemRelation(kViewsRelation, "views",
                     {{"schema", TypeId::kText},
                      {"name", TypeId::kText},
                      {"status", TypeId::kText},
                      {"error", TypeId::kText},
                      {"rows", TypeId::kInt64},
                      {"state_bytes", TypeId::kInt64},
                      {"cpu_time", TypeId::kInterval},
                      {"freshness", TypeId::kInterval},
                      {"backfill_progress", TypeId::kFloat64},
                      {"late_rows", TypeId::kInt64}}));
  Add(SystemRelation(kSinksRelation, "sinks",
                     {{"schema", TypeId::kText},
                      {"name", TypeId::kText},
                      {"connector", TypeId::kText},
                      {"status", TypeId::kText},
                      {"error", TypeId::kText},
                      {"rows", TypeId::kInt64},
                      {"bytes", TypeId::kInt64},
                      {"refused", TypeId::kInt64},
                      {"failures", TypeId::kInt64},
                      {"lag", TypeId::kInterval},
                      {"backlog_bytes", TypeId::kInt64},
                      {"late_rows", TypeId::kInt64}}));
  Add(SystemRelation(kWatermarksRelation, "watermarks",
                     {{"schema", TypeId::kText},
                      {"view", TypeId::kText},
                      {"source", TypeId::kText},
                      {"partition", TypeId::kInt32},
                      {"watermark", TypeId::kTimestamp},
                      {"idle", TypeId::kBool},
                      {"holds_back", TypeId::kBool},
                      {"warning", TypeId::kText}}));
  Add(SystemRelation(kLateRowsRelation, "late_rows",
                     {{"schema", TypeId::kText},
                      {"view", TypeId::kText},
                      {"source", TypeId::kText},
                      {"partition", TypeId::kInt32},
                      {"offset", TypeId::kInt64},
                      {"event_time", TypeId::kTimestamp},
                      {"watermark", TypeId::kTimestamp},
                      {"row", TypeId::kJsonb},
                      {"change", TypeId::kText},
                      {"count", TypeId::kInt64},
                      {.name = "_job", .type = TypeId::kInt64, .hidden = true},
                      {.name = "_number", .type = TypeId::kInt64, .hidden = true}}));
}

RelationPtr Catalog::Find(RelationId id) const {
  const auto found = contents_->by_id.find(id);
  return found == contents_->by_id.end() ? nullptr : found->second;
}

RelationPtr Catalog::Find(std::string_view schema, std::string_view name) const {
  // What is in no schema is a schema itself.
  std::string_view& schema_name = schema.empty() ? name : schema;
  if (schema_name == kTemporarySchema) {
    if (viewpoint_.temporary_schema.empty()) return nullptr;
    schema_name = viewpoint_.temporary_schema;
  }
  NameKey key{NameSpace::kSchemaObjects, viewpoint_.database, schema, name};
  if (RelationPtr own = contents_->Find(key)) return own;
  std::get<RelationId>(key) = kEveryDatabase;
  return contents_->Find(key);
}

RelationPtr Catalog::FindRole(std::string_view name) const {
  return contents_->Find(GlobalKey(NameSpace::kRoles, name));
}

RelationPtr Catalog::FindDatabase(std::string_view name) const {
  return contents_->Find(GlobalKey(NameSpace::kDatabases, name));
}

Catalog Catalog::From(Viewpoint viewpoint) const {
  Catalog seen = *this;
  seen.viewpoint_ = std::move(viewpoint);
  return seen;
}

const std::map<RelationId, RelationPtr>& Catalog::relations() const { return contents_->by_id; }

Catalog::Contents& Catalog::Change() {
  if (contents_.use_count() > 1) contents_ = std::make_shared<Contents>(*contents_);
  contents_->stamp = NewStamp();
  return *contents_;
}

uint64_t Catalog::stamp() const { return contents_->stamp; }

bool Catalog::HasSchema(std::string_view name) const { return Find("", name) != nullptr; }

std::vector<RelationPtr> Catalog::IndexesOf(RelationId parent) const {
  std::vector<RelationPtr> indexes;
  for (auto [entry, end] = contents_->indexes.equal_range(parent); entry != end; ++entry)
    indexes.push_back(Find(entry->second));
  std::ranges::sort(indexes, DependencyOrder());
  return indexes;
}

std::vector<RelationPtr> Catalog::ReferrersOf(RelationId parent) const {
  std::vector<RelationPtr> referrers;
  const auto& references = contents_->references;
  for (auto entry = references.lower_bound({parent, RelationId{}});
       entry != references.end() && entry->first == parent; ++entry)
    referrers.push_back(Find(entry->second));
  return referrers;
}

std::vector<RelationPtr> Catalog::Dependents(RelationId id) const {
  std::vector<RelationPtr> candidates;
  for (const auto& [other, relation] : contents_->by_id) {
    if (!relation->depends_on.empty()) candidates.push_back(relation);
  }
  std::ranges::sort(candidates, DependencyOrder());

  std::set<RelationId> reached = {id};
  const auto is_reached = [&reached](RelationId input) { return reached.contains(input); };
  std::vector<RelationPtr> dependents;
  for (RelationPtr& candidate : candidates) {
    if (std::ranges::none_of(candidate->depends_on, is_reached)) continue;
    reached.insert(candidate->id);
    dependents.push_back(std::move(candidate));
  }
  std::ranges::reverse(dependents);
  return dependents;
}

void Catalog::Apply(const CatalogChange& change) {
  if (const auto* added = std::get_if<AddRelation>(&change)) {
    Add(added->relation);
  } else if (const auto* replaced = std::get_if<ReplaceRelation>(&change)) {
    Replace(*replaced);
  } else {
    Remove(std::get<RemoveRelation>(change).id);
  }
}

void Catalog::CheckNameIsFree(const Relation& relation) const {
  const RelationPtr holder = contents_->Find(KeyOf(relation));
  if (holder != nullptr && holder->id != relation.id) throw NameTaken(relation, *holder);
}

void Catalog::Add(const RelationPtr& relation) {
  CheckNameIsFree(*relation);
  FRESHET_CHECK(!contents_->by_id.contains(relation->id), "the id of {} is taken", relation->name);
  CheckDependenciesExist(*this, *relation);
  CheckLifetime(*relation, *this);
  CheckRetention(*relation, *this);
  for (const RelationId input : relation->depends_on) {
    FRESHET_CHECK(DependencyOrder()(Find(input), relation), "{} depends on a later relation",
                  relation->name);
  }
  Contents& contents = Change();
  contents.by_id.emplace(relation->id, relation);
  contents.by_name.emplace(KeyOf(*relation), relation->id);
  if (relation->kind == RelationKind::kIndex)
    contents.indexes.emplace(relation->index.parent, relation->id);
  for (const ForeignKey& key : relation->foreign_keys)
    contents.references.emplace(key.parent, relation->id);
}

void Catalog::Replace(const ReplaceRelation& change) {
  const auto& [before, after] = change;
  if (Find(before->id) != before) {
    throw SqlError(SqlState::kSerializationFailure,
                   fmt::format("could not alter {} because another transaction has changed it",
                               Describe(*before)));
  }
  CheckNameIsFree(*after);
  CheckDependenciesExist(*this, *after);
  CheckStaysInPlace(*before, *after);
  CheckLifetime(*after, *this);
  CheckRetention(*after, *this);
  Contents& contents = Change();
  contents.by_id[after->id] = after;
  contents.by_name.erase(KeyOf(*before));
  contents.by_name.emplace(KeyOf(*after), after->id);
  for (const ForeignKey& key : before->foreign_keys)
    contents.references.erase({key.parent, before->id});
  for (const ForeignKey& key : after->foreign_keys)
    contents.references.emplace(key.parent, after->id);
}

void Catalog::Remove(RelationId id) {
  const RelationPtr relation = Find(id);
  if (relation == nullptr) {
    throw SqlError(SqlState::kUndefinedTable,
                   fmt::format("relation with OID {} does not exist", static_cast<uint32_t>(id)))
        .WithDetail("Another transaction has dropped it.");
  }
  if (relation->kind == RelationKind::kSystem) {
    throw SqlError(SqlState::kInsufficientPrivilege,
                   fmt::format("permission denied: \"{}\" is a system catalog", relation->name));
  }
  if (const std::vector<RelationPtr> dependents = Dependents(id); !dependents.empty()) {
    throw SqlError(
        SqlState::kDependentObjectsStillExist,
        fmt::format("cannot drop {} because other objects depend on it", Describe(*relation)))
        .WithDetail(DescribeDependents(*this, id, dependents))
        .WithHint("Use DROP ... CASCADE to drop the dependent objects too.");
  }
  Contents& contents = Change();
  contents.by_id.erase(id);
  contents.by_name.erase(KeyOf(*relation));
  std::erase_if(contents.indexes, [id](const auto& entry) { return entry.second == id; });
  for (const ForeignKey& key : relation->foreign_keys) contents.references.erase({key.parent, id});
}

}  // namespace freshet
