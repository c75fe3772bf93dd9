// How to reach a captured PostgreSQL database, and the names of what its source uses there.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "server/connectors/options.h"
#include "sql/catalog/relation.h"
#include "wire/postgres/client.h"

namespace freshet {

// From the options that a connection may hold.
pg::ClientOptions PostgresClientOptions(const Options& options);

struct PostgresSource {
  enum class Session : uint8_t { kQueries, kReplication };

  // Of a source, or of one of its tables. Checks the options.
  explicit PostgresSource(const Relation& relation);

  // The session prints values as Freshet reads them, whatever the server's defaults are.
  std::unique_ptr<pg::Client> Connect(Session session, const CancelToken& cancel) const;

  pg::ClientOptions client;
  std::string default_schema;
  std::optional<std::string> wanted_slot;

  // False if the option publication.name names one. Nothing is ever taken out of that.
  bool owns_publication = true;

  // Whether a named publication may be made, and given tables. If the options do not say, it may be
  // made, and given tables if Freshet made it: another's may have subscribers that lack them.
  std::optional<bool> may_publish;

  // These come from `feed.found`, once the source is prepared.
  std::string publication;
  std::string slot;
  std::string system_id;  // Differs between servers that do not share a history.

  void StoreIn(Feed& feed) const;
};

// An error for which trying again cannot help (captured_database.h).
SqlError PostgresRefusal(std::string message, std::string remedy);

// For a table that was being captured: what a refusal says to run upstream is then not enough.
SqlError AsPostgresHalt(SqlError refusal);

}  // namespace freshet
