#include "server/capture/postgres_database.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <thread>
#include <utility>

#include "server/capture/postgres_audit.h"
#include "server/capture/postgres_log.h"
#include "server/capture/postgres_snapshot.h"
#include "server/capture/postgres_table.h"
#include "wire/postgres/scram.h"

namespace freshet {
namespace {

constexpr int kOldestPostgres = 13;
constexpr std::chrono::seconds kSlotReleaseWait{5};
constexpr std::chrono::milliseconds kSlotReleasePause{20};

// Tells a named publication that Freshet made from one that it found.
constexpr std::string_view kPublicationComment = "Freshet adds the tables that it captures.";

std::string NewUpstreamName(std::string_view source) {
  constexpr size_t kLongestPart = 24;
  constexpr size_t kRandomBytes = 6;
  std::string name = "freshet_";
  for (const char letter : source.substr(0, kLongestPart))
    name += absl::ascii_isalnum(letter) ? absl::ascii_tolower(letter) : '_';
  return name + '_' + absl::BytesToHexString(pg::RandomBytes(kRandomBytes));
}

// The slot of the generation before lasts until this one has committed, so their names differ.
std::string SlotNameIn(uint32_t generation, const std::string& wanted) {
  constexpr size_t kLongestStem = 52;
  if (generation == 0) return wanted;
  return fmt::format("{}_{}", wanted.substr(0, kLongestStem), generation);
}

// Taking one over would take its place in the log from whoever has been reading it.
void CheckSlotIsNew(pg::Client& client, const std::string& slot) {
  if (client.Query("SELECT FROM pg_replication_slots WHERE slot_name = " + pg::QuoteText(slot))
          .empty())
    return;
  throw SqlError(SqlState::kDuplicateObject,
                 fmt::format("replication slot \"{}\" already exists upstream", slot))
      .WithHint(
          fmt::format("Choose another slot.name or, if nothing needs that slot, run there: SELECT "
                      "pg_drop_replication_slot('{}');",
                      slot));
}

// A snapshot needs a slot and a sender of its own, beside those of the log.
void CheckPostgresRoom(pg::Client& client, std::string_view setting, std::string_view users) {
  constexpr int64_t kNeeded = 2;
  const pg::ResultRow row = client.QueryRow(
      fmt::format("SELECT current_setting('{}'), count(*) FROM {}", setting, users));
  if (row.Integer(0) - row.Integer(1) >= kNeeded) return;
  throw PostgresRefusal(
      fmt::format("the upstream's {} is {}, of which {} are in use, and a source needs {}", setting,
                  row.Integer(0), row.Integer(1), kNeeded),
      fmt::format("Run there: ALTER SYSTEM SET {} = {}; and restart it.", setting,
                  row.Integer(1) + 5 * kNeeded));
}

void CheckPostgresServer(pg::Client& client) {
  if (client.major_version() < kOldestPostgres) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("cannot capture PostgreSQL {}", client.major_version()))
        .WithHint(fmt::format("It takes version {} or later.", kOldestPostgres));
  }
  const pg::ResultRow row =
      client.QueryRow("SELECT current_setting('wal_level'), pg_is_in_recovery()");
  if (row.Bool(1)) throw PostgresRefusal("the upstream is a standby", "Connect to its primary.");
  if (row.Text(0) != "logical") {
    throw PostgresRefusal(
        fmt::format("the upstream's wal_level is \"{}\", and must be \"logical\"", row.Text(0)),
        "Run there: ALTER SYSTEM SET wal_level = logical; and restart it.");
  }
  CheckPostgresRoom(client, "max_replication_slots", "pg_replication_slots");
  CheckPostgresRoom(client, "max_wal_senders", "pg_stat_replication");
}

class PostgresDatabase final : public CapturedDatabase {
 public:
  explicit PostgresDatabase(const Relation& relation) : source_(relation) {}

  bool NameClaims(Relation& relation, const CancelToken& cancel) override {
    const std::unique_ptr<pg::Client> client = Connect(cancel);
    CheckPostgresServer(*client);
    const std::unique_ptr<pg::Client> replication = ConnectToReplicate(*client, cancel);
    CheckPublication(*client);

    PostgresSource made = source_;
    const std::string name = NewUpstreamName(relation.name);
    made.slot = made.wanted_slot ? SlotNameIn(relation.feed.generation, *made.wanted_slot) : name;
    CheckSlotIsNew(*client, made.slot);
    made.system_id = replication->QueryRow("IDENTIFY_SYSTEM").Text(0);
    if (made.owns_publication) made.publication = name;
    made.StoreIn(relation.feed);
    return true;
  }

  void PrepareSource(Relation& relation, const CancelToken& cancel) override {
    PostgresSource made(relation);
    try {
      const auto client = made.Connect(PostgresSource::Session::kReplication, cancel);
      // The publication comes first, since the slot looks for it as of each change.
      if (!HasPublication(*client, made.publication)) MakePublication(*client, made);
      client->set_patience(std::nullopt);  // It waits for the transactions that are writing.
      const pg::ResultRow slot = client->QueryRow(
          fmt::format("CREATE_REPLICATION_SLOT {} LOGICAL pgoutput NOEXPORT_SNAPSHOT",
                      pg::QuoteName(made.slot)));
      relation.start = {{0, pg::ParseLsn(slot.Text(1))}};
    } catch (const SqlError& error) {
      if (error.state() == SqlState::kDuplicateObject) made.slot.clear();  // It is another's.
      made.StoreIn(relation.feed);
      ReleaseUnfinished(relation);
      throw;
    }
  }

  void ReleaseSource(const Relation& relation) override {
    const PostgresSource made(relation);
    const std::string drop_publication =
        made.owns_publication ? fmt::format(" DROP PUBLICATION IF EXISTS {};", made.publication)
                              : "";
    try {
      const CancelToken never;
      const std::unique_ptr<pg::Client> client = Connect(never);
      DropSlot(*client, made.slot);
      client->Query(drop_publication);
    } catch (const SqlError& error) {
      throw SqlError(error.state(), fmt::format("could not drop replication slot \"{}\": {}",
                                                made.slot, error.message()))
          .WithDetail("While it exists, the upstream keeps its log, which can fill its disk.")
          .WithHint(fmt::format("Run there: SELECT pg_drop_replication_slot('{}');{}", made.slot,
                                drop_publication));
    }
  }

  std::vector<UpstreamTable> ListTables(const CancelToken& cancel) override {
    std::vector<UpstreamTable> tables;
    for (const pg::ResultRow& row : Connect(cancel)->Query(
             fmt::format("SELECT schemaname, tablename FROM pg_publication_tables WHERE pubname = "
                         "{} ORDER BY 1, 2",
                         pg::QuoteText(source_.publication))))
      tables.push_back({std::string(row.Text(0)), std::string(row.Text(1))});
    return tables;
  }

  UpstreamShape Describe(const Relation& table, const CancelToken& cancel) override {
    const std::unique_ptr<pg::Client> client = Connect(cancel);
    const PostgresTable upstream = FindCapturable(*client, table);
    UpstreamShape shape;
    for (const PostgresColumn& column : upstream.columns) {
      if (column.is_generated && !column.is_key) continue;
      // Only the key is NOT NULL, so that dropping such a constraint upstream stops nothing.
      shape.columns.push_back(
          {column.name, TypeForPostgres(*client, column.type, column.modifier), column.is_key});
      if (column.is_key) shape.key.push_back(column.name);
    }
    return shape;
  }

  void PrepareTable(Relation& table, const CancelToken& cancel) override {
    const std::unique_ptr<pg::Client> client = Connect(cancel);
    const PostgresTable upstream = FindCapturable(*client, table);
    PostgresBinding::Make(table, upstream, *client);
    const PostgresBinding binding(table);
    binding.CheckPrivileges(upstream, source_);

    // The upstream keeps nothing of this unless every check passes.
    client->Query("BEGIN");
    if (upstream.membership.empty() && MayAddTables(*client)) Publish(*client, upstream);
    const uint32_t oid = binding.oid();
    const auto published = ReadPostgresTables(*client, source_, {&oid, 1});
    StoreFirstPostgresNote(table, binding.Check(published, source_));
    client->Query("COMMIT");
  }

  void ReleaseTable(const Relation& table) override {
    if (!source_.owns_publication) return;
    const uint32_t oid = PostgresBinding(table).oid();
    const auto removal = [&](std::string_view name) {
      return fmt::format("ALTER PUBLICATION {} DROP TABLE ONLY {};", source_.publication, name);
    };
    try {
      const CancelToken never;
      const std::unique_ptr<pg::Client> client = Connect(never);
      for (const auto& [id, upstream] : ReadPostgresTables(*client, source_, {&oid, 1})) {
        if (!upstream.membership.empty()) client->Query(removal(upstream.self().name));
      }
    } catch (const SqlError& error) {
      throw SqlError(error.state(),
                     fmt::format("could not remove upstream table \"{}\" from its publication: {}",
                                 table.feed.upstream_table, error.message()))
          .WithHint("Run there: " + removal(table.feed.upstream_table));
    }
  }

  // Only what is flushed is sent, and that leaves out commits under synchronous_commit = off. If
  // there could be any, an empty transaction has the server flush all before it.
  LogPlace End(const CancelToken& cancel) override {
    return pg::ParseLsn(Connect(cancel)
                            ->QueryRow("SELECT inserted, CASE WHEN inserted > "
                                       "pg_current_wal_flush_lsn() THEN pg_current_xact_id() END "
                                       "FROM pg_current_wal_insert_lsn() inserted")
                            .Text(0));
  }

  std::unique_ptr<UpstreamLog> OpenLog(LogPlace from, const CancelToken& cancel) override {
    return OpenPostgresLog(source_, from, cancel);
  }

  std::unique_ptr<UpstreamSnapshot> OpenSnapshot(std::span<const RelationPtr> tables,
                                                 const CancelToken& cancel) override {
    return OpenPostgresSnapshot(source_, tables, cancel);
  }

 private:
  std::unique_ptr<pg::Client> Connect(const CancelToken& cancel) const {
    return source_.Connect(PostgresSource::Session::kQueries, cancel);
  }

  std::string QuotedUser() const { return pg::QuoteName(source_.client.user); }

  // Hosted services grant the right in their own ways, so the attribute only explains a refusal.
  std::unique_ptr<pg::Client> ConnectToReplicate(pg::Client& client,
                                                 const CancelToken& cancel) const {
    try {
      return source_.Connect(PostgresSource::Session::kReplication, cancel);
    } catch (const SqlError& error) {
      const char* query = "SELECT rolsuper OR rolreplication FROM pg_roles WHERE rolname = user";
      if (client.QueryRow(query).Bool(0)) throw;
      throw PostgresRefusal(fmt::format("role {} may not use replication upstream", QuotedUser()),
                            fmt::format("Run there: ALTER ROLE {} REPLICATION;", QuotedUser()))
          .WithDetail(error.message() + '.');
    }
  }

  static bool HasPublication(pg::Client& client, const std::string& name) {
    return !client.Query("SELECT FROM pg_publication WHERE pubname = " + pg::QuoteText(name))
                .empty();
  }

  void CheckPublication(pg::Client& client) const {
    if (!source_.owns_publication && HasPublication(client, source_.publication)) return;
    const char* query = "SELECT has_database_privilege(current_database(), 'CREATE')";
    if (source_.may_publish.value_or(true) && client.QueryRow(query).Bool(0)) return;
    if (source_.owns_publication) {
      throw PostgresRefusal(
          fmt::format("role {} may not create a publication upstream", QuotedUser()),
          fmt::format("Run there: GRANT CREATE ON DATABASE {} TO {}; or name an existing one with "
                      "the option publication.name.",
                      pg::QuoteName(source_.client.database), QuotedUser()));
    }
    throw PostgresRefusal(
        fmt::format("publication \"{}\" does not exist upstream", source_.publication),
        fmt::format("Run there: CREATE PUBLICATION {} WITH (publish_via_partition_root = true);",
                    pg::QuoteName(source_.publication)));
  }

  static void MakePublication(pg::Client& client, const PostgresSource& source) {
    client.Query(
        fmt::format("CREATE PUBLICATION {0} WITH (publish_via_partition_root = true); "
                    "COMMENT ON PUBLICATION {0} IS {1}",
                    pg::QuoteName(source.publication), pg::QuoteText(kPublicationComment)));
  }

  bool MayAddTables(pg::Client& client) const {
    if (source_.owns_publication) return true;
    if (source_.may_publish) return *source_.may_publish;
    return !client
                .Query(fmt::format("SELECT FROM pg_publication WHERE pubname = {} AND "
                                   "obj_description(oid, 'pg_publication') = {}",
                                   pg::QuoteText(source_.publication),
                                   pg::QuoteText(kPublicationComment)))
                .empty();
  }

  PostgresTable FindCapturable(pg::Client& client, const Relation& table) const {
    const uint32_t oid = FindPostgresTable(client, source_, table.feed.upstream_table);
    std::map<uint32_t, PostgresTable> tables = ReadPostgresTables(client, source_, {&oid, 1});
    if (tables.empty())
      throw SqlError(SqlState::kUndefinedTable, "the upstream table was dropped meanwhile");
    CheckCapturable(tables.at(oid));
    return std::move(tables.at(oid));
  }

  // It waits for a VACUUM or an ALTER of the table, and blocks neither reads nor writes.
  void Publish(pg::Client& client, const PostgresTable& upstream) const {
    if (!upstream.is_owned) {
      throw PostgresRefusal(
          fmt::format("role {} may not publish upstream table \"{}\", which it does not own",
                      QuotedUser(), upstream.plain_name),
          fmt::format("Run there: GRANT {} TO {}; or have the owner make a publication, and name "
                      "it with the source's option publication.name.",
                      upstream.owner, QuotedUser()));
    }
    client.set_patience(std::nullopt);
    client.Query(fmt::format("ALTER PUBLICATION {} ADD TABLE ONLY {}",
                             pg::QuoteName(source_.publication), upstream.self().name));
    client.set_patience(pg::kUsualPatience);
  }

  // The server may not have noticed yet that the slot's reader is gone.
  static void DropSlot(pg::Client& client, const std::string& slot) {
    const std::string from = "FROM pg_replication_slots WHERE slot_name = " + pg::QuoteText(slot);
    const auto deadline = std::chrono::steady_clock::now() + kSlotReleaseWait;
    while (true) {
      try {
        client.Query("SELECT pg_drop_replication_slot(slot_name) " + from);
        return;
      } catch (const SqlError& error) {
        if (error.state() == SqlState::kUndefinedObject) return;
        if (error.state() != SqlState::kObjectInUse || std::chrono::steady_clock::now() > deadline)
          throw;
      }
      client.Query("SELECT pg_terminate_backend(active_pid) " + from);
      std::this_thread::sleep_for(kSlotReleasePause);
    }
  }

  void ReleaseUnfinished(const Relation& relation) {
    try {
      ReleaseSource(relation);
    } catch (const SqlError& error) {
      spdlog::warn("{}. {}", error.message(), error.hint());
    }
  }

  PostgresSource source_;
};

}  // namespace

std::shared_ptr<CapturedDatabase> MakePostgresDatabase(const Relation& relation) {
  return std::make_shared<PostgresDatabase>(relation);
}

}  // namespace freshet
