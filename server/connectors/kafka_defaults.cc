#include "server/connectors/kafka_defaults.h"

#include "sql/catalog/relation.h"

namespace freshet {

Options ClusterOptions(const KafkaDefaults& defaults, const std::string& topic) {
  Options options = {{"connector", "kafka"},
                     {"topic", topic},
                     {"properties.bootstrap.server", defaults.bootstrap_servers}};
  for (const auto& [name, value] : defaults.properties) options["properties." + name] = value;
  return options;
}

void ApplyKafkaDefaults(const KafkaDefaults& defaults, Relation& unsealed) {
  Options& options = unsealed.options;
  if (unsealed.dialect != SqlDialect::kKsql || !options.contains("topic")) return;
  if (!defaults.bootstrap_servers.empty()) {
    for (const auto& [name, value] : ClusterOptions(defaults, options.at("topic")))
      options[name] = value;
  }
  const auto registry = options.find(std::string(kEncodePrefix) + "schema.registry");
  if (registry != options.end() && !defaults.registry_url.empty())
    registry->second = defaults.registry_url;
}

}  // namespace freshet
