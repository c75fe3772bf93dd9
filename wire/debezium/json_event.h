// Debezium's events in JSON. The members are as event.h describes them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wire/debezium/change_column.h"
#include "wire/debezium/event.h"
#include "wire/debezium/json_row.h"

namespace freshet {

class JsonEvent {
 public:
  JsonEvent(std::span<const MessageField> fields, std::optional<TimestampUnit> unit);

  bool Read(std::string_view value) { return event_.Read(value); }
  bool ReadKey(std::string_view key);
  bool ReadRow(EventPart part) { return rows_[static_cast<size_t>(part)].Read(event_); }

  std::optional<std::string_view> op() const;
  bool IsNotice() const;
  std::optional<int64_t> Lsn() const;

  bool IsNull(EventPart part, uint32_t column) const {
    return row(part).value(column).kind == JsonValue::Kind::kNull;
  }
  bool Changes(uint32_t column) const {
    return row(EventPart::kBefore).value(column).text != row(EventPart::kAfter).value(column).text;
  }
  bool IsUnavailable(EventPart part, uint32_t column) {
    return columns_[column].IsUnavailable(row(part).value(column), row(part).schema(column));
  }
  std::string Show(EventPart part, uint32_t column) const;
  void Append(EventPart part, uint32_t column) {
    columns_[column].Append(row(part).value(column), row(part).schema(column));
  }
  ColumnBuilder& builder(uint32_t column) { return columns_[column].builder(); }

 private:
  const JsonRow& row(EventPart part) const { return rows_[static_cast<size_t>(part)]; }

  ConnectJson key_;
  ConnectJson event_;
  std::array<JsonRow, 3> rows_;  // By EventPart.
  std::vector<ChangeColumn> columns_;
};

}  // namespace freshet
