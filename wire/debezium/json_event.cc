#include "wire/debezium/json_event.h"

#include <charconv>

#include "wire/formats/json_lookup.h"

namespace freshet {

JsonEvent::JsonEvent(std::span<const MessageField> fields, std::optional<TimestampUnit> unit)
    : rows_{JsonRow(fields, ""), JsonRow(fields, "before"), JsonRow(fields, "after")} {
  columns_.reserve(fields.size());
  for (const MessageField& field : fields) columns_.emplace_back(field.type, unit);
}

bool JsonEvent::ReadKey(std::string_view key) {
  return key.starts_with('{') && key_.Read(key) &&
         rows_[static_cast<size_t>(EventPart::kKey)].Read(key_);
}

std::optional<std::string_view> JsonEvent::op() const {
  const JsonValue letter = event_.Member("op");
  return letter.is_string() ? std::optional(letter.unquoted()) : std::nullopt;
}

bool JsonEvent::IsNotice() const {
  const auto has = [this](std::string_view name) { return !event_.Member(name).text.empty(); };
  const std::string_view status = event_.Member("status").text;
  return (has("ts_ms") && event_.members().size() == 1) ||
         (has("id") && (status == "\"BEGIN\"" || status == "\"END\"")) ||
         (has("source") && has("ddl"));
}

std::optional<int64_t> JsonEvent::Lsn() const {
  const std::string_view text = MemberOf({event_.Member("source").text}, "lsn").bytes;
  int64_t lsn = 0;
  const bool is_number =
      std::from_chars(text.data(), text.data() + text.size(), lsn).ec == std::errc();
  return is_number ? std::optional(lsn) : std::nullopt;
}

std::string JsonEvent::Show(EventPart part, uint32_t column) const {
  const std::string_view text = row(part).value(column).text;
  return std::string(text.empty() ? "null" : text);
}

}  // namespace freshet
