// ksqlDB's JSON: a message is an object with a member for each column, or the bare value of one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wire/formats/json_shape.h"
#include "wire/ksql/json_values.h"
#include "wire/ksql/whole_rows.h"

namespace freshet {

// Its members are as decoding.h describes them, and no fault has misfits.
class KsqlJsonDecoder {
 public:
  KsqlJsonDecoder(std::span<const MessageField> fields, std::span<const uint32_t> wanted,
                  bool is_wrapped);

  const DecodeFault* Add(std::string_view message);
  size_t bytes() const { return rows_.bytes(); }
  Batch Finish() { return rows_.Finish(); }

 private:
  // Both fill `values_`, unless they give a fault.
  const DecodeFault* ReadNewShape(std::string_view message);
  const DecodeFault* ReadBare(std::string_view message);

  bool is_wrapped_;
  WholeRows rows_;
  std::vector<KsqlJsonReader> readers_;
  MemberChoice choice_;
  JsonParser parser_;
  JsonShape shape_;
  std::vector<JsonValue> values_;  // Of the message's members, and then a null.
  std::vector<uint32_t> places_;   // Of each field's value among those.
  std::vector<uint32_t> slots_;    // Kept only to reuse its memory.
};

class KsqlJsonEncoder {
 public:
  KsqlJsonEncoder(std::span<const MessageField> fields, bool is_wrapped);

  void Encode(const Batch& rows, size_t row, std::string& out);

 private:
  std::vector<std::string> prefixes_;  // What comes before each value, as in ,"NAME":
  bool is_wrapped_;
  std::string cell_;
};

}  // namespace freshet
