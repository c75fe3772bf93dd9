// Keys and values as Kafka Connect's JSON converter writes them: bare, or as
// {"schema":…,"payload":…}. A schema is most of its message and seldom changes, so a message that
// starts as an earlier one did is parsed only from its payload on.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wire/debezium/connect_schema.h"
#include "wire/formats/json_parser.h"

namespace freshet {

inline constexpr size_t kMaxConnectSchemaBytes = size_t{4} << 20;

using SharedConnectSchema = std::shared_ptr<const ConnectSchema>;

class ConnectJson {
 public:
  // False if the message or its payload is null. Throws SqlError unless that is a JSON object.
  bool Read(std::string_view message);

  // Of the last payload. They point into its message.
  std::span<const JsonMember> members() const { return parser_.members(); }
  JsonValue Member(std::string_view name) const;  // Null if there is none.

  // Null if the message is bare. Messages that repeat a schema share it.
  const SharedConnectSchema& schema() const { return schema_; }

 private:
  struct KnownSchema {
    std::string text;
    std::string opening;  // Of its last message, up to the payload, if nothing followed that.
    SharedConnectSchema schema;
  };

  bool ReadByOpening(std::string_view message);
  bool IsWrapped() const;
  KnownSchema& Learn(std::string_view text);
  void ParseObject(std::string_view text);

  JsonParser parser_;
  SharedConnectSchema schema_;
  std::vector<KnownSchema> known_;  // The newest first.
};

}  // namespace freshet
