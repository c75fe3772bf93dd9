#include "sql/parser/parse_foreign_key.h"

#include <utility>

#include "sql/parser/errors.h"
#include "sql/parser/parse_name.h"

namespace freshet {
namespace {

ReferentialAction ParseAction(TokenStream& in) {
  if (in.Accept("restrict")) return ReferentialAction::kRestrict;
  if (in.Accept("cascade")) return ReferentialAction::kCascade;
  if (in.Accept("set null")) return ReferentialAction::kSetNull;
  if (in.Accept("set default")) return ReferentialAction::kSetDefault;
  in.Expect("no action");
  return ReferentialAction::kNoAction;
}

void ParseActions(TokenStream& in, ast::ForeignKey& key) {
  const bool update_is_first = in.Accept("on update");
  if (update_is_first) key.on_update = ParseAction(in);
  if (in.Accept("on delete")) {
    key.on_delete = ParseAction(in);
    if (key.on_delete >= ReferentialAction::kSetNull && in.At("("))
      key.cleared = ParseParenthesizedList(in, ParseName);
  }
  if (!update_is_first && in.Accept("on update")) key.on_update = ParseAction(in);
}

}  // namespace

ast::ForeignKey ParseForeignKey(TokenStream& in, std::optional<std::string> name,
                                const ast::Name* column) {
  ast::ForeignKey key{std::move(name)};
  if (column == nullptr) in.Expect("foreign key");
  key.columns = column != nullptr ? std::vector{*column} : ParseParenthesizedList(in, ParseName);
  in.Expect("references");
  key.parent = ParseQualifiedName(in);
  if (in.At("(")) key.parent_columns = ParseParenthesizedList(in, ParseName);
  in.RefuseAny({"match partial"});
  key.match_full = !in.Accept("match simple") && in.Accept("match full");
  ParseActions(in, key);
  key.not_valid = column == nullptr && in.Accept("not valid");
  key.deferral = ParseDeferral(in);
  if (column == nullptr && in.Accept("not valid")) key.not_valid = true;
  return key;
}

Deferral ParseDeferral(TokenStream& in) {
  const size_t position = in.position();
  std::optional<bool> deferrable;
  std::optional<bool> deferred;
  for (;;) {
    if (!deferrable && in.AtAny({"deferrable", "not deferrable"})) {
      deferrable = !in.Accept("not");
      in.Expect("deferrable");
    } else if (!deferred && in.Accept("initially")) {
      deferred = in.Accept("deferred");
      if (deferred == false) in.Expect("immediate");
    } else {
      break;
    }
  }
  if (deferred != true)
    return deferrable == true ? Deferral::kInitiallyImmediate : Deferral::kNotDeferrable;
  if (deferrable == false) {
    throw SqlError(SqlState::kSyntaxError,
                   "constraint declared INITIALLY DEFERRED must be DEFERRABLE")
        .At(position);
  }
  return Deferral::kInitiallyDeferred;
}

ast::SetConstraints ParseSetConstraints(TokenStream& in) {
  in.Expect("set constraints");
  ast::SetConstraints set;
  if (!in.Accept("all")) set.names = ParseList(in, ParseQualifiedName);
  set.deferred = in.Accept("deferred");
  if (!set.deferred) in.Expect("immediate");
  return set;
}

}  // namespace freshet
