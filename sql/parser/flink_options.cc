#include "sql/parser/flink_options.h"

#include "sql/parser/errors.h"

namespace freshet::flink {
namespace {

constexpr size_t kMaxOptions = 1000;

SqlError MalformedOptionList(const TokenStream& in) {
  return SqlError(SqlState::kSyntaxError, "syntax error in the list of options")
      .WithHint("Write each as 'key' = 'value', with commas between them.")
      .At(in.position());
}

const Token& ExpectOptionString(TokenStream& in) {
  if (!in.At(TokenKind::kString)) throw MalformedOptionList(in);
  return in.Take();
}

void ParseOptionsInto(TokenStream& in, std::vector<ast::Option>& options) {
  if (!in.Accept("(")) throw MalformedOptionList(in);
  while (!in.Accept(")")) {
    const Token& key = ExpectOptionString(in);
    if (!in.Accept("=")) throw MalformedOptionList(in);
    std::erase_if(options, [&](const ast::Option& other) { return other.name.text == key.text; });
    if (options.size() == kMaxOptions) throw TooComplex(kMaxOptions, "options").At(key.position);
    options.push_back({{key.text, key.position}, ExpectOptionString(in).text});
    if (!in.At(")") && !in.Accept(",")) throw MalformedOptionList(in);
  }
}

void SkipHint(TokenStream& in) {
  if (!in.At(TokenKind::kWord)) throw MalformedOptionList(in);
  in.Take();
  if (!in.At("(")) return;
  for (size_t left = in.Peek().closer + 1; left > 0; --left) in.Take();
}

}  // namespace

std::vector<ast::Option> ParseOptions(TokenStream& in) {
  std::vector<ast::Option> options;
  ParseOptionsInto(in, options);
  return options;
}

std::vector<ast::Option> ParseOptionsHint(TokenStream& in) {
  std::vector<ast::Option> options;
  if (!in.Accept("/*+")) return options;
  while (!in.Accept("*/")) {
    if (in.Accept("options")) {
      ParseOptionsInto(in, options);
    } else {
      SkipHint(in);
    }
    in.Accept(",");
  }
  return options;
}

std::vector<std::pair<ast::Name, std::string>> ParseTableHint(TokenStream& in) {
  std::vector<std::pair<ast::Name, std::string>> pairs;
  for (ast::Option& option : ParseOptionsHint(in))
    pairs.emplace_back(std::move(option.name), std::move(option.value));
  return pairs;
}

}  // namespace freshet::flink
