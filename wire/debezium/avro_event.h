// Debezium's events in Avro, framed as a registry's clients do it. The members are as event.h
// describes them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wire/avro/avro_column.h"
#include "wire/avro/avro_scanner.h"
#include "wire/debezium/event.h"

namespace freshet {

class AvroEvent {
 public:
  AvroEvent(std::span<const MessageField> fields, std::span<const uint32_t> key,
            const SchemaLookup& lookup);

  bool Read(std::string_view message);
  bool ReadKey(std::string_view key);
  bool ReadRow(EventPart part) const;

  std::optional<std::string_view> op() const;
  bool IsNotice() const;
  std::optional<int64_t> Lsn() const;

  bool IsNull(EventPart part, uint32_t column) const { return value(part, column).is_null(); }
  bool Changes(uint32_t column) const;
  bool IsUnavailable(EventPart part, uint32_t column) const;
  std::string Show(EventPart part, uint32_t column) const;
  void Append(EventPart part, uint32_t column) { columns_[column].Append(value(part, column)); }
  ColumnBuilder& builder(uint32_t column) { return columns_[column].builder(); }

  void EndBatch() {
    key_.EndBatch();
    event_.EndBatch();
  }

 private:
  const AvroValue& value(EventPart part, uint32_t column) const;

  std::vector<AvroColumn> columns_;
  std::vector<uint32_t> key_places_;  // By column, its place in the key.
  uint32_t key_size_;
  AvroScanner key_;
  AvroScanner event_;  // Its slots: op, lsn, the key's columns in "before", all those in "after".
};

}  // namespace freshet
