#include "server/ksql/topic_formats.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <string_view>

namespace freshet {
namespace {

constexpr std::string_view kWrapOption = "WRAP_SINGLE_VALUE";

std::string PartOption(RecordPart part, std::string_view ending) {
  return fmt::format("{}_{}", part == RecordPart::kKey ? "KEY" : "VALUE", ending);
}

std::optional<TopicEncoding> StatedEncoding(const KsqlWithClause& with, RecordPart part) {
  const std::string own = PartOption(part, "FORMAT");
  if (with.Has(own) && with.Has("FORMAT")) {
    throw with.Refusal(own, fmt::format("cannot give both FORMAT and {}", own))
        .WithDetail("FORMAT is that of both the key and the value.");
  }
  return with.Encoding(with.Has(own) ? own : "FORMAT");
}

void ReadFormatOptions(const KsqlWithClause& with, RecordPart part, TopicFormat& format) {
  const auto require = [&](bool suits, const std::string& option) {
    if (suits || !with.Has(option)) return;
    throw with.Refusal(option, fmt::format("format {} has no option {}",
                                           TopicEncodingName(format.encoding), option));
  };
  const std::string delimiter = PartOption(part, "DELIMITER");
  format.delimiter = with.Delimiter(delimiter).value_or(format.delimiter);
  require(format.encoding == TopicEncoding::kDelimited, delimiter);

  const std::string id = PartOption(part, "SCHEMA_ID");
  require(UsesRegistry(format.encoding), id);
  if (with.Has(id)) format.schema_id = static_cast<int32_t>(*with.Integer(id, 0, INT32_MAX));

  const std::string name = PartOption(part, "SCHEMA_FULL_NAME");
  const std::string older_name = PartOption(part, "AVRO_SCHEMA_FULL_NAME");
  if (with.Has(name) && with.Has(older_name))
    throw with.Refusal(name, fmt::format("cannot give both {} and {}", name, older_name));
  const std::string& given = with.Has(name) ? name : older_name;
  require(UsesRegistry(format.encoding) || format.encoding == TopicEncoding::kProtobufBare, given);
  format.schema_name = with.Text(given).value_or("");
  if (with.Has(given) && format.schema_name.empty())
    throw with.Refusal(given, fmt::format("option {} cannot be empty", given));
}

TopicFormat StatedOrInherited(const KsqlWithClause& with, RecordPart part, TopicEncoding fallback,
                              const KsqlTopic* source) {
  TopicFormat format{StatedEncoding(with, part).value_or(fallback)};
  if (source != nullptr && FormatOf(*source, part).encoding == format.encoding)
    format.delimiter = FormatOf(*source, part).delimiter;
  ReadFormatOptions(with, part, format);
  return format;
}

// A lone array or struct is refused as ksqlDB refuses it, and does not change the format.
TopicEncoding InheritedKeyEncoding(const KsqlTopic& source, const KsqlProperties& properties,
                                   KsqlDefinition trial) {
  const size_t count = CountColumns(trial, RecordPart::kKey);
  TopicEncoding encoding = source.key.encoding;
  if (count == 0) return encoding;
  if (encoding == TopicEncoding::kNone) encoding = properties.key_encoding;
  if (count == 1 && NeedsDetails(trial.columns.front().type.id)) return encoding;
  trial.topic.key = {.encoding = encoding, .is_wrapped = count > 1 || !CanUnwrap(encoding)};
  try {
    CheckTopicFormat(trial, RecordPart::kKey);
    return encoding;
  } catch (const SqlError&) {
    return TopicEncoding::kJson;
  }
}

bool IsWrappedAlone(TopicEncoding encoding, bool is_wanted) {
  return !CanUnwrap(encoding) || (is_wanted && CanWrap(encoding));
}

void CheckStatedWrapping(const KsqlWithClause& with, const KsqlDefinition& definition) {
  const std::optional<bool> wraps = with.Boolean(kWrapOption);
  if (!wraps) return;
  const TopicEncoding encoding = definition.topic.value.encoding;
  if (CountColumns(definition, RecordPart::kValue) != 1)
    throw with.Refusal(kWrapOption, "option WRAP_SINGLE_VALUE needs exactly one value column");
  if (*wraps ? CanWrap(encoding) : CanUnwrap(encoding)) return;
  throw with.Refusal(kWrapOption, fmt::format("format {} cannot have WRAP_SINGLE_VALUE = {}",
                                              TopicEncodingName(encoding), *wraps));
}

}  // namespace

const TopicFormat& FormatOf(const KsqlTopic& topic, RecordPart part) {
  return part == RecordPart::kKey ? topic.key : topic.value;
}

size_t CountColumns(const KsqlDefinition& definition, RecordPart part) {
  const auto role = part == RecordPart::kKey ? KsqlColumn::Role::kKey : KsqlColumn::Role::kValue;
  return std::ranges::count(definition.columns, role, &KsqlColumn::role);
}

void ChooseFormats(const KsqlWithClause& with, const KsqlProperties& properties,
                   const KsqlTopic* source, KsqlDefinition& definition) {
  TopicEncoding key = properties.key_encoding;
  std::optional<TopicEncoding> value = properties.value_encoding;
  if (source != nullptr) {
    key = InheritedKeyEncoding(*source, properties, definition);
    value = source->value.encoding;
  }
  if (const auto stated = StatedEncoding(with, RecordPart::kValue)) value = stated;
  if (!value) {
    throw InvalidOption("option VALUE_FORMAT is required")
        .WithHint("Give it or FORMAT, or set ksql.persistence.default.format.value.");
  }
  KsqlTopic& topic = definition.topic;
  topic.key = StatedOrInherited(with, RecordPart::kKey, key, source);
  topic.value = StatedOrInherited(with, RecordPart::kValue, *value, source);
  topic.key.is_wrapped = IsWrappedAlone(topic.key.encoding, /*is_wanted=*/false);
  topic.value.is_wrapped = IsWrappedAlone(*value, with.Boolean(kWrapOption).value_or(true));
}

void SettleFormats(const KsqlWithClause& with, const KsqlProperties& properties,
                   KsqlDefinition& definition) {
  CheckStatedWrapping(with, definition);
  const bool wraps =
      with.Boolean(kWrapOption).value_or(properties.wraps_single_values.value_or(true));
  KsqlTopic& topic = definition.topic;
  topic.key.is_wrapped |= CountColumns(definition, RecordPart::kKey) != 1;
  topic.value.is_wrapped = CountColumns(definition, RecordPart::kValue) != 1 ||
                           IsWrappedAlone(topic.value.encoding, wraps);
  CheckTopicFormat(definition, RecordPart::kKey);
  CheckTopicFormat(definition, RecordPart::kValue);
}

}  // namespace freshet
