#include "server/flink/database_tables.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "server/connectors/options.h"
#include "server/database_sinks/jdbc_url.h"
#include "server/flink/table_options.h"
#include "sql/expr/build.h"

namespace freshet {
namespace {

using Renamings = std::initializer_list<std::pair<const char*, const char*>>;

void CopyRenamed(const FlinkTable& table, Renamings names, Options& options) {
  for (const auto& [written, own] : names) {
    if (const std::optional<std::string> value = TextOption(table.options, written))
      options[own] = *value;
  }
}

// Leaves out the parameters that concern only the workings of a Java driver.
std::string WithoutDriverParameters(const std::string& url) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(url, absl::MaxSplits('?', 1));
  std::vector<std::string> parameters = absl::StrSplit(parts.second, '&', absl::SkipEmpty());
  std::erase_if(parameters, [](std::string_view parameter) {
    return parameter == "serverTimezone=UTC" ||
           IsListed(parameter.substr(0, parameter.find('=')),
                    {"allowPublicKeyRetrieval", "autoReconnect", "characterEncoding",
                     "reWriteBatchedInserts", "rewriteBatchedStatements", "stringtype",
                     "tcpKeepAlive", "useUnicode"});
  });
  return parameters.empty() ? parts.first : parts.first + "?" + absl::StrJoin(parameters, "&");
}

class JdbcTable final : public TableConnector {
 public:
  Inclusion Metadata(const std::string& key) const override { throw NoSuchMetadata("jdbc", key); }

  void Check(const FlinkTable& table, std::vector<std::string>& notices) const override {
    CheckTableOptions(table, {"url", "table-name", "username", "password"},
                      {"driver", "connection.max-retry-timeout", "lookup.", "scan.",
                       "sink.buffer-flush.", "sink.max-retries", "sink.parallelism"},
                      notices);
    RequiredOption(table.options, "table-name");
    ParseJdbcUrl(UrlOf(table));
  }

  void DefineSource(const FlinkTable& table, Relation& /*source*/) const override {
    throw WrongDirection(table, "read from")
        .WithHint("Declare a table with connector 'postgres-cdc' or 'mysql-cdc', and read that.");
  }

  void DefineSink(const FlinkTable& table, Relation& sink) const override {
    sink.options = {{"connector", "jdbc"}, {"jdbc.url", UrlOf(table)}};
    CopyRenamed(table, {{"username", "user"}, {"password", "password"}}, sink.options);
    const std::string& name = table.options.at("table-name");
    const size_t dot = name.find('.');
    sink.options["table"] = dot == std::string::npos ? name : name.substr(dot + 1);
    if (dot != std::string::npos) sink.options["schema"] = name.substr(0, dot);

    sink.feed.kind = FeedKind::kRowSink;
    sink.feed.mode = table.primary_key.empty() ? SinkMode::kAppend : SinkMode::kUpsert;
    for (const uint32_t column : table.primary_key) {
      const auto found =
          std::ranges::find(sink.columns, table.columns[column].name, &ColumnDefinition::name);
      sink.feed.key.push_back(static_cast<uint32_t>(found - sink.columns.begin()));
    }
    // Flink names them without quotes, and PostgreSQL then folds them.
    if (!ParseJdbcUrl(UrlOf(table)).is_postgres) return;
    for (ColumnDefinition& column : sink.columns) absl::AsciiStrToLower(&column.name);
    absl::AsciiStrToLower(&sink.options["table"]);
    if (dot != std::string::npos) absl::AsciiStrToLower(&sink.options["schema"]);
  }

 private:
  static std::string UrlOf(const FlinkTable& table) {
    return WithoutDriverParameters(RequiredOption(table.options, "url"));
  }
};

class CdcTable final : public TableConnector {
 public:
  explicit CdcTable(bool is_postgres) : is_postgres_(is_postgres) {}

  Inclusion Metadata(const std::string& key) const override {
    if (key != "database_name" && key != "table_name" && (key != "schema_name" || !is_postgres_))
      throw NoSuchMetadata(name(), key);
    return {MessagePart::kChangeSource, key};
  }

  void Check(const FlinkTable& table, std::vector<std::string>& notices) const override {
    std::vector<std::string> known = {"hostname",      "port",       "username",         "password",
                                      "database-name", "table-name", "scan.startup.mode"};
    if (is_postgres_) {
      known.insert(known.end(), {"schema-name", "slot.name", "debezium.publication.name",
                                 "debezium.database.sslmode"});
    } else {
      known.emplace_back("debezium.database.ssl.mode");
    }
    CheckTableOptions(
        table, std::move(known),
        {"changelog-mode", "chunk-key.", "chunk-meta.", "connect.", "connection.",
         "debezium.slot.drop.on.stop", "debezium.snapshot.locking.mode", "decoding.plugin.name",
         "heartbeat.", "scan.incremental.", "scan.lsn-commit.", "scan.snapshot.fetch.size",
         "server-id", "server-time-zone"},
        notices);
    RequireOnlyValue(table, "scan.startup.mode", "initial");
    for (const char* option : {"hostname", "username"}) RequiredOption(table.options, option);
    RefusePattern(table, "database-name");
    RefusePattern(table, "table-name");
    if (is_postgres_) RefusePattern(table, "schema-name");
    for (const ColumnDefinition& column : table.columns) {
      if (!column.included || column.type.id == TypeId::kText) continue;
      throw SqlError(SqlState::kDatatypeMismatch,
                     fmt::format("metadata column \"{}\" must be of type STRING", column.name));
    }
  }

  void DefineSource(const FlinkTable& table, Relation& source) const override {
    const std::string& upstream = table.options.at("table-name");
    source.kind = RelationKind::kTable;
    source.feed = {.kind = FeedKind::kCaptured, .upstream_table = upstream};
    source.options = {{"connector", name()}, {"table.name", upstream}};
    CopyRenamed(table,
                {{"hostname", "hostname"},
                 {"port", "port"},
                 {"username", "username"},
                 {"password", "password"},
                 {"database-name", "database.name"},
                 {"schema-name", "schema.name"},
                 {"slot.name", "slot.name"},
                 {"debezium.publication.name", "publication.name"},
                 {"debezium.database.sslmode", "ssl.mode"},
                 {"debezium.database.ssl.mode", "ssl.mode"}},
                source.options);
    source.layout.arrangement =
        table.primary_key.empty() ? Arrangement::kHashed : Arrangement::kKeyed;
    source.layout.key = table.primary_key;
    source.layout.append_only = false;
    for (ColumnDefinition& column : source.columns) {
      if (!column.included) continue;
      std::string option = std::exchange(column.included, {}).value().header;
      std::ranges::replace(option, '_', '-');
      column.generated = MakeConstant(Value::Text(table.options.at(option)));
    }
  }

  void DefineSink(const FlinkTable& table, Relation& /*sink*/) const override {
    throw WrongDirection(table, "insert into")
        .WithHint("Declare a table with connector 'jdbc', and insert into that.");
  }

 private:
  const char* name() const { return is_postgres_ ? "postgres-cdc" : "mysql-cdc"; }

  static void RefusePattern(const FlinkTable& table, const std::string& option) {
    if (RequiredOption(table.options, option).find_first_of(R"(.*+?|\()[]{}^)") ==
        std::string::npos)
      return;
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("a regular expression in option \"{}\" is not supported", option))
        .WithHint("Declare a table for each, and read them with UNION ALL.");
  }

  bool is_postgres_;
};

}  // namespace

const TableConnector& JdbcTables() {
  static const JdbcTable connector;
  return connector;
}

const TableConnector& PostgresCdcTables() {
  static const CdcTable connector(/*is_postgres=*/true);
  return connector;
}

const TableConnector& MysqlCdcTables() {
  static const CdcTable connector(/*is_postgres=*/false);
  return connector;
}

}  // namespace freshet
