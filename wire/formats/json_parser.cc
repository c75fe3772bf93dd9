#include "wire/formats/json_parser.h"

#include <fmt/core.h>
#include <simdjson.h>

#include <vector>

namespace freshet {
namespace {

namespace ondemand = simdjson::ondemand;
using simdjson::error_code;

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

// simdjson's buffers are several times a message's size, and are not kept for rare large ones.
constexpr size_t kKeptCapacityBytes = size_t{1} << 20;

bool IsSpace(char character) {
  return character == ' ' || character == '\n' || character == '\r' || character == '\t';
}

std::string_view TrimEnd(std::string_view text) {
  while (!text.empty() && IsSpace(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view Trim(std::string_view text) {
  while (!text.empty() && IsSpace(text.front())) text.remove_prefix(1);
  return TrimEnd(text);
}

std::string Describe(error_code error) {
  switch (error) {
    case simdjson::UTF8_ERROR:
      return "message is not valid UTF-8";
    case simdjson::DEPTH_ERROR:
      return fmt::format("message is nested more than {} levels deep", kMaxMessageDepth);
    case simdjson::UNCLOSED_STRING:
      return "invalid JSON: a string is not closed";
    case simdjson::UNESCAPED_CHARS:
      return "invalid JSON: a string holds a control character that is not escaped";
    case simdjson::STRING_ERROR:
      return "invalid JSON: a string is malformed";
    case simdjson::INCORRECT_TYPE:
      return "invalid JSON: a value is malformed";
    case simdjson::INCOMPLETE_ARRAY_OR_OBJECT:
      return "invalid JSON: the message does not end with its object's closing brace";
    case simdjson::TRAILING_CONTENT:
      return "invalid JSON: there is more after the object";
    default:
      return "invalid JSON: a comma, colon, bracket, name or value is missing or misplaced";
  }
}

// One pass over a document. On Demand checks only what is asked for, so this asks for everything.
// Scalars go through our own scanners, since simdjson refuses valid ones that it cannot convert.
class Walk {
 public:
  // `copy` is where `document` has the bytes of `message`.
  Walk(std::string_view message, const char* copy, ondemand::document& document)
      : message_(message), copy_(copy), document_(document) {}

  error_code Root(std::vector<JsonMember>& members) {
    ondemand::object object;
    SIMDJSON_TRY(document_.get_object().get(object));
    SIMDJSON_TRY(Object(object, /*depth=*/1, &members));
    const bool at_end = document_.current_location().error() == simdjson::OUT_OF_BOUNDS;
    return at_end ? simdjson::SUCCESS : simdjson::TRAILING_CONTENT;
  }

 private:
  const char* Original(const char* copied) const { return message_.data() + (copied - copy_); }
  const char* end() const { return message_.data() + message_.size(); }

  error_code Object(ondemand::object& object, int depth, std::vector<JsonMember>* members) {
    for (auto next : object) {
      ondemand::field field;
      SIMDJSON_TRY(std::move(next).get(field));
      JsonMember member;
      if (ScanString(Original(field.key().raw()) - 1, end(), member.name) == nullptr)
        return simdjson::STRING_ERROR;
      SIMDJSON_TRY(Value(field.value(), depth, member.value));
      if (members != nullptr) members->push_back(member);
    }
    return simdjson::SUCCESS;
  }

  error_code Array(ondemand::array& array, int depth) {
    for (auto next : array) {
      ondemand::value element;
      SIMDJSON_TRY(std::move(next).get(element));
      JsonValue unused;
      SIMDJSON_TRY(Value(element, depth, unused));
    }
    return simdjson::SUCCESS;
  }

  error_code Value(ondemand::value& value, int depth, JsonValue& out) {
    const std::string_view copied = value.raw_json_token();
    const std::string_view token = TrimEnd({Original(copied.data()), copied.size()});
    if (token.empty()) return simdjson::TAPE_ERROR;
    if (token[0] == '{' || token[0] == '[') return Nested(value, token.data(), depth + 1, out);

    const bool is_string = token[0] == '"';
    if (ScanScalar(token.data(), end(), out) != token.data() + token.size())
      return is_string ? simdjson::STRING_ERROR : simdjson::INCORRECT_TYPE;
    // A string that is merely skipped is taken for a name if a colon follows it.
    return is_string ? value.get_raw_json_string().error() : simdjson::SUCCESS;
  }

  error_code Nested(ondemand::value& value, const char* start, int depth, JsonValue& out) {
    if (depth > kMaxMessageDepth) return simdjson::DEPTH_ERROR;
    if (*start == '{') {
      ondemand::object object;
      SIMDJSON_TRY(value.get_object().get(object));
      SIMDJSON_TRY(Object(object, depth, nullptr));
    } else {
      ondemand::array array;
      SIMDJSON_TRY(value.get_array().get(array));
      SIMDJSON_TRY(Array(array, depth));
    }
    const char* following = nullptr;
    if (document_.current_location().get(following) != simdjson::SUCCESS)
      return simdjson::INCOMPLETE_ARRAY_OR_OBJECT;
    out = {.kind = JsonValue::Kind::kNested, .text = TrimEnd({start, Original(following)})};
    return simdjson::SUCCESS;
  }

  std::string_view message_;
  const char* copy_;
  ondemand::document& document_;
};

}  // namespace

struct JsonParser::Impl {
  error_code Parse(std::string_view message) {
    padded.assign(message).append(simdjson::SIMDJSON_PADDING, ' ');
    ondemand::document document;
    SIMDJSON_TRY(parser.iterate(padded.data(), message.size(), padded.size()).get(document));
    return Walk(message, padded.data(), document).Root(members);
  }

  ondemand::parser parser;
  std::string padded;  // simdjson reads past the end of its input.
  std::vector<JsonMember> members;
};

JsonParser::JsonParser() : impl_(std::make_unique<Impl>()) {}

JsonParser::~JsonParser() = default;

std::optional<std::string> JsonParser::Parse(std::string_view message) {
  if (message.size() > kMaxJsonBytes)
    return fmt::format("message is larger than {} MB", kMaxJsonBytes >> 20);
  if (message.starts_with(kByteOrderMark)) message.remove_prefix(kByteOrderMark.size());
  message = Trim(message);
  if (message.empty()) return "message is empty";
  if (message[0] != '{') return "message is not a JSON object";

  if (impl_->padded.capacity() > kKeptCapacityBytes) impl_ = std::make_unique<Impl>();
  impl_->members.clear();
  const error_code error = impl_->Parse(message);
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();  // No fault of the message.
  if (error != simdjson::SUCCESS) return Describe(error);
  return std::nullopt;
}

std::span<const JsonMember> JsonParser::members() const { return impl_->members; }

}  // namespace freshet
