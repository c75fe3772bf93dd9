#include "server/cli/all_connectors.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <utility>

#include "server/capture/capture_reader.h"
#include "server/capture/postgres_database.h"
#include "server/cli/kafka_flags.h"
#include "server/connectors/options.h"
#include "server/connectors/remedy.h"
#include "server/database_sinks/database_sink.h"
#include "server/kafka_sink/kafka_sink.h"
#include "server/lake/lake_sink.h"
#include "server/mysql/mysql_database.h"
#include "server/text_sinks/file_sink.h"
#include "server/text_sinks/print_sink.h"
#include "server/webhook/webhook_sink.h"
#include "wire/postgres/scram.h"

namespace freshet {
namespace {

constexpr size_t kSinkTokenBytes = 16;

std::string ConnectorName(const Relation& relation) {
  return absl::AsciiStrToLower(RequiredOption(relation.options, "connector"));
}

SqlError NoSuchConnector(const Relation& relation) {
  return SqlError(SqlState::kFeatureNotSupported,
                  fmt::format("connector \"{}\" is not supported for sources",
                              relation.options.at("connector")))
      .WithHint("The connectors are 'kafka', 'file', 'datagen', 'postgres-cdc' and 'mysql-cdc'.");
}

}  // namespace

AllConnectors::AllConnectors(const ServerOptions& options, MemoryBudget& budget)
    : budget_(budget),
      max_backlog_bytes_(options.max_backlog_bytes),
      scratch_(options.data / "scratch"),
      kafka_defaults_(ReadKafkaFlags(options)),
      keyring_(
          options.secret_key_file.empty() ? options.data / "SECRET_KEY" : options.secret_key_file,
          /*may_create=*/options.secret_key_file.empty()),
      ledger_(options.data / "claims"),
      file_access_(options.file_roots, {options.data, options.secret_key_file, options.tls_key,
                                        options.kafka_properties}),
      files_(file_access_, budget),
      kafka_(budget) {}

Relation AllConnectors::Unsealed(const Relation& relation) {
  Relation unsealed = relation;
  for (const auto& [name, sealed] : std::exchange(unsealed.sealed, {}))
    unsealed.options[name] = keyring_.Open(sealed);
  ApplyKafkaDefaults(kafka_defaults_, unsealed);
  return unsealed;
}

SourceConnector& AllConnectors::MessagesOf(const Relation& relation) {
  const std::string name = ConnectorName(relation);
  if (name == "kafka") return kafka_;
  if (name == "file") return files_;
  if (name == "datagen") return datagen_;
  throw NoSuchConnector(relation);
}

std::shared_ptr<CapturedDatabase> AllConnectors::DatabaseOf(const Relation& relation) {
  const std::string name = ConnectorName(relation);
  if (name == "postgres-cdc") return MakePostgresDatabase(relation);
  if (name == "mysql-cdc") return MakeMysqlDatabase(relation);
  throw NoSuchConnector(relation);
}

std::unique_ptr<SinkTarget> AllConnectors::TargetOf(const Relation& sink) {
  const Relation unsealed = Unsealed(sink);
  const std::string name = ConnectorName(unsealed);
  if (name == "kafka") return MakeKafkaSink(unsealed, budget_, reaper_);
  if (name == "deltalake") return MakeLakeSink(unsealed, file_access_, budget_, max_backlog_bytes_);
  if (name == "postgres" || name == "mysql" || name == "jdbc") return MakeDatabaseSink(unsealed);
  if (name == "webhook") return MakeWebhookTarget(unsealed);
  if (name == "filesystem") return MakeFileSink(unsealed, file_access_);
  if (name == "print") return MakePrintSink(unsealed);
  throw SqlError(SqlState::kFeatureNotSupported,
                 fmt::format("connector \"{}\" is not supported for sinks", name))
      .WithHint(
          "The connectors are 'kafka', 'postgres', 'mysql', 'deltalake', 'webhook' and "
          "'blackhole'.");
}

UpstreamShape AllConnectors::Describe(const Relation& relation, const CancelToken& cancel) {
  const Relation unsealed = Unsealed(relation);
  return relation.feed.kind == FeedKind::kCaptured
             ? DatabaseOf(unsealed)->Describe(unsealed, cancel)
             : MessagesOf(unsealed).Describe(unsealed, cancel);
}

void AllConnectors::Prepare(Relation& relation, const CancelToken& cancel) {
  Relation unsealed = Unsealed(relation);
  if (relation.feed.is_sink()) {
    unsealed.feed.found.try_emplace(kSinkToken,
                                    absl::BytesToHexString(pg::RandomBytes(kSinkTokenBytes)));
    TargetOf(unsealed)->Prepare(unsealed, cancel);
  } else if (relation.feed.kind == FeedKind::kDatabase) {
    PrepareDatabase(relation, unsealed, cancel);
  } else if (relation.feed.kind == FeedKind::kCaptured) {
    DatabaseOf(unsealed)->PrepareTable(unsealed, cancel);
  } else {
    MessagesOf(unsealed).Prepare(unsealed, cancel);
  }
  relation.start = std::move(unsealed.start);
  relation.feed.found = std::move(unsealed.feed.found);
}

void AllConnectors::PrepareDatabase(Relation sealed, Relation& unsealed,
                                    const CancelToken& cancel) {
  const std::shared_ptr<CapturedDatabase> database = DatabaseOf(unsealed);
  absl::Cleanup on_failure = [&] { ledger_.Remove(sealed); };
  if (database->NameClaims(unsealed, cancel)) {
    sealed.feed.found = unsealed.feed.found;
    ledger_.Enter(sealed);
  }
  database->PrepareSource(unsealed, cancel);
  std::move(on_failure).Cancel();
}

OffsetRange AllConnectors::Bounds(const Relation& relation, const CancelToken& cancel) {
  const Relation unsealed = Unsealed(relation);
  if (relation.feed.kind != FeedKind::kDatabase)
    return MessagesOf(unsealed).Bounds(unsealed, cancel);
  return {.end = {{0, DatabaseOf(unsealed)->End(cancel)}}};
}

Offsets AllConnectors::WrittenEnds(const Relation& source, const CancelToken& cancel) {
  const Relation unsealed = Unsealed(source);
  return MessagesOf(unsealed).WrittenEnds(unsealed, cancel);
}

std::optional<GroupPosition> AllConnectors::FindGroup(const Relation& source,
                                                      const std::string& group,
                                                      const CancelToken& cancel) {
  const Relation unsealed = Unsealed(source);
  return MessagesOf(unsealed).FindGroup(unsealed, group, cancel);
}

std::unique_ptr<SourceReader> AllConnectors::Open(const RelationPtr& source, const Offsets& from,
                                                  const std::vector<uint32_t>& columns,
                                                  std::function<void()> ready) {
  const auto unsealed = std::make_shared<const Relation>(Unsealed(*source));
  return MessagesOf(*unsealed).Open(unsealed, from, columns, std::move(ready));
}

void AllConnectors::Forget(RelationId source) { kafka_.Forget(source); }

std::vector<UpstreamTable> AllConnectors::ListTables(const Relation& source,
                                                     const CancelToken& cancel) {
  return DatabaseOf(Unsealed(source))->ListTables(cancel);
}

std::unique_ptr<ChangeReader> AllConnectors::OpenChanges(const RelationPtr& source, LogPlace from,
                                                         std::vector<FollowedTable> tables,
                                                         std::function<void()> ready) {
  return OpenCaptureReader({DatabaseOf(Unsealed(*source)), from, std::move(tables), scratch_},
                           budget_, reaper_, std::move(ready));
}

void AllConnectors::ReleaseAbandoned(const Catalog& catalog) {
  for (const Relation& source : ledger_.FindAbandoned(catalog)) {
    spdlog::info("releasing what an unfinished statement left upstream for source \"{}\"",
                 source.name);
    try {
      Release(source);
    } catch (const SqlError& error) {
      spdlog::warn("source \"{}\": {}", source.name, WithRemedy(error));
    }
  }
}

// A failure is not tried again, since its error tells the user what to do.
void AllConnectors::Release(const Relation& relation) {
  const absl::Cleanup settled = [&] { ledger_.Remove(relation); };
  const Relation unsealed = Unsealed(relation);
  if (relation.feed.kind == FeedKind::kDatabase) DatabaseOf(unsealed)->ReleaseSource(unsealed);
  if (relation.feed.kind == FeedKind::kCaptured) DatabaseOf(unsealed)->ReleaseTable(unsealed);
  if (relation.feed.is_sink()) TargetOf(unsealed)->Release();
}

}  // namespace freshet
