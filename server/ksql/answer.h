// What ksqlDB's REST API says of a statement, and the JSON that it is made of.
#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "server/statement/statement_result.h"

namespace freshet {

struct JsonText {
  static JsonText Null() { return {"null"}; }
  static JsonText String(std::string_view text);
  static JsonText StringOrNull(std::string_view text);  // Null if it is empty.
  static JsonText Array(std::span<const JsonText> elements = {});
  static JsonText Strings(std::span<const std::string> elements);

  std::string text;
};

// Keeps its members in the order that they are added.
class JsonFields {
 public:
  JsonFields& Add(std::string_view name, const JsonText& value);
  JsonFields& Add(std::string_view name, std::string_view text) {
    return Add(name, JsonText::String(text));
  }
  template <std::integral Number>
  JsonFields& Add(std::string_view name, Number number) {
    if constexpr (std::same_as<Number, bool>) return Add(name, JsonText{number ? "true" : "false"});
    return Add(name, JsonText{std::to_string(number)});
  }
  JsonFields& AddAll(const JsonFields& others);

  JsonText Object() const { return {'{' + members_ + '}'}; }

 private:
  std::string members_;
};

// An entity, less its statement's text and warnings.
struct KsqlAnswer {
  std::string_view type;  // A literal.
  JsonFields fields;
};

// A listing for both ports. `rows` have `width` values each.
using TextRows = std::vector<std::vector<std::string>>;
StatementResult ListingResult(std::string tag, size_t width, const TextRows& rows,
                              std::string_view type, std::string_view member,
                              const JsonText& value);

}  // namespace freshet
