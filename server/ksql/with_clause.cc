#include "server/ksql/with_clause.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "server/connectors/duration_option.h"
#include "server/connectors/options.h"

namespace freshet {
namespace {

constexpr int64_t kMostTopicPartitions = 100'000;

std::vector<std::string> OptionsAt(KsqlWithClause::Place place) {
  using Place = KsqlWithClause::Place;
  if (place == Place::kInsert) return {"QUERY_ID", "CUTOVER_GROUP"};
  if (place == Place::kAlter) return {"KAFKA_TOPIC"};
  std::vector<std::string> names = {"KAFKA_TOPIC",      "PARTITIONS",       "REPLICAS",
                                    "RETENTION_MS",     "FORMAT",           "TIMESTAMP",
                                    "TIMESTAMP_FORMAT", "WRAP_SINGLE_VALUE"};
  for (const char* part : {"KEY", "VALUE"}) {
    for (const char* ending : {"FORMAT", "DELIMITER", "SCHEMA_ID", "SCHEMA_FULL_NAME"})
      names.push_back(fmt::format("{}_{}", part, ending));
  }
  names.emplace_back("VALUE_AVRO_SCHEMA_FULL_NAME");
  if (place == Place::kCreateAs) names.emplace_back("CUTOVER_GROUP");
  if (place == Place::kDeclaration) names.insert(names.end(), {"WINDOW_TYPE", "WINDOW_SIZE"});
  return names;
}

SqlError UnknownWithOption(const std::string& name, const std::vector<std::string>& known) {
  if (name == "SOURCE_CONNECTOR" || name.ends_with("_PROTOBUF_NULLABLE_REPRESENTATION"))
    return {SqlState::kFeatureNotSupported, fmt::format("option {} is not supported", name)};
  const std::optional<std::string> nearest = NearestOption(name, known);
  return InvalidOption(fmt::format("this statement has no option \"{}\"", name))
      .WithHint(nearest ? fmt::format("Did you mean {}?", *nearest)
                        : fmt::format("It takes {}.", absl::StrJoin(known, ", ")));
}

}  // namespace

KsqlWithClause::KsqlWithClause(std::span<const ast::KsqlOption> options, Place place)
    : options_(options) {
  const std::vector<std::string> known = OptionsAt(place);
  for (const ast::KsqlOption& option : options) {
    const auto& [name, position] = option.name;
    if (std::ranges::count(known, name) == 0) throw UnknownWithOption(name, known).At(position);
    if (Find(name) != &option)
      throw InvalidOption(fmt::format("option {} is given more than once", name)).At(position);
  }
}

const ast::KsqlOption* KsqlWithClause::Find(std::string_view name) const {
  const auto found = std::ranges::find_if(
      options_, [name](const ast::KsqlOption& option) { return option.name.text == name; });
  return found == options_.end() ? nullptr : &*found;
}

SqlError KsqlWithClause::Refusal(std::string_view name, std::string message) const {
  const ast::KsqlOption* option = Find(name);
  SqlError error = InvalidOption(std::move(message));
  return option != nullptr ? std::move(error).At(option->name.position) : error;
}

SqlError KsqlWithClause::BadValue(std::string_view name, std::string hint) const {
  return Refusal(name, fmt::format("invalid value for option {}: \"{}\"", name, *Text(name)))
      .WithHint(std::move(hint));
}

std::optional<std::string> KsqlWithClause::Text(std::string_view name) const {
  const ast::KsqlOption* option = Find(name);
  return option != nullptr ? std::optional(option->value) : std::nullopt;
}

std::optional<std::string> KsqlWithClause::Identifier(std::string_view name) const {
  const std::optional<std::string> text = Text(name);
  if (!text) return std::nullopt;
  if (text->empty()) throw BadValue(name, "Give a name.");
  const bool is_quoted = text->size() > 2 && text->front() == text->back() &&
                         (text->front() == '`' || text->front() == '"');
  return is_quoted ? text->substr(1, text->size() - 2) : absl::AsciiStrToUpper(*text);
}

std::optional<bool> KsqlWithClause::Boolean(std::string_view name) const {
  if (!Has(name)) return std::nullopt;
  const std::string word = absl::AsciiStrToLower(*Text(name));
  if (word != "true" && word != "false") throw BadValue(name, "Give true or false.");
  return word == "true";
}

std::optional<int64_t> KsqlWithClause::Integer(std::string_view name, int64_t least,
                                               int64_t greatest) const {
  if (!Has(name)) return std::nullopt;
  int64_t number = 0;
  if (absl::SimpleAtoi(*Text(name), &number) && number >= least && number <= greatest)
    return number;
  throw BadValue(name, fmt::format("Give a whole number from {} to {}.", least, greatest));
}

std::optional<TopicEncoding> KsqlWithClause::Encoding(std::string_view name) const {
  using enum TopicEncoding;
  if (!Has(name)) return std::nullopt;
  std::vector<std::string> names;
  for (const TopicEncoding encoding :
       {kJson, kDelimited, kKafka, kAvro, kProtobuf, kProtobufBare, kJsonSchema, kNone}) {
    if (names.emplace_back(TopicEncodingName(encoding)) == absl::AsciiStrToUpper(*Text(name)))
      return encoding;
  }
  throw BadValue(name, fmt::format("The formats are {}.", absl::StrJoin(names, ", ")));
}

std::optional<char> KsqlWithClause::Delimiter(std::string_view name) const {
  const std::optional<std::string> text = Text(name);
  if (!text) return std::nullopt;
  if (text == "TAB") return '\t';
  if (text == "SPACE") return ' ';
  if (text->size() == 1 && !absl::ascii_isspace(text->front()) && text != "\"")
    return text->front();
  throw BadValue(name, "Give one ASCII character other than a double quote, or TAB or SPACE.");
}

TopicShape KsqlWithClause::Shape() const {
  const auto count = [this](std::string_view name, int64_t greatest) -> std::optional<int32_t> {
    const std::optional<int64_t> number = Integer(name, 1, greatest);
    return number ? std::optional(static_cast<int32_t>(*number)) : std::nullopt;
  };
  return {count("PARTITIONS", kMostTopicPartitions), count("REPLICAS", INT16_MAX),
          Integer("RETENTION_MS", -1, INT64_MAX)};
}

KsqlWindowing KsqlWithClause::Window() const {
  KsqlWindowing window;
  if (const std::optional<std::string> type = Text("WINDOW_TYPE")) {
    for (const KeyWindow kind : {KeyWindow::kTumbling, KeyWindow::kHopping, KeyWindow::kSession}) {
      if (KeyWindowName(kind) == absl::AsciiStrToUpper(*type)) window.kind = kind;
    }
    if (window.kind == KeyWindow::kNone)
      throw BadValue("WINDOW_TYPE", "Give TUMBLING, HOPPING or SESSION.");
  }
  const bool is_fixed = window.kind == KeyWindow::kTumbling || window.kind == KeyWindow::kHopping;
  const std::optional<std::string> size = Text("WINDOW_SIZE");
  if (is_fixed && !size) {
    throw Refusal("WINDOW_TYPE", "tumbling and hopping windows need option WINDOW_SIZE")
        .WithHint("Write it as in WINDOW_SIZE = '30 seconds'.");
  }
  if (!size) return window;
  if (!is_fixed)
    throw Refusal("WINDOW_SIZE", "option WINDOW_SIZE needs a WINDOW_TYPE of TUMBLING or HOPPING");
  window.size_ms = DurationOptionMillis("WINDOW_SIZE", *size);
  if (window.size_ms == 0 || std::ranges::none_of(*size, absl::ascii_isalpha))
    throw BadValue("WINDOW_SIZE", "Give a positive number and a unit, as in '30 seconds'.");
  return window;
}

}  // namespace freshet
