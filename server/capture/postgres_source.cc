#include "server/capture/postgres_source.h"

#include <utility>

#include "server/capture/capture_options.h"

namespace freshet {
namespace {

pg::TlsMode PostgresTlsMode(const Options& options) {
  using enum pg::TlsMode;
  return ChoiceOption<pg::TlsMode>(options, "ssl.mode",
                                   {{"disable", kDisable},
                                    {"disabled", kDisable},
                                    {"prefer", kPrefer},
                                    {"preferred", kPrefer},
                                    {"require", kRequire},
                                    {"required", kRequire},
                                    {"verify-ca", kVerifyCa},
                                    {"verify-full", kVerifyFull}})
      .value_or(kPrefer);
}

constexpr size_t kMaxUpstreamNameBytes = 63;

std::optional<std::string> SlotNameOption(const Options& options) {
  std::optional<std::string> name = TextOption(options, "slot.name");
  if (!name ||
      (!name->empty() && name->size() <= kMaxUpstreamNameBytes &&
       name->find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos))
    return name;
  throw InvalidOptionValue("slot.name", *name)
      .WithHint("A slot's name has up to 63 lower-case letters, digits and underscores.");
}

// With row_security off, a policy that would hide rows raises an error instead.
Options PostgresSessionSettings() {
  return {{"application_name", "freshet"},
          {"bytea_output", "hex"},
          {"client_encoding", "UTF8"},
          {"DateStyle", "ISO"},
          {"default_transaction_isolation", "read committed"},
          {"default_transaction_read_only", "off"},
          {"extra_float_digits", "3"},
          {"idle_in_transaction_session_timeout", "0"},
          {"IntervalStyle", "postgres"},
          {"jit", "off"},
          {"lock_timeout", "0"},
          {"row_security", "off"},
          {"search_path", "pg_catalog"},
          {"standard_conforming_strings", "on"},
          {"statement_timeout", "0"},
          {"synchronous_commit", "local"},
          {"TimeZone", "UTC"},
          {"wal_sender_timeout", "60s"}};
}

}  // namespace

pg::ClientOptions PostgresClientOptions(const Options& options) {
  pg::ClientOptions client;
  client.host = RequiredOption(options, "hostname");
  client.port =
      static_cast<uint16_t>(IntegerOption(options, "port", 1, UINT16_MAX).value_or(client.port));
  client.user = RequiredOption(options, "username");
  client.password = TextOption(options, "password").value_or("");
  client.database = RequiredOption(options, "database.name");
  client.tls = PostgresTlsMode(options);
  client.root_certificates = TextOption(options, "ssl.root.cert").value_or("");
  if (!client.root_certificates.empty() && client.tls < pg::TlsMode::kRequire) {
    throw InvalidOption("option \"ssl.root.cert\" needs an \"ssl.mode\" that checks certificates")
        .WithHint("Add ssl.mode = 'verify-full'.");
  }
  client.settings = PostgresSessionSettings();
  return client;
}

PostgresSource::PostgresSource(const Relation& relation) {
  const Options& options = relation.options;
  CheckCaptureOptions(
      options, {"publication.create.enable", "publication.name", "schema.name", "slot.name"});
  client = PostgresClientOptions(options);
  default_schema = TextOption(options, "schema.name").value_or("public");
  wanted_slot = SlotNameOption(options);
  owns_publication = !options.contains("publication.name");
  may_publish = BooleanOption(options, "publication.create.enable");
  if (owns_publication && !may_publish.value_or(true))
    throw InvalidOption("publication.create.enable = 'false' needs option \"publication.name\"");

  const Options& found = relation.feed.found;
  slot = TextOption(found, "slot").value_or("");
  system_id = TextOption(found, "system").value_or("");
  publication = TextOption(found, "publication")
                    .value_or(TextOption(options, "publication.name").value_or(""));
}

void PostgresSource::StoreIn(Feed& feed) const {
  feed.found = {{"slot", slot}, {"system", system_id}, {"publication", publication}};
}

std::unique_ptr<pg::Client> PostgresSource::Connect(Session session,
                                                    const CancelToken& cancel) const {
  pg::ClientOptions options = client;
  if (session == Session::kReplication) options.settings["replication"] = "database";
  return std::make_unique<pg::Client>(options, cancel);
}

SqlError PostgresRefusal(std::string message, std::string remedy) {
  return SqlError(SqlState::kObjectNotInPrerequisiteState, std::move(message))
      .WithHint(std::move(remedy));
}

SqlError AsPostgresHalt(SqlError refusal) {
  if (!refusal.hint().ends_with(';')) return refusal;
  std::string remedy = refusal.hint() + " and then here: ALTER SOURCE ... RESNAPSHOT;";
  return std::move(refusal).WithHint(std::move(remedy));
}

}  // namespace freshet
