#include "server/database_sinks/table_settings.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <utility>

#include "server/connectors/sink.h"
#include "server/database_sinks/jdbc_url.h"

namespace freshet {
namespace {

constexpr int64_t kLongestPatienceSeconds = 86'400;

// The second of each is how sources and connections, or JDBC sinks, spell the first.
constexpr std::pair<const char*, const char*> kTableSynonyms[] = {
    {"host", "hostname"},     {"user", "username"},    {"database", "database.name"},
    {"ssl_mode", "ssl.mode"}, {"table", "table.name"}, {"schema", "schema.name"}};

void RefuseUnknownTableOptions(const Options& options, bool is_jdbc) {
  std::vector<std::string> known = {"connector", "max_batch_rows", "password", "port",
                                    "ssl.root.cert"};
  for (const auto& [name, synonym] : kTableSynonyms) known.insert(known.end(), {name, synonym});
  if (is_jdbc) known.insert(known.end(), {"jdbc.url", "jdbc.query.timeout"});
  RefuseUnknownOptions(options, known);
}

void AddOnce(const std::string& name, const std::string& value, Options& options) {
  if (options.emplace(name, value).first->second != value)
    throw InvalidOption(fmt::format("option \"{}\" is given twice, with different values", name));
}

void CheckTableSinkKind(const Feed& feed, std::string_view connector) {
  if (feed.kind != FeedKind::kRowSink) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("connector \"{}\" takes no FORMAT or ENCODE", connector))
        .WithHint("Give the option type = 'upsert' or 'append-only' instead.");
  }
  if (feed.mode == SinkMode::kChangelog) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("connector \"{}\" does not support type 'changelog'", connector))
        .WithHint("The types are 'upsert' and 'append-only'.");
  }
}

}  // namespace

TableSettings::TableSettings(const Relation& sink)
    : connection(sink.options),
      sink_name(sink.name),
      token(TextOption(sink.feed.found, kSinkToken).value_or("")) {
  const std::string connector = absl::AsciiStrToLower(RequiredOption(connection, "connector"));
  CheckTableSinkKind(sink.feed, connector);
  RefuseUnknownTableOptions(connection, connector == "jdbc");
  is_postgres = connector == "postgres";
  if (connector == "jdbc") {
    const JdbcUrl url = ParseJdbcUrl(RequiredOption(connection, "jdbc.url"));
    is_postgres = url.is_postgres;
    for (const auto& [name, value] : url.options) AddOnce(name, value, connection);
  }
  for (const auto& [name, synonym] : kTableSynonyms) {
    if (connection.contains(synonym)) AddOnce(name, connection.at(synonym), connection);
    if (connection.contains(name)) connection[synonym] = connection.at(name);
  }
  for (const char* name : {"host", "user", "database", "table"}) {
    if (RequiredOption(connection, name).empty()) throw InvalidOptionValue(name, "");
  }

  table = connection.at("table");
  const std::string& database = connection.at("database");
  schema = TextOption(connection, "schema").value_or(is_postgres ? "public" : database);
  if (!is_postgres && schema != database)
    throw InvalidOption("in MySQL, option \"schema\" cannot differ from \"database\"");
  if (const auto rows = IntegerOption(connection, "max_batch_rows", 1, INT32_MAX))
    statement_rows = static_cast<size_t>(*rows);
  if (const auto wait = IntegerOption(connection, "jdbc.query.timeout", 1, kLongestPatienceSeconds))
    patience = std::chrono::seconds(*wait);

  for (size_t i = 0; i < sink.columns.size(); ++i)
    columns.push_back({sink.columns[i].name, sink.layout.types[i]});
  if (sink.feed.mode == SinkMode::kUpsert) key = sink.feed.key;
  for (const uint32_t column : key) columns[column].is_key = true;
}

}  // namespace freshet
