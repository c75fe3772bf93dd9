#include "server/flink/own_sources.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <memory>

#include "server/connectors/connectors.h"
#include "server/coordinator/coordinator.h"
#include "server/ddl/ddl.h"
#include "server/ddl/feed_ddl.h"
#include "server/ddl/job_control.h"
#include "server/flink/captured_copy.h"
#include "server/flink/declared_table.h"
#include "server/flink/flink_settings.h"
#include "server/flink/table_definition.h"
#include "server/statement/session_state.h"
#include "sql/catalog/acl.h"
#include "sql/catalog/flink_tables.h"
#include "sql/plan/build.h"
#include "sql/types/wall_time.h"
#include "wire/postgres/scram.h"

namespace freshet {
namespace {

constexpr size_t kJobIdBytes = 16;

// The plan was bound for the declaration.
void RequireSameShape(const Relation& source, const Relation& declared) {
  if (source.layout.types == declared.layout.types && source.layout.key == declared.layout.key)
    return;
  throw SqlError(
      SqlState::kFeatureNotSupported,
      fmt::format("a hint cannot decide whether table \"{}\" is a change log", declared.name))
      .WithHint("Declare another table, with LIKE and these options.");
}

}  // namespace

OwnSources::OwnSources(Reader reader, const StatementContext& context)
    : reader_(reader),
      context_(context),
      connectors_(context.services.connector),
      job_id_(absl::BytesToHexString(pg::RandomBytes(kJobIdBytes))) {}

OwnSources::~OwnSources() {
  for (const RelationPtr& source : unlisted_) connectors_.Forget(source->id);
}

void OwnSources::Substitute(Plan& plan) {
  for (Plan& input : plan.inputs) Substitute(input);
  const auto* scan = std::get_if<Scan>(&plan.node);
  const RelationPtr declared =
      scan != nullptr ? context_.view.catalog->Find(scan->relation) : nullptr;
  if (declared != nullptr && IsFlinkTable(*declared)) plan = ScanInstead(*scan, *declared);
}

Plan OwnSources::ScanInstead(const Scan& scan, const Relation& declared) {
  Relation wanted = declared;
  FollowLocalZone(wanted, *context_.view.catalog);
  ApplySourceSettings(context_.session.settings, wanted.timing);
  Relation source = DefineSourceFor(OpenDeclaration(wanted, scan.hinted_options, context_), wanted);
  RequireSameShape(source, declared);
  RelationPtr& made = made_[{declared.id, scan.hinted_options}];
  if (source.feed.kind == FeedKind::kCaptured) {
    if (made == nullptr) made = ProvideCaptured(DefineCapturedCopy(source, context_), declared);
    return MakeSelection(ScanCapturedCopy(*made, source, *context_.view.catalog), scan.columns);
  }
  if (made == nullptr) made = Provide(std::move(source), declared);
  Plan plan = MakeScan(*made);
  plan.types = MakeSelection(plan, scan.columns).types;
  std::get<Scan>(plan.node).columns = scan.columns;
  return plan;
}

// Those who may read the table may see the errors of its source.
void OwnSources::Adopt(Relation& source, const Relation& declared) {
  source.database = declared.database;
  source.owner = declared.owner;
  source.grants = declared.grants;
  source.feed.job_id = job_id_;
  if (reader_ == Reader::kDurable) {
    Place(source);
  } else {
    source.schema = fmt::format("{}{}_{}", kJobSchemaPrefix, job_id_, made_.size());
  }
}

void OwnSources::Place(Relation& relation) {
  relation.schema = fmt::format("{}{}", kJobSchemaPrefix, job_id_);
  relation.feed.job_id = job_id_;
  if (names_.empty()) {
    const Catalog& catalog = *context_.view.catalog;
    Relation schema{.kind = RelationKind::kSchema, .schema = "", .name = relation.schema};
    AssignOwner(schema, catalog.viewpoint().role, catalog);
    schema.feed.job_id = job_id_;
    schema.feed.found[kJobStartTime] = std::to_string(WallTime(context_.services.clock).micros);
    CreateRelation({std::move(schema)}, context_.AfterDdl());
  }
  const std::string wanted = relation.name;
  for (int number = 2; !names_.insert(relation.name).second; ++number)
    relation.name = fmt::format("{}_{}", wanted, number);
}

RelationPtr OwnSources::Provide(Relation source, const Relation& declared) {
  Adopt(source, declared);
  if (reader_ == Reader::kDurable) return CreateRelation({std::move(source)}, context_.AfterDdl());
  source.id = context_.services.coordinator.NewRelationId();
  connectors_.Prepare(source, context_.cancel);
  return unlisted_.emplace_back(std::make_shared<const Relation>(std::move(source)));
}

RelationPtr OwnSources::ProvideCaptured(Relation table, const Relation& declared) {
  table.database = declared.database;
  table.owner = declared.owner;
  if (RelationPtr shared = FindCapturedCopy(table, context_)) {
    reads_copies_ = true;
    return shared;
  }
  if (reader_ == Reader::kSubscription) {
    throw SqlError(
        SqlState::kFeatureNotSupported,
        fmt::format("cannot subscribe to table \"{}\" while nothing captures it", declared.name))
        .WithHint("Create a materialized view of the query, and subscribe to that.");
  }
  Adopt(table, declared);
  Relation source = SplitOffSource(table, *context_.view.catalog);
  Adopt(source, declared);
  if (reader_ == Reader::kDurable)
    return CreateCapturedCopy(std::move(table), std::move(source), context_);
  reads_copies_ = true;
  return captured_once_.emplace_back(std::move(table), std::move(source), context_).table();
}

StatementContext OwnSources::Over(StatementContext context) {
  auto catalog = std::make_shared<Catalog>(*context.view.catalog);
  for (const RelationPtr& source : unlisted_) catalog->Apply(AddRelation{source});
  for (const PassingCopy& copy : captured_once_) {
    catalog->Apply(AddRelation{copy.source()});
    catalog->Apply(AddRelation{copy.table()});
  }
  if (reads_copies_ && reader_ == Reader::kQuery) {
    std::set<RelationId> copies;
    for (const auto& [use, made] : made_) copies.insert(made->id);
    SnapshotPtr newest = AwaitFirstSnapshots(copies, context);
    if (!captured_once_.empty() || !context.transaction.keeps_snapshot())
      context.view.snapshot = std::move(newest);
  }
  captured_once_.clear();
  context.view.catalog = std::move(catalog);
  return context;
}

}  // namespace freshet
