// A source's options, and what was found upstream when it was created.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "server/connectors/options.h"
#include "sql/catalog/relation.h"
#include "wire/mysql/connection.h"
#include "wire/mysql/logged_statement.h"

namespace freshet::mysql {

// From the options that a connection may hold.
Endpoint EndpointOf(const Options& options);

// Tells whether a binlog is still the one in which the source's place has its meaning.
struct LogOrigin {
  void Store(std::map<std::string, std::string>& found) const;

  ServerTraits server;
  std::string server_identity;
  std::string stem;  // Of the files' names.
  uint32_t first_file = 0;
  uint32_t first_file_time = 0;  // When it was begun.
  uint32_t replica_id = 0;       // Ours, unless an option gives one.
};

struct SourceSettings {
  explicit SourceSettings(const Relation& relation);  // A source, or one of its tables.

  TableName UpstreamOf(const Relation& table) const;

  Endpoint endpoint;
  std::optional<std::string> database;
  std::optional<uint32_t> replica_id;
  bool ignores_referential_actions = false;
  LogOrigin origin;  // Empty until the source is prepared.
};

// An error that trying again cannot cure, whose remedy is a new snapshot.
SqlError NeedsResnapshot(std::string message);

}  // namespace freshet::mysql
