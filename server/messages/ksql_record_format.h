// The rows of a ksqlDB stream's or table's records. The members are as formats.h has them.
//
// Each record gives one row, a null value too, or none if any declared column cannot be read. It
// fills every column that is not generated, which ColumnRoles lists as those of the value.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/messages/formats.h"
#include "server/messages/ksql_decoder.h"

namespace freshet {

class KsqlRecordFormat {
 public:
  KsqlRecordFormat(const Relation& source, const ColumnRoles& roles, const SchemaLookup& lookup);

  MessageNeeds needs() const { return needs_; }

  Effect Add(const Message& message, uint32_t row, FaultList& faults);
  size_t bytes() const;
  Upserts Finish();

 private:
  // A column that is in neither payload.
  struct Detail {
    uint32_t column;
    Inclusion inclusion;
    ColumnBuilder values;
  };

  const DecodeFault* ReadKey(std::optional<std::string_view> key);
  void AddDetail(const Message& message, Detail& detail);
  void AddWindowBound(MessagePart bound, ColumnBuilder& out) const;
  void AddHeaders(std::span<const MessageHeader> headers, ColumnBuilder& out);

  std::vector<uint32_t> filled_;
  size_t width_;  // Of the relation.
  KsqlWindowing window_;
  MessageNeeds needs_;
  std::optional<KsqlDecoder> keys_;
  std::optional<KsqlDecoder> values_;
  std::vector<Detail> details_;
  size_t rows_ = 0;
  size_t header_bytes_ = 0;

  // Of the record at hand.
  std::string_view window_bytes_;  // Empty for none.
  bool has_null_value_ = false;
  DecodeFault fault_;

  // Kept only to reuse their memory.
  CellListBuilder headers_;
  CellListBuilder pair_;
};

}  // namespace freshet
