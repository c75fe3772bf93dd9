#include "server/ksql/answer.h"

#include <memory>

#include "sql/types/json.h"

namespace freshet {

JsonText JsonText::String(std::string_view text) {
  JsonText json;
  AppendJsonString(text, json.text);
  return json;
}

JsonText JsonText::StringOrNull(std::string_view text) {
  return text.empty() ? Null() : String(text);
}

JsonText JsonText::Array(std::span<const JsonText> elements) {
  JsonText json{"["};
  for (const JsonText& element : elements) {
    if (&element != elements.data()) json.text += ',';
    json.text += element.text;
  }
  json.text += ']';
  return json;
}

JsonText JsonText::Strings(std::span<const std::string> elements) {
  std::vector<JsonText> strings;
  strings.reserve(elements.size());
  for (const std::string& element : elements) strings.push_back(String(element));
  return Array(strings);
}

JsonFields& JsonFields::Add(std::string_view name, const JsonText& value) {
  if (!members_.empty()) members_ += ',';
  AppendJsonString(name, members_);
  members_.append(":").append(value.text);
  return *this;
}

JsonFields& JsonFields::AddAll(const JsonFields& others) {
  if (!members_.empty() && !others.members_.empty()) members_ += ',';
  members_ += others.members_;
  return *this;
}

StatementResult ListingResult(std::string tag, size_t width, const TextRows& rows,
                              std::string_view type, std::string_view member,
                              const JsonText& value) {
  TextRows columns(width);
  for (const std::vector<std::string>& row : rows) {
    for (size_t column = 0; column < width; ++column) columns[column].push_back(row[column]);
  }
  StatementResult result = TextResult(std::move(tag), columns);
  result.answer = std::make_shared<KsqlAnswer>(KsqlAnswer{type, JsonFields().Add(member, value)});
  return result;
}

}  // namespace freshet
