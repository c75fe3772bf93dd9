// Where streams and tables that name no cluster or registry have their topics and schemas.
#pragma once

#include <map>
#include <string>

namespace freshet {

struct KafkaDefaults {
  std::string bootstrap_servers;  // Empty if none was given, as is the next.
  std::string registry_url;
  std::map<std::string, std::string> properties;  // Of librdkafka. They may be secret.
};

}  // namespace freshet
