// A column that INCLUDE fills with a part of each message.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "server/messages/message.h"
#include "sql/catalog/feed.h"
#include "sql/types/cell.h"
#include "sql/types/time_zone.h"
#include "wire/formats/decoding.h"
#include "wire/formats/text_column.h"

namespace freshet {

class IncludedColumn {
 public:
  // `zone` is that of a message's time in a column without one. Empty for UTC.
  IncludedColumn(MessageField field, Inclusion inclusion, std::optional<TimestampUnit> unit,
                 const std::string& zone);

  void AddNeeds(MessageNeeds& needs) const;

  // Always adds a row. Null when all is well; a fault lasts until the next call.
  const DecodeFault* Add(const Message& message);
  void AddNull() { column_.builder().AppendNull(); }

  size_t bytes() { return column_.builder().arena().bytes(); }
  Column Finish() { return column_.builder().Finish(); }

 private:
  void Append(const Message& message);
  void AppendAbsent();
  void AppendBytes(std::optional<std::string_view> bytes);
  void AppendNumber(int64_t number);
  void AppendTime(std::optional<int64_t> millis);
  void AppendHeaders(std::span<const MessageHeader> headers);
  void AppendHeaderMap(std::span<const MessageHeader> headers);

  MessageField field_;
  Inclusion inclusion_;
  TextColumn column_;
  std::shared_ptr<const TimeZone> zone_;  // Null if no time is shifted.
  std::string_view shown_;                // The value that is being added, for a fault.
  DecodeFault fault_;

  // Kept only to reuse their memory.
  CellListBuilder headers_;
  CellListBuilder pair_;
};

}  // namespace freshet
