// Every connector that the server has, behind one interface.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>

#include "server/cli/server_options.h"
#include "server/connectors/claim_ledger.h"
#include "server/connectors/connectors.h"
#include "server/connectors/kafka_defaults.h"
#include "server/connectors/keyring.h"
#include "server/connectors/reaper.h"
#include "server/connectors/sink.h"
#include "server/datagen/datagen_connector.h"
#include "server/files/file_connector.h"
#include "server/kafka/kafka_connector.h"

namespace freshet {

class CapturedDatabase;

class AllConnectors final : public Connectors {
 public:
  AllConnectors(const ServerOptions& options, MemoryBudget& budget);  // `budget` outlives it.

  UpstreamShape Describe(const Relation& relation, const CancelToken& cancel) override;
  void Prepare(Relation& relation, const CancelToken& cancel) override;
  OffsetRange Bounds(const Relation& relation, const CancelToken& cancel) override;
  Offsets WrittenEnds(const Relation& source, const CancelToken& cancel) override;
  std::optional<GroupPosition> FindGroup(const Relation& source, const std::string& group,
                                         const CancelToken& cancel) override;
  std::unique_ptr<SourceReader> Open(const RelationPtr& source, const Offsets& from,
                                     const std::vector<uint32_t>& columns,
                                     std::function<void()> ready) override;
  void Forget(RelationId source) override;

  std::string Seal(std::string_view secret) override { return keyring_.Seal(secret); }
  std::string Unseal(std::string_view sealed) override { return keyring_.Open(sealed); }
  std::vector<UpstreamTable> ListTables(const Relation& source, const CancelToken& cancel) override;
  std::unique_ptr<ChangeReader> OpenChanges(const RelationPtr& source, LogPlace from,
                                            std::vector<FollowedTable> tables,
                                            std::function<void()> ready) override;
  void Release(const Relation& relation) override;

  // At the start: releases what a crash has left upstream, or logs how to.
  void ReleaseAbandoned(const Catalog& catalog);

  std::unique_ptr<SinkTarget> TargetOf(const Relation& sink);

  const std::filesystem::path& scratch() const { return scratch_; }
  Keyring& keyring() { return keyring_; }
  const KafkaDefaults& kafka_defaults() const { return kafka_defaults_; }

 private:
  Relation Unsealed(const Relation& relation);
  void PrepareDatabase(Relation sealed, Relation& unsealed, const CancelToken& cancel);

  // These take unsealed relations.
  SourceConnector& MessagesOf(const Relation& relation);
  static std::shared_ptr<CapturedDatabase> DatabaseOf(const Relation& relation);

  MemoryBudget& budget_;
  size_t max_backlog_bytes_;
  std::filesystem::path scratch_;
  KafkaDefaults kafka_defaults_;
  Keyring keyring_;
  ClaimLedger ledger_;
  FileAccess file_access_;
  FileConnector files_;
  KafkaConnector kafka_;
  DatagenConnector datagen_{budget_};
  Reaper reaper_;
};

}  // namespace freshet
