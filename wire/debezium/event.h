// Debezium's events, whatever their encoding. JsonEvent and AvroEvent each read one at a time, and
// have these members, which their caller reaches without a virtual call:
//
//   bool Read(std::string_view value);     // False for a tombstone.
//   bool ReadKey(std::string_view key);    // False unless it is in the event's encoding.
//   bool ReadRow(EventPart part);          // False if "before" or "after" holds no row.
//
//   std::optional<std::string_view> op() const;
//   bool IsNotice() const;               // A heartbeat, a transaction's border, a change of
//   schema. std::optional<int64_t> Lsn() const;  // Its place in the log of a PostgreSQL server.
//
//   // Of parts that were read. The key and "before" have only the key's columns.
//   bool IsNull(EventPart part, uint32_t column) const;
//   bool Changes(uint32_t column) const;
//   bool IsUnavailable(EventPart part, uint32_t column);
//   std::string Show(EventPart part, uint32_t column) const;
//   void Append(EventPart part, uint32_t column);  // To builder(column).
//   ColumnBuilder& builder(uint32_t column);
//
// The first two throw SqlError if the message is broken, and Append if the value does not fit.
#pragma once

#include <cstdint>
#include <string_view>

#include "sql/types/sql_error.h"

namespace freshet {

enum class EventPart : uint8_t { kKey, kBefore, kAfter };

// What Debezium sends for a large value that an update left alone, which PostgreSQL does not log,
// and the UUID that it derives from that for an array of those.
inline constexpr std::string_view kUnavailableValue = "__debezium_unavailable_value";
inline constexpr std::string_view kUnavailableUuid = "b68a35a7-17ad-35b3-af2a-ae46edb4545a";

// Whether it is kUnavailableValue: as it is, in base64, in hex, or as an hstore in JSON.
inline bool IsUnavailableText(std::string_view text) {
  return text == kUnavailableValue || text == "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==" ||
         text == "5f5f646562657a69756d5f756e617661696c61626c655f76616c7565" ||
         text == R"({"__debezium_unavailable_value":"__debezium_unavailable_value"})";
}

// Thrown instead of a SqlError when the registry does not answer, which is not the message's fault.
struct RegistryOutage {
  SqlError error;
};

}  // namespace freshet
