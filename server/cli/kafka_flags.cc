#include "server/cli/kafka_flags.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <cerrno>
#include <fstream>
#include <system_error>
#include <utility>

#include "server/flink/kafka_properties.h"
#include "server/kafka/kafka_options.h"
#include "wire/registry/schema_registry.h"

namespace freshet {
namespace {

constexpr size_t kMaxPropertiesFileBytes = size_t{1} << 20;

std::string ReadPropertiesText(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text(kMaxPropertiesFileBytes + 1, '\0');
  if (file) text.resize(file.read(text.data(), static_cast<std::streamsize>(text.size())).gcount());
  if (!file.is_open() || file.bad()) {
    throw SqlError(SqlState::kIoError, fmt::format("could not read \"{}\": {}", path.string(),
                                                   std::generic_category().message(errno)));
  }
  if (text.size() > kMaxPropertiesFileBytes)
    throw InvalidOption(fmt::format("\"{}\" is larger than 1 MB", path.string()));
  return text;
}

// Lines of name=value, which a final backslash continues. No error quotes one: it may be secret.
Options ReadPropertiesFile(const std::filesystem::path& path) {
  const std::string text = ReadPropertiesText(path) + '\n';
  Options options;
  std::string entry;
  size_t number = 0;
  for (const auto written : absl::StrSplit(text, '\n')) {
    ++number;
    const std::string line(absl::StripAsciiWhitespace(written));
    if (entry.empty() && (line.empty() || line.starts_with('#') || line.starts_with('!'))) continue;
    entry += line;
    if (entry.ends_with('\\')) {
      entry.pop_back();
      continue;
    }
    if (entry.find('=') == std::string::npos) {
      throw InvalidOption(
          fmt::format("line {} of \"{}\" is not of the form name=value", number, path.string()));
    }
    std::pair<std::string, std::string> parts = absl::StrSplit(entry, absl::MaxSplits('=', 1));
    absl::StripAsciiWhitespace(&parts.first);
    absl::StripAsciiWhitespace(&parts.second);
    options[std::string(kKafkaPropertyPrefix) + parts.first] = std::move(parts.second);
    entry.clear();
  }
  return options;
}

void AddPropertiesOf(const std::filesystem::path& path, KafkaDefaults& defaults) {
  std::vector<std::string> only_for_java;
  for (const auto& [option, value] :
       TranslateKafkaProperties(ReadPropertiesFile(path), only_for_java)) {
    const std::string name = option.substr(kKafkaPropertyPrefix.size());
    if (name == "group.id" || name == "transactional.id") {
      throw InvalidOption(fmt::format("cannot set \"{}\" in --kafka-properties", name))
          .WithDetail("Each stream, table and query has its own.");
    }
    if (name != "bootstrap.servers") {
      defaults.properties[name] = value;
    } else if (defaults.bootstrap_servers.empty()) {
      defaults.bootstrap_servers = value;
    }
  }
  if (defaults.bootstrap_servers.empty())
    throw InvalidOption("--kafka-properties needs --kafka, or bootstrap.servers in its file");
}

}  // namespace

KafkaDefaults ReadKafkaFlags(const ServerOptions& options) {
  KafkaDefaults defaults{options.kafka, options.schema_registry};
  if (!options.kafka_properties.empty()) AddPropertiesOf(options.kafka_properties, defaults);
  if (!defaults.bootstrap_servers.empty())
    ParseKafkaClientOptions(ClusterOptions(defaults, "any"), {});
  if (!defaults.registry_url.empty()) const SchemaRegistry trial({.urls = defaults.registry_url});
  return defaults;
}

}  // namespace freshet
