// ParseConnection, which materialize.h declares.

#include <algorithm>
#include <string>

#include "sql/parser/errors.h"
#include "sql/parser/materialize.h"
#include "sql/parser/materialize_options.h"
#include "sql/parser/spelling.h"

namespace freshet::materialize {
namespace {

constexpr const char* kBrokersOption = "properties.bootstrap.server";
constexpr const char* kProtocolOption = "properties.security.protocol";
constexpr const char* kMechanismOption = "properties.sasl.mechanism";

constexpr Equivalent kKafkaLogin[] = {
    {"security protocol", kProtocolOption},
    {"sasl mechanisms", kMechanismOption},
    {"sasl username", "properties.sasl.username"},
    {"sasl password", "properties.sasl.password"},
    {"ssl certificate authority", "properties.ssl.ca.pem"},
    {"ssl certificate", "properties.ssl.certificate.pem"},
    {"ssl key", "properties.ssl.key.pem"},
};

constexpr Equivalent kRegistryLogin[] = {
    {"url", "schema.registry"},
    {"username", "schema.registry.username"},
    {"password", "schema.registry.password"},
};

constexpr Equivalent kDatabaseLogin[] = {
    {"host", "hostname"},     {"port", "port"},         {"user", "username"},
    {"password", "password"}, {"ssl mode", "ssl.mode"},
};

constexpr Equivalent kPostgresLogin[] = {
    {"database", "database.name"},
    {"ssl certificate authority", "ssl.root.cert"},
};

// Unlike librdkafka, Materialize uses TLS unless it is told not to.
void ParseKafkaLogin(TokenStream& in, ConnectorOptions& options) {
  const size_t start = in.position();
  ParseOptionList(in, "a Kafka connection", [&] {
    const size_t position = in.position();
    if (!AcceptOption(in, "broker") && !AcceptOption(in, "brokers"))
      return AcceptEquivalent(in, kKafkaLogin, options);
    options.push_back(MakeOption(kBrokersOption, ParseOptionTexts(in), position));
    return true;
  });
  bool has_protocol = false;
  bool has_sasl = false;
  for (ast::ConnectorOption& option : options) {
    has_protocol |= option.name.text == kProtocolOption;
    has_sasl |= option.name.text.starts_with("properties.sasl.");
    if (option.name.text == kMechanismOption) option.value = FoldToUpper(option.value);
  }
  if (!has_protocol)
    options.push_back(MakeOption(kProtocolOption, has_sasl ? "SASL_SSL" : "SSL", start));
}

void ParseDatabaseLogin(TokenStream& in, bool is_postgres, ConnectorOptions& options) {
  ParseOptionList(in, is_postgres ? "a PostgreSQL connection" : "a MySQL connection", [&] {
    return AcceptEquivalent(in, kDatabaseLogin, options) ||
           (is_postgres && AcceptEquivalent(in, kPostgresLogin, options));
  });
  for (ast::ConnectorOption& option : options) {
    if (option.name.text != "ssl.mode") continue;
    option.value = FoldToLower(option.value);
    std::ranges::replace(option.value, '_', '-');
    if (option.value == "verify-identity") option.value = "verify-full";
  }
}

void ParseValidation(TokenStream& in) {
  ParseOptionList(in, "CREATE CONNECTION", [&] {
    const size_t position = in.position();
    if (!AcceptOption(in, "validate")) return false;
    if (in.Accept("false")) return true;
    throw NotSupported("validating a connection", position)
        .WithHint("CREATE SOURCE and CREATE SINK try the connection that they name.");
  });
}

}  // namespace

std::vector<ast::ConnectorOption> ParseConnection(TokenStream& in) {
  const size_t position = in.position();
  ConnectorOptions options;
  std::string type;
  if (in.Accept("kafka")) {
    type = "kafka";
    ParseKafkaLogin(in, options);
  } else if (in.Accept("confluent schema registry")) {
    type = "schema_registry";
    ParseOptionList(in, "a schema registry's connection",
                    [&] { return AcceptEquivalent(in, kRegistryLogin, options); });
  } else if (in.AtAny({"postgres", "mysql"})) {
    type = in.Take().text;
    ParseDatabaseLogin(in, /*is_postgres=*/type == "postgres", options);
  } else {
    throw NotSupported("this kind of connection", position)
        .WithHint("The kinds are KAFKA, CONFLUENT SCHEMA REGISTRY, POSTGRES and MYSQL.");
  }
  options.push_back(MakeOption("type", type, position));
  if (in.Accept("with")) ParseValidation(in);
  return options;
}

}  // namespace freshet::materialize
