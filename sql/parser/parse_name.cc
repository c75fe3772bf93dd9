#include "sql/parser/parse_name.h"

#include "sql/parser/errors.h"
#include "sql/parser/flink_names.h"
#include "sql/parser/spelling.h"
#include "sql/types/keywords.h"

namespace freshet {
namespace {

bool AtLabel(const TokenStream& in) {
  return in.At(TokenKind::kWord) || in.At(TokenKind::kQuotedName);
}

bool AtNameOr(const TokenStream& in, WordUse allowed) {
  if (!in.At(TokenKind::kWord)) return in.At(TokenKind::kQuotedName);
  if (in.is_flink() && in.At("qualify")) return false;
  if (in.is_flink() && flink::IsFreeWord(in.Peek().text)) return true;
  const WordUse use = UseOfWord(in.Peek().text);
  return use == WordUse::kNone || use == allowed;
}

SqlError TooManyDots(TokenStream& in, size_t position) {
  while (in.Accept(".")) ParseLabel(in);
  return SqlError(SqlState::kSyntaxError, "improper qualified name (too many dotted names): " +
                                              std::string(in.TextSince(position)))
      .At(position);
}

}  // namespace

bool AtName(const TokenStream& in) { return AtNameOr(in, WordUse::kColumnName); }

bool AtFunctionName(const TokenStream& in) { return AtNameOr(in, WordUse::kFunctionName); }

ast::Name ParseName(TokenStream& in) {
  if (!AtName(in)) throw in.SyntaxError();
  return ParseLabel(in);
}

ast::Name ParseLabel(TokenStream& in) {
  const bool keeps_case = in.is_flink() && in.At(TokenKind::kWord);
  ast::Name label = ParseFoldedLabel(in);
  if (keeps_case) label.text = in.TextSince(label.position);
  return label;
}

ast::Name ParseFoldedLabel(TokenStream& in) {
  if (!AtLabel(in)) throw in.SyntaxError();
  const Token& token = in.Take();
  return {token.text, token.position};
}

ast::QualifiedName ParseQualifiedName(TokenStream& in) {
  const ast::Name first = ParseName(in);
  if (!in.Accept(".")) return {.name = first.text, .position = first.position};
  const ast::Name second = ParseLabel(in);
  ast::QualifiedName name{first.text, second.text, first.position};
  if (in.Accept(".")) name = {second.text, ParseLabel(in).text, first.position, first.text};
  if (in.At(".")) throw TooManyDots(in, first.position);
  if (in.is_flink()) flink::DropDefaults(name);
  return name;
}

ast::Name ParseDottedName(TokenStream& in) {
  ast::Name name = ParseLabel(in);
  while (in.Accept(".")) {
    name.text += '.';
    name.text += ParseLabel(in).text;
  }
  name.text = FoldToLower(name.text);
  return name;
}

bool AtPlainValue(const TokenStream& in) {
  const size_t digits = in.AtAny({"-", "+"}) ? 1 : 0;
  const bool at_number = in.At(TokenKind::kInteger, digits) || in.At(TokenKind::kDecimal, digits);
  return at_number || in.At(TokenKind::kString) || AtLabel(in);
}

std::string ParsePlainValue(TokenStream& in) {
  if (!AtPlainValue(in)) throw in.SyntaxError();
  if (in.Accept("-")) return "-" + in.Take().text;
  in.Accept("+");
  return in.Take().text;
}

}  // namespace freshet
