#include "server/mysql/source_settings.h"

#include <fmt/core.h>

#include <utility>

#include "server/capture/capture_options.h"

namespace freshet::mysql {
namespace {

LogOrigin LoadOrigin(const std::map<std::string, std::string>& found) {
  if (!found.contains("stem")) return {};
  const auto number = [&](const char* name) {
    return static_cast<uint32_t>(std::stoul(found.at(name)));
  };
  return {.server = {number("is_mariadb") != 0, number("folds_names") != 0},
          .server_identity = found.at("server_identity"),
          .stem = found.at("stem"),
          .first_file = number("first_file"),
          .first_file_time = number("first_file_time"),
          .replica_id = number("replica_id")};
}

}  // namespace

Endpoint EndpointOf(const Options& options) {
  Endpoint endpoint{.host = RequiredOption(options, "hostname"),
                    .user = RequiredOption(options, "username"),
                    .password = TextOption(options, "password").value_or(""),
                    .root_certificate = TextOption(options, "ssl.root.cert").value_or("")};
  if (endpoint.host.empty()) throw InvalidOptionValue("hostname", "");
  endpoint.port =
      static_cast<uint16_t>(IntegerOption(options, "port", 1, UINT16_MAX).value_or(endpoint.port));
  endpoint.tls = ChoiceOption<TlsMode>(options, "ssl.mode",
                                       {{"disabled", TlsMode::kDisabled},
                                        {"preferred", TlsMode::kPreferred},
                                        {"required", TlsMode::kRequired},
                                        {"disable", TlsMode::kDisabled},
                                        {"prefer", TlsMode::kPreferred},
                                        {"require", TlsMode::kRequired},
                                        {"verify-full", TlsMode::kVerified}})
                     .value_or(endpoint.tls);
  if (!endpoint.root_certificate.empty() && endpoint.tls != TlsMode::kVerified)
    throw InvalidOption("option \"ssl.root.cert\" needs ssl.mode = 'verify-full'");
  return endpoint;
}

void LogOrigin::Store(std::map<std::string, std::string>& found) const {
  found["is_mariadb"] = server.is_mariadb ? "1" : "0";
  found["folds_names"] = server.folds_names ? "1" : "0";
  found["server_identity"] = server_identity;
  found["stem"] = stem;
  found["first_file"] = std::to_string(first_file);
  found["first_file_time"] = std::to_string(first_file_time);
  found["replica_id"] = std::to_string(replica_id);
}

SourceSettings::SourceSettings(const Relation& relation) : origin(LoadOrigin(relation.feed.found)) {
  const Options& options = relation.options;
  CheckCaptureOptions(options, {"foreign.key.actions", "server.id"});
  endpoint = EndpointOf(options);
  database = TextOption(options, "database.name");
  if (const std::optional<int64_t> id = IntegerOption(options, "server.id", 1, UINT32_MAX))
    replica_id = static_cast<uint32_t>(*id);
  ignores_referential_actions =
      ChoiceOption<bool>(options, "foreign.key.actions", {{"refuse", false}, {"ignore", true}})
          .value_or(false);
}

TableName SourceSettings::UpstreamOf(const Relation& table) const {
  const std::string& written = table.feed.upstream_table;
  const size_t dot = written.find('.');
  if (dot == std::string::npos && !database) {
    throw SqlError(SqlState::kInvalidName,
                   fmt::format("upstream table \"{}\" is in no database", written))
        .WithHint("Write 'database.table', or give the source the option database.name.");
  }
  const TableName name = dot == std::string::npos
                             ? TableName{*database, written}
                             : TableName{written.substr(0, dot), written.substr(dot + 1)};
  return origin.server.folds_names ? name.Lowered() : name;
}

SqlError NeedsResnapshot(std::string message) {
  return SqlError(SqlState::kObjectNotInPrerequisiteState, std::move(message))
      .WithHint("Run ALTER SOURCE ... RESNAPSHOT.");
}

}  // namespace freshet::mysql
