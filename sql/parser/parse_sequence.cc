#include "sql/parser/parse_sequence.h"

#include <fmt/core.h>

#include <charconv>
#include <utility>

#include "sql/parser/errors.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/parse_type.h"

namespace freshet {
namespace {

using Setting = ast::SequenceOptions::Setting;

bool AtNumber(const TokenStream& in) {
  return in.AtAny({"-", "+"}) || (AtPlainValue(in) && !in.At(TokenKind::kString) &&
                                  !in.At(TokenKind::kWord) && !AtName(in));
}

int64_t ParseBigint(TokenStream& in) {
  if (!AtNumber(in)) throw in.SyntaxError();
  const std::string text = ParsePlainValue(in);
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::result_out_of_range) {
    throw SqlError(SqlState::kNumericValueOutOfRange,
                   fmt::format("value \"{}\" is out of range for type bigint", text));
  }
  if (error == std::errc() && end == text.data() + text.size()) return value;
  throw SqlError(SqlState::kInvalidTextRepresentation,
                 fmt::format("invalid input syntax for type bigint: \"{}\"", text));
}

std::vector<ast::Name> ParseOwner(TokenStream& in) {
  if (!in.At(".", 1) && in.Accept("none")) return {};
  std::vector<ast::Name> parts = {ParseName(in)};
  while (in.Accept(".")) parts.push_back(ParseLabel(in));
  return parts;
}

void ParseSequenceOption(TokenStream& in, ast::SequenceOptions& options) {
  const size_t position = in.position();
  if (in.Accept("as")) return SetOnce(options.type, ParseTypeName(in), position);
  if (in.Accept("cache")) return SetOnce(options.cache, ParseBigint(in), position);
  if (in.Accept("cycle")) return SetOnce(options.cycles, true, position);
  if (in.Accept("no cycle")) return SetOnce(options.cycles, false, position);
  if (in.AcceptAny({"increment by", "increment"}))
    return SetOnce(options.increment, ParseBigint(in), position);
  if (in.Accept("maxvalue")) return SetOnce(options.max, Setting{ParseBigint(in)}, position);
  if (in.Accept("minvalue")) return SetOnce(options.min, Setting{ParseBigint(in)}, position);
  if (in.Accept("no maxvalue")) return SetOnce(options.max, Setting{}, position);
  if (in.Accept("no minvalue")) return SetOnce(options.min, Setting{}, position);
  if (in.Accept("owned by")) return SetOnce(options.owned_by, ParseOwner(in), position);
  if (in.Accept("sequence name")) return SetOnce(options.name, ParseQualifiedName(in), position);
  if (in.AcceptAny({"start with", "start"}))
    return SetOnce(options.start, ParseBigint(in), position);
  in.Expect("restart");
  Setting restart;
  if (in.Accept("with") || AtNumber(in)) restart.value = ParseBigint(in);
  SetOnce(options.restart, restart, position);
}

// What follows GENERATED. True for ALWAYS.
bool ParseAlways(TokenStream& in) {
  if (in.Accept("always")) return true;
  in.Expect("by default");
  return false;
}

bool AtIdentitySetting(const TokenStream& in) {
  return in.AtAny({"restart", "set generated", "set cache", "set cycle", "set no", "set increment",
                   "set maxvalue", "set minvalue", "set start"});
}

}  // namespace

bool AtSequenceOption(const TokenStream& in) {
  return in.AtAny({"as", "cache", "cycle", "increment", "maxvalue", "minvalue", "no cycle",
                   "no maxvalue", "no minvalue", "owned by", "restart", "sequence name", "start"});
}

ast::SequenceOptions ParseSequenceOptions(TokenStream& in) {
  ast::SequenceOptions options;
  while (AtSequenceOption(in)) ParseSequenceOption(in, options);
  return options;
}

ast::CreateSequence ParseCreateSequence(TokenStream& in) {
  ast::CreateSequence sequence{.if_not_exists = in.Accept("if not exists")};
  sequence.name = ParseQualifiedName(in);
  sequence.options = ParseSequenceOptions(in);
  return sequence;
}

ast::Identity ParseIdentityOptions(TokenStream& in, bool always) {
  ast::Identity identity{always};
  if (!in.Accept("(")) return identity;
  if (!AtSequenceOption(in)) throw in.SyntaxError();
  identity.options = ParseSequenceOptions(in);
  in.Expect(")");
  return identity;
}

std::optional<ast::AlterIdentity> ParseIdentityChange(TokenStream& in, const ast::Name& column) {
  using Verb = ast::AlterIdentity::Verb;
  if (in.Accept("drop identity"))
    return ast::AlterIdentity{
        .verb = Verb::kDrop, .column = column, .if_exists = in.Accept("if exists")};
  if (in.Accept("add generated")) {
    const bool always = ParseAlways(in);
    in.Expect("as identity");
    return ast::AlterIdentity{Verb::kAdd, column, always, ParseIdentityOptions(in, always).options};
  }
  if (!AtIdentitySetting(in)) return std::nullopt;
  ast::AlterIdentity change{Verb::kSet, column};
  while (AtIdentitySetting(in)) {
    const size_t position = in.position();
    in.Accept("set");
    if (in.Accept("generated")) {
      SetOnce(change.always, ParseAlways(in), position);
    } else if (AtSequenceOption(in)) {
      ParseSequenceOption(in, change.options);
    } else {
      throw in.SyntaxError();
    }
  }
  return change;
}

}  // namespace freshet
