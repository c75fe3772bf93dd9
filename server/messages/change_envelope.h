// Takes Debezium's JSON events apart as Flink does, which reads their rows as it does any JSON.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wire/formats/json_parser.h"

namespace freshet {

// Which of an event's rows count.
struct ChangeSides {
  bool takes_back = false;  // "before"
  bool adds = false;        // "after"
};

// With a key, "before" matters to an update only if that changes the key. Throws SqlError for an
// event that lacks a row which it needs, or is no change of a row.
ChangeSides SidesOfChange(std::string_view op, ChangeSides present, bool has_key, bool changes_key);

class ChangeEnvelope {
 public:
  // `key` has the names of the primary key's columns.
  ChangeEnvelope(std::vector<std::string> key, bool has_schemas)
      : key_(std::move(key)), has_schemas_(has_schemas) {}

  // Throws SqlError if the message is broken. What follows points into it.
  ChangeSides Read(std::string_view message);

  std::string_view before() const { return Member("before").text; }
  std::string_view after() const { return Member("after").text; }

  // `path` is a member's name, or "source." and that of one of its members.
  JsonValue Find(std::string_view path) const;

 private:
  void Parse(std::string_view object);
  JsonValue Member(std::string_view name) const;
  bool ChangesKey() const;

  std::vector<std::string> key_;
  bool has_schemas_;
  JsonParser parser_;
  JsonValue schema_;
};

}  // namespace freshet
