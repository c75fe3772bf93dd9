#include "server/connectors/connection_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "server/connectors/options.h"
#include "sql/catalog/references.h"
#include "wire/kafka/properties.h"

namespace freshet {
namespace {

struct ConnectionVocabulary {
  std::vector<std::string> addresses;  // Spellings of the one option that is required.
  std::vector<std::string> others;
};

ConnectionVocabulary VocabularyOf(std::string_view type) {
  if (type == "schema_registry") {
    return {
        {"schema.registry"},
        {"schema.registry.username", "schema.registry.password", "schema.registry.ca_pem_path"}};
  }
  if (type != "kafka") {
    return {{"hostname"},
            {"port", "username", "password", "database.name", "ssl.mode", "ssl.root.cert"}};
  }
  ConnectionVocabulary kafka{{"properties.bootstrap.server", "properties.bootstrap.servers",
                              "properties.metadata.broker.list"}};
  for (const std::string& property : kafka::PropertyNames())
    kafka.others.push_back("properties." + property);
  return kafka;
}

SqlError NotOfConnection(const std::string& name, const ConnectionVocabulary& vocabulary) {
  std::vector<std::string> known = vocabulary.addresses;
  known.insert(known.end(), vocabulary.others.begin(), vocabulary.others.end());
  const std::optional<std::string> nearest = NearestOption(name, known);
  return InvalidOption(fmt::format("a connection cannot have option \"{}\"", name))
      .WithHint(nearest ? fmt::format("Did you mean \"{}\"?", *nearest)
                        : "It says where a server is and how to log in. What to read there "
                          "belongs among the options of the source.");
}

}  // namespace

void CheckConnectionOptions(const Relation& connection) {
  const ConnectionVocabulary vocabulary = VocabularyOf(connection.options.at(kConnectionType));
  bool has_address = false;
  for (const std::string& name : OptionNames(connection)) {
    if (std::ranges::count(vocabulary.addresses, name) > 0) {
      has_address = true;
    } else if (name != kConnectionType && std::ranges::count(vocabulary.others, name) == 0) {
      throw NotOfConnection(name, vocabulary);
    }
  }
  if (!has_address)
    throw InvalidOption(fmt::format("option \"{}\" is required", vocabulary.addresses.front()));
}

}  // namespace freshet
