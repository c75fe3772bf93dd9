// Where streams and tables that name no cluster or registry have their topics and schemas.
#pragma once

#include <map>
#include <string>

#include "server/connectors/options.h"

namespace freshet {

struct Relation;

struct KafkaDefaults {
  std::string bootstrap_servers;                  // Empty if none was given, as is the next.
  std::string registry_url;                       // It may hold a password.
  std::map<std::string, std::string> properties;  // Of librdkafka. They may be secret.
};

// Those of a source or a sink of `topic`, secrets included.
Options ClusterOptions(const KafkaDefaults& defaults, const std::string& topic);

// Gives a source or a sink of ksqlDB's dialect the server's present cluster, registry and secrets,
// of which its definition has none. It is for an unsealed copy, and leaves other relations alone.
void ApplyKafkaDefaults(const KafkaDefaults& defaults, Relation& unsealed);

}  // namespace freshet
