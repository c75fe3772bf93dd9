// The rows of a Flink table's messages, whatever its formats. The members are as formats.h has
// them.
//
// A message may give several rows: one for each element of a JSON array, or both sides of a change.
// Nothing is applied here. A change that takes a row back is itself a row, which says so in its
// column of MessagePart::kDeleted. If that goes by a primary key, its weight is -1, to tell that
// its other values do not count.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/messages/avro_changes.h"
#include "server/messages/change_envelope.h"
#include "server/messages/formats.h"
#include "wire/formats/json_column.h"

namespace freshet {

inline constexpr size_t kMaxRowsOfMessage = 100'000;

class MappedFormat {
 public:
  MappedFormat(const Relation& source, const ColumnRoles& roles, const MessageOptions& options,
               const SchemaLookup& lookup);

  Effect Add(const Message& message, uint32_t row, FaultList& faults);
  size_t bytes() const;
  Upserts Finish();

 private:
  // The key or the value.
  struct Part {
    Part(const FieldChoice& choice, const EncodingOptions& options, const SchemaLookup& lookup);

    PayloadDecoder decoder;
    std::vector<uint32_t> columns;
    bool is_raw;                   // Then the lack of a payload is NULL.
    DecodeFault if_null;           // Of that, in a column that is NOT NULL.
    uint32_t decoded = 0;          // Rows, not all of which need be used.
    std::vector<uint32_t> places;  // Among those, for each row that is given.
  };

  struct ChangeDetail {
    Inclusion inclusion;
    std::string name;
    JsonColumn values;
  };

  // Each of these adds to the rows of `message_`.
  bool ReadKey();
  void AddValue(std::string_view payload, bool deletes);
  void AddElements(std::string_view array);
  void AddChange();
  void AddSide(EventPart side);
  void EndRow(uint32_t value_place, const DecodeFault* fault, bool deletes);
  void AddDetail(size_t index, bool deletes);

  void Report(const DecodeFault& fault, std::span<const uint32_t> columns = {},
              std::string_view prefix = "");

  Part value_;
  std::optional<Part> key_;
  std::optional<ChangeEnvelope> envelope_;
  std::optional<AvroChanges> avro_changes_;  // In place of that, and of the value's decoder.
  std::vector<ChangeDetail> details_;
  std::vector<uint32_t> detail_columns_;
  std::vector<bool> is_key_;
  bool has_primary_key_;
  bool upserts_;
  bool splits_arrays_;
  bool skips_comments_;
  std::vector<int64_t> weights_;

  // While Add runs.
  const Message* message_ = nullptr;
  FaultList* faults_ = nullptr;
  uint32_t key_place_ = kNoPlace;
  const DecodeFault* key_fault_ = nullptr;
};

}  // namespace freshet
