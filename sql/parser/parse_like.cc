#include "sql/parser/parse_like.h"

#include <utility>

#include "sql/parser/parse_name.h"

namespace freshet {
namespace {

constexpr std::pair<std::string_view, bool ast::LikeTable::*> kParts[] = {
    {"comments", &ast::LikeTable::comments}, {"constraints", &ast::LikeTable::constraints},
    {"defaults", &ast::LikeTable::defaults}, {"generated", &ast::LikeTable::generated},
    {"identity", &ast::LikeTable::identity}, {"indexes", &ast::LikeTable::indexes}};

void ParseOption(TokenStream& in, ast::LikeTable& like) {
  const bool is_included = in.Take().text == "including";
  // No table has any of these to copy.
  if (in.AcceptAny({"compression", "statistics", "storage"})) return;
  const bool is_all = in.Accept("all");
  for (const auto& [word, part] : kParts) {
    if (!is_all && !in.Accept(word)) continue;
    like.*part = is_included;
    if (!is_all) return;
  }
  if (!is_all) throw in.SyntaxError();
}

}  // namespace

void ParseLike(TokenStream& in, ast::TableElements& elements) {
  in.Expect("like");
  ast::LikeTable like{ParseQualifiedName(in), elements.columns.size()};
  while (in.AtAny({"including", "excluding"})) ParseOption(in, like);
  elements.likes.push_back(std::move(like));
}

}  // namespace freshet
