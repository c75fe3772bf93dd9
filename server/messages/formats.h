// What each FORMAT makes of a message. These fill only the columns that a payload holds, and all
// have the same members:
//
//   // `row` is the number that the next row gets. Passes on what a SchemaLookup throws, and then
//   // nothing has changed.
//   Effect Add(const Message& message, uint32_t row, FaultList& faults);
//
//   size_t bytes() const;
//   Upserts Finish();  // Its columns are FilledColumns. Leaves it empty.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "server/messages/column_roles.h"
#include "server/messages/fault_list.h"
#include "server/messages/key_decoder.h"
#include "server/messages/payload_decoder.h"
#include "sql/types/upserts.h"
#include "wire/debezium/debezium_decoder.h"

namespace freshet {

inline constexpr std::string_view kInKey = "in the key, ";  // Before the cause of a fault.

struct Effect {
  uint32_t rows = 0;
  bool deletes = false;        // The last of those rows does.
  bool truncates = false;      // All rows so far are void.
  std::optional<int64_t> lsn;  // If those rows may be halves of a change of key.
};

// The value's columns, then the key's, and then those that describe a change.
std::vector<uint32_t> FilledColumns(const ColumnRoles& roles);

// In a list of places among the rows of a column.
inline constexpr uint32_t kNoPlace = UINT32_MAX;

// A row for each place, which is NULL for kNoPlace.
Column GatherPlaces(const Column& values, std::span<const uint32_t> places);

// Each value is a row, and a tombstone is nothing.
class PlainFormat {
 public:
  PlainFormat(const ColumnRoles& roles, const MessageOptions& options, const SchemaLookup& lookup)
      : values_(roles.value.fields, roles.value.wanted, options.value, lookup),
        columns_(roles.value.columns) {}

  Effect Add(const Message& message, uint32_t row, FaultList& faults) {
    if (message.tombstone) return {};
    const DecodeFault* fault = values_.Add(message.value);
    if (fault == nullptr) [[likely]]
      return {.rows = 1};
    faults.Add(message, row, *fault, columns_);
    return {.rows = IsBroken(fault) ? 0U : 1U};
  }

  size_t bytes() const { return values_.bytes(); }
  Upserts Finish() { return {values_.Finish()}; }

 private:
  PayloadDecoder values_;
  std::vector<uint32_t> columns_;
};

// The key says which row, and the value what it now is. A tombstone deletes it.
class UpsertFormat {
 public:
  UpsertFormat(const ColumnRoles& roles, const MessageOptions& options, const SchemaLookup& lookup);

  Effect Add(const Message& message, uint32_t row, FaultList& faults);
  size_t bytes() const { return values_.bytes() + (keys_ ? keys_->bytes() : 0); }
  Upserts Finish();

 private:
  PayloadDecoder values_;
  std::optional<KeyDecoder> keys_;  // Not if INCLUDE gives the whole key.
  std::vector<uint32_t> value_columns_;
  std::vector<uint32_t> key_columns_;
  bool empty_deletes_;
  std::vector<int64_t> weights_;
};

class DebeziumFormat {
 public:
  DebeziumFormat(const ColumnRoles& roles, const MessageOptions& options,
                 const SchemaLookup& lookup);

  Effect Add(const Message& message, uint32_t row, FaultList& faults);
  size_t bytes() const { return changes_.bytes(); }
  Upserts Finish() { return changes_.Finish(); }

 private:
  DebeziumDecoder changes_;
  std::vector<uint32_t> columns_;
  bool skips_frames_;
};

}  // namespace freshet
