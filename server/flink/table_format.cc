#include "server/flink/table_format.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "server/flink/table_avro_schema.h"
#include "server/messages/flink_formats.h"

namespace freshet {
namespace {

struct KnownFormat {
  std::string_view name;
  MessageEncoding encoding;
  bool carries_changes = false;
};

constexpr std::array<KnownFormat, 7> kKnownFormats = {{
    {"json", MessageEncoding::kJson},
    {"csv", MessageEncoding::kCsv},
    {"raw", MessageEncoding::kBytes},
    {"avro", MessageEncoding::kAvro},
    {"avro-confluent", MessageEncoding::kAvro},
    {"debezium-json", MessageEncoding::kJson, /*carries_changes=*/true},
    {"debezium-avro-confluent", MessageEncoding::kAvro, /*carries_changes=*/true},
}};

const KnownFormat& FindFormat(const std::string& name) {
  const auto* found = std::ranges::find(kKnownFormats, name, &KnownFormat::name);
  if (found != kKnownFormats.end()) return *found;
  std::string names;
  for (const KnownFormat& format : kKnownFormats)
    names += fmt::format("{}'{}'", names.empty() ? "" : ", ", format.name);
  throw SqlError(SqlState::kFeatureNotSupported,
                 fmt::format("format \"{}\" is not supported", name))
      .WithHint(fmt::format("The formats are {}.", names));
}

}  // namespace

TableFormat::TableFormat(const Options& options, const std::string& option)
    : name_(RequiredOption(options, option)),
      prefix_(fmt::format("{}{}.", option.substr(0, option.rfind("format")), name_)) {
  const KnownFormat& known = FindFormat(name_);
  encoding_ = known.encoding;
  carries_changes_ = known.carries_changes;
  for (const auto& [key, value] : options) {
    if (key.starts_with(prefix_)) own_[key.substr(prefix_.size())] = value;
  }
  if (name_ == "avro") RefuseUnknownOptions(options, {}, prefix_);
  if (name_.ends_with("-confluent")) TakeRegistryOptions();

  Options written;
  for (const auto& [key, value] : own_) written[prefix_ + key] = value;
  ReadFlinkFormat(encoding_, carries_changes_, written, prefix_);
}

void TableFormat::TakeRegistryOptions() {
  // Older releases began two of the names with "schema-registry.".
  const auto take = [&](const std::string& name) {
    auto entry = own_.extract(name);
    if (!entry) entry = own_.extract("schema-registry." + name);
    return entry ? std::optional(entry.mapped()) : std::nullopt;
  };
  const std::optional<std::string> url = take("url");
  if (!url) throw InvalidOption(fmt::format("option \"{}url\" is required", prefix_));
  registry_["schema.registry"] = *url;
  if (const auto subject = take("subject")) own_["subject"] = *subject;
  if (const auto schema = take("schema")) own_[kAvroSchemaOption] = *schema;
  own_[kAvroFramedOption] = "true";

  const std::optional<std::string> origin = take("basic-auth.credentials-source");
  if (origin && origin != "USER_INFO")
    throw InvalidOptionValue(prefix_ + "basic-auth.credentials-source", *origin)
        .WithHint("The choice is 'USER_INFO'.");
  const std::optional<std::string> login = take("basic-auth.user-info");
  if (!login) return;
  const size_t colon = login->find(':');
  if (colon == std::string::npos)
    throw InvalidOption(fmt::format("option \"{}basic-auth.user-info\" is user:password", prefix_));
  registry_["schema.registry.username"] = login->substr(0, colon);
  registry_["schema.registry.password"] = login->substr(colon + 1);
}

void TableFormat::DefineValue(std::span<const MessageField> fields, Relation& relation) const {
  relation.feed.encoding = encoding_;
  relation.feed.format = carries_changes_ ? MessageFormat::kDebezium : MessageFormat::kPlain;
  Store(fields, kEncodePrefix, relation);
}

void TableFormat::DefineKey(std::span<const MessageField> fields, Relation& relation) const {
  relation.feed.key_encoding = encoding_;
  Store(fields, kKeyEncodePrefix, relation);
}

void TableFormat::Store(std::span<const MessageField> fields, std::string_view prefix,
                        Relation& relation) const {
  Options options = own_;
  const bool names_its_schema = !registry_.empty() && !relation.feed.is_sink();
  if (encoding_ == MessageEncoding::kAvro && !names_its_schema &&
      !options.contains(kAvroSchemaOption))
    options[kAvroSchemaOption] = TableAvroSchema(fields, carries_changes_);
  for (const auto& [name, value] : options) relation.options[std::string(prefix) + name] = value;

  for (const auto& [name, value] : registry_) {
    if (relation.options.try_emplace(std::string(kEncodePrefix) + name, value).first->second ==
        value)
      continue;
    throw SqlError(SqlState::kFeatureNotSupported,
                   "keys and values must have the same schema registry and login");
  }
}

}  // namespace freshet
