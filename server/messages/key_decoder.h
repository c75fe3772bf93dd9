// Reads the columns of a primary key from messages' keys. A key holds their fields, in its
// encoding; that of a single column may also be the bare value, as Kafka's own serializers write
// it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/messages/column_roles.h"
#include "server/messages/payload_decoder.h"

namespace freshet {

class KeyDecoder {
 public:
  // Throws SqlError if keys of that encoding cannot fill the fields.
  KeyDecoder(const FieldChoice& choice, const MessageOptions& options, const SchemaLookup& lookup);

  // As in wire/formats/decoding.h, but the key gives a row only if Keep is called next.
  const DecodeFault* Read(std::string_view key);
  void Keep() { kept_.push_back(last_); }

  size_t bytes() const;
  Batch Finish();

 private:
  enum class Form : uint8_t { kFields, kText, kJsonString, kBinary };

  // Among the rows of `bare_` or else of `fields_`.
  struct Place {
    uint32_t row;
    bool is_bare;
  };

  Form FormOf(std::string_view key) const;
  const DecodeFault* ReadBare(std::string_view key, Form form);
  void AppendJsonString(std::string_view key);
  void AppendBinary(std::string_view key);

  EncodingOptions options_;
  bool is_stated_;
  MessageField first_;
  std::optional<PayloadDecoder> fields_;
  std::optional<TextColumn> bare_;
  uint32_t field_rows_ = 0;
  size_t bare_bytes_ = 0;
  Place last_{};
  std::vector<Place> kept_;
  std::string unescaped_;
  DecodeFault fault_;
};

}  // namespace freshet
