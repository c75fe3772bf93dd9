// JSON's grammar, which checks the text of a json and builds a jsonb.
#include <fmt/core.h>

#include "sql/types/json_lexer.h"
#include "sql/types/jsonb.h"
#include "sql/types/sql_error.h"

namespace freshet {
namespace {

using Token = JsonLexer::Token;

class JsonReader {
 public:
  // Without `out` it only checks the syntax.
  JsonReader(std::string_view text, JsonbBuilder* out) : lexer_(text), out_(out) {}

  void ReadDocument() {
    ReadValue(0);
    if (lexer_.token() != Token::kEnd) lexer_.ThrowExpected("end of input");
  }

 private:
  void ReadValue(size_t depth) {
    if (lexer_.Take('[')) return ReadArray(depth + 1);
    if (lexer_.Take('{')) return ReadObject(depth + 1);
    if (lexer_.token() == Token::kEnd || lexer_.token() == Token::kPunctuation)
      lexer_.ThrowExpected("JSON value");
    if (out_ != nullptr) AddScalar(lexer_.text());
    lexer_.Advance();
  }

  void AddScalar(std::string_view text) {
    if (lexer_.token() == Token::kString)
      return out_->AddString(UnescapeJsonString(text, scratch_));
    if (lexer_.token() == Token::kNumber) return out_->AddNumber(ParseNumeric(text, numbers_));
    if (text == "null") return out_->AddNull();
    out_->AddBool(text == "true");
  }

  void ReadArray(size_t depth) {
    CheckJsonDepth(depth);
    if (out_ != nullptr) out_->BeginArray();
    if (!lexer_.Take(']')) {
      ReadValue(depth);
      while (lexer_.Take(',')) ReadValue(depth);
      if (!lexer_.Take(']')) lexer_.ThrowExpected(R"("," or "]")");
    }
    if (out_ != nullptr) out_->EndArray();
  }

  void ReadObject(size_t depth) {
    CheckJsonDepth(depth);
    if (out_ != nullptr) out_->BeginObject();
    if (!lexer_.Take('}')) {
      ReadMember(depth, R"(string or "}")");
      while (lexer_.Take(',')) ReadMember(depth, "string");
      if (!lexer_.Take('}')) lexer_.ThrowExpected(R"("," or "}")");
    }
    if (out_ != nullptr) out_->EndObject();
  }

  void ReadMember(size_t depth, std::string_view expected) {
    if (lexer_.token() != Token::kString) lexer_.ThrowExpected(expected);
    if (out_ != nullptr) out_->AddKey(UnescapeJsonString(lexer_.text(), scratch_));
    lexer_.Advance();
    if (!lexer_.Take(':')) lexer_.ThrowExpected(R"(":")");
    ReadValue(depth);
  }

  JsonLexer lexer_;
  JsonbBuilder* out_;
  std::string scratch_;
  Arena numbers_;
};

}  // namespace

void CheckJsonDepth(size_t depth) {
  if (depth <= kMaxJsonDepth) return;
  throw SqlError(SqlState::kStatementTooComplex,
                 fmt::format("JSON is nested more than {} levels deep", kMaxJsonDepth));
}

void CheckJson(std::string_view text) {
  CheckValueSize(text.size());
  JsonReader(text, nullptr).ReadDocument();
}

void ParseJsonb(std::string_view text, JsonbBuilder& out) { JsonReader(text, &out).ReadDocument(); }

Jsonb ParseJsonb(std::string_view text, Arena& arena) {
  JsonbBuilder builder;
  ParseJsonb(text, builder);
  return builder.Finish(arena);
}

}  // namespace freshet
