#include "sql/parser/parse_upkeep.h"

#include <fmt/core.h>

#include "sql/parser/parse_name.h"

namespace freshet {
namespace {

using Kind = ast::Upkeep::Kind;

ast::Upkeep ParseRefresh(TokenStream& in) {
  in.Accept("concurrently");
  ast::Upkeep refresh{Kind::kRefresh, {{ParseQualifiedName(in)}}};
  in.RefuseAny({"with no data"});
  in.Accept("with data");
  return refresh;
}

// These only tune work that the store does by itself.
void ParseOption(TokenStream& in, Kind kind) {
  const bool is_known = in.AtAny({"verbose", "skip_locked"}) ||
                        (kind == Kind::kVacuum &&
                         in.AtAny({"analyze", "analyse", "disable_page_skipping", "freeze", "full",
                                   "index_cleanup", "parallel", "process_toast", "truncate"}));
  const ast::Name name = ParseLabel(in);
  if (!is_known) {
    throw SqlError(SqlState::kSyntaxError,
                   fmt::format("unrecognized {} option \"{}\"",
                               kind == Kind::kVacuum ? "VACUUM" : "ANALYZE", name.text))
        .At(name.position);
  }
  if (!in.AtAny({",", ")"})) ParsePlainValue(in);
}

ast::Upkeep::Subject ParseSubject(TokenStream& in) {
  ast::Upkeep::Subject subject{ParseQualifiedName(in)};
  if (in.At("(")) subject.columns = ParseParenthesizedList(in, ParseName);
  return subject;
}

ast::Upkeep ParseOptionsAndSubjects(TokenStream& in, Kind kind) {
  if (in.Accept("(")) {
    do {
      ParseOption(in, kind);
    } while (in.Accept(","));
    in.Expect(")");
  } else if (kind == Kind::kVacuum) {
    in.Accept("full");
    in.Accept("freeze");
    in.Accept("verbose");
    in.AcceptAny({"analyze", "analyse"});
  } else {
    in.Accept("verbose");
  }
  ast::Upkeep upkeep{kind};
  if (AtName(in)) upkeep.subjects = ParseList(in, ParseSubject);
  return upkeep;
}

}  // namespace

std::optional<ast::Upkeep> ParseUpkeep(TokenStream& in) {
  if (in.Accept("refresh materialized view")) return ParseRefresh(in);
  if (in.Accept("vacuum")) return ParseOptionsAndSubjects(in, Kind::kVacuum);
  if (in.AcceptAny({"analyze", "analyse"})) return ParseOptionsAndSubjects(in, Kind::kAnalyze);
  if (in.Accept("checkpoint")) return ast::Upkeep{Kind::kCheckpoint};
  return std::nullopt;
}

}  // namespace freshet
