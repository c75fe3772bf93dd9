#include "sql/parser/materialize_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/parser/errors.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/spelling.h"

namespace freshet::materialize {
namespace {

constexpr std::string_view kNoClusters = "one server runs everything";

SqlError MalformedList(const TokenStream& in) {
  return SqlError(SqlState::kSyntaxError, "syntax error in the list of options")
      .WithHint("Write each as NAME 'value' or NAME SECRET secret_name, with commas between them.")
      .At(in.position());
}

// A last word that ends the option is its value, unless it is the only one.
std::string NameOfOption(const TokenStream& in) {
  std::string name = in.Peek().text;
  for (size_t ahead = 1; in.At(TokenKind::kWord, ahead); ++ahead) {
    if (in.At("secret", ahead) || in.AtAny({",", ")", "."}, ahead + 1)) break;
    name += ' ' + in.Peek(ahead).text;
  }
  return FoldToUpper(name);
}

}  // namespace

void ParseOptionList(TokenStream& in, std::string_view owner, const std::function<bool()>& accept) {
  if (!in.Accept("(")) throw MalformedList(in);
  while (!in.Accept(")")) {
    if (!in.At(TokenKind::kWord)) throw MalformedList(in);
    if (!accept())
      throw NotSupported(fmt::format("option {} of {}", NameOfOption(in), owner), in.position());
    if (!in.Accept(",") && !in.At(")")) throw MalformedList(in);
  }
}

bool AcceptOption(TokenStream& in, std::string_view phrase) {
  const size_t value = std::ranges::count(phrase, ' ') + 1;
  const bool name_goes_on =
      in.At(TokenKind::kWord, value) && !in.At("secret", value) && !in.AtAny({",", ")"}, value + 1);
  if (name_goes_on || !in.Accept(phrase)) return false;
  in.Accept("=");
  return true;
}

std::string ParseOptionText(TokenStream& in) {
  if (!AtPlainValue(in)) throw MalformedList(in);
  std::string text = ParsePlainValue(in);
  in.RefuseAny({"using ssh tunnel", "using aws privatelink"});
  return text;
}

std::string ParseOptionTexts(TokenStream& in) {
  if (!in.AtAny({"(", "["})) return ParseOptionText(in);
  const std::string_view closer = in.Take().text == "(" ? ")" : "]";
  std::string texts = ParseOptionText(in);
  while (in.Accept(",")) texts += ',' + ParseOptionText(in);
  if (!in.Accept(closer)) throw MalformedList(in);
  return texts;
}

bool AcceptEquivalent(TokenStream& in, std::span<const Equivalent> equivalents,
                      ConnectorOptions& options) {
  const size_t position = in.position();
  for (const Equivalent& equivalent : equivalents) {
    if (!AcceptOption(in, equivalent.phrase)) continue;
    ast::ConnectorOption& option =
        options.emplace_back(MakeOption(equivalent.option, "", position));
    if (!in.AtAny({",", ")"}, 1) && in.Accept("secret")) {
      if (!AtName(in)) throw MalformedList(in);
      option.reference = ParseQualifiedName(in);
    } else {
      option.value = ParseOptionText(in);
    }
    return true;
  }
  return false;
}

ast::ConnectorOption MakeOption(std::string_view name, std::string value, size_t position) {
  return {{std::string(name), position}, std::move(value)};
}

ast::ConnectorOption ParseConnectionName(TokenStream& in) {
  ast::ConnectorOption option = MakeOption("connection", "", in.position());
  in.Expect("connection");
  option.reference = ParseQualifiedName(in);
  return option;
}

void AcceptCluster(TokenStream& in, ast::FeedDefinition& feed) {
  if (!in.Accept("in cluster")) return;
  ParseLabel(in);
  feed.notices.push_back(fmt::format("IN CLUSTER has no effect: {}", kNoClusters));
}

bool AcceptSize(TokenStream& in, ast::FeedDefinition& feed) {
  if (!AcceptOption(in, "size")) return false;
  ParseOptionText(in);
  feed.notices.push_back(fmt::format("SIZE has no effect: {}", kNoClusters));
  return true;
}

void RefuseCluster(const TokenStream& in) {
  if (!in.AtAny({"in cluster", "cluster"})) return;
  throw NotSupported("a cluster", in.position())
      .WithHint(fmt::format("Leave it out: {}.", kNoClusters));
}

}  // namespace freshet::materialize
