// Debezium's events in JSON. Its members are those of DebeziumDecoder.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "wire/debezium/change_column.h"
#include "wire/debezium/change_list.h"
#include "wire/debezium/debezium_decoder.h"
#include "wire/debezium/json_row.h"

namespace freshet {

class JsonChanges {
 public:
  JsonChanges(std::span<const MessageField> fields, std::span<const uint32_t> key,
              std::optional<TimestampUnit> unit);

  DebeziumOutcome Add(std::string_view key, std::string_view value);
  bool ends_with_delete() const { return changes_.ends_with_delete(); }
  size_t bytes();
  Upserts Finish();

 private:
  // These throw SqlError if the message is broken, and then have added nothing.
  DebeziumOutcome AddEvent(std::string_view key);
  DebeziumOutcome AddUpsert(ChangeOp op, std::string_view key);
  DebeziumOutcome AddKeyChange();
  DebeziumOutcome AddDelete(std::string_view key);

  bool IsNotice() const;
  bool ReadKey(std::string_view key);
  bool ChangesKey();
  std::optional<int64_t> Lsn() const;

  void AppendKey(const JsonRow& row);
  void AppendAfter();
  void AppendValue(const JsonRow& row, uint32_t column);
  void NoteUpsert(bool replaces_key);
  DebeziumOutcome Added(uint32_t rows) const;

  std::vector<MessageField> fields_;  // The key's are NOT NULL.
  std::vector<uint32_t> key_columns_;
  std::vector<bool> is_key_;
  size_t row_bytes_ = 0;  // Without its strings.

  ConnectJson key_message_;
  ConnectJson event_;
  JsonRow key_;
  JsonRow before_;
  JsonRow after_;

  std::vector<ChangeColumn> columns_;
  ChangeList changes_;
  std::vector<uint32_t> unavailable_;  // The columns of the last row.
  DecodeFault fault_;
};

}  // namespace freshet
