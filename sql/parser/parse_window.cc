#include "sql/parser/parse_window.h"

#include <utility>

#include "sql/parser/parse_expr.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/parse_query.h"

namespace freshet {
namespace {

using Bound = ast::FrameBound::Kind;

SqlError BadFrame(const char* message, size_t position) {
  return SqlError(SqlState::kWindowingError, message).At(position);
}

ast::FrameBound ParseBound(TokenStream& in) {
  if (in.Accept("unbounded preceding")) return {Bound::kUnboundedPreceding};
  if (in.Accept("unbounded following")) return {Bound::kUnboundedFollowing};
  if (in.Accept("current row")) return {Bound::kCurrentRow};
  ast::Expr offset = ParseExpr(in);
  if (in.Accept("preceding")) return {Bound::kPreceding, std::move(offset)};
  in.Expect("following");
  return {Bound::kFollowing, std::move(offset)};
}

void CheckEnd(Bound start, Bound end, size_t position) {
  if (end == Bound::kUnboundedPreceding) {
    throw BadFrame("frame end cannot be UNBOUNDED PRECEDING", position);
  }
  if (end >= start) return;
  throw BadFrame(start == Bound::kCurrentRow
                     ? "frame starting from current row cannot have preceding rows"
                     : "frame starting from following row cannot have preceding rows",
                 position);
}

void ParseBounds(TokenStream& in, ast::Frame& frame) {
  const bool has_end = in.Accept("between");
  const size_t start_position = in.position();
  frame.start = ParseBound(in);
  if (frame.start.kind == Bound::kUnboundedFollowing) {
    throw BadFrame("frame start cannot be UNBOUNDED FOLLOWING", start_position);
  }
  if (has_end) {
    in.Expect("and");
    const size_t end_position = in.position();
    frame.end = ParseBound(in);
    CheckEnd(frame.start.kind, frame.end.kind, end_position);
  } else if (frame.start.kind == Bound::kFollowing) {
    throw BadFrame("frame starting from following row cannot end with current row", start_position);
  }
}

ast::Frame::Exclusion ParseExclusion(TokenStream& in) {
  using enum ast::Frame::Exclusion;
  if (!in.Accept("exclude")) return kNoOthers;
  if (in.Accept("current row")) return kCurrentRow;
  if (in.Accept("group")) return kGroup;
  if (in.Accept("ties")) return kTies;
  in.Expect("no others");
  return kNoOthers;
}

ast::Frame::Unit ParseUnit(TokenStream& in) {
  if (in.Accept("rows")) return ast::Frame::Unit::kRows;
  if (in.Accept("range")) return ast::Frame::Unit::kRange;
  in.Expect("groups");
  return ast::Frame::Unit::kGroups;
}

bool AtFrame(const TokenStream& in) { return in.AtAny({"rows", "range", "groups"}); }

ast::Window ParseDefinition(TokenStream& in) {
  ast::Window window{.position = in.position()};
  in.Expect("(");
  if (AtName(in) && !in.At("partition") && !AtFrame(in)) window.base = ParseName(in);
  if (in.Accept("partition")) {
    in.Expect("by");
    window.partition_by = ParseList(in, ParseExpr);
  }
  window.order_by = ParseOrderBy(in);
  if (AtFrame(in)) {
    ast::Frame& frame = window.frame.emplace();
    frame.unit = ParseUnit(in);
    ParseBounds(in, frame);
    frame.exclusion = ParseExclusion(in);
  }
  in.Expect(")");
  return window;
}

}  // namespace

ast::Window ParseOver(TokenStream& in) {
  if (in.At("(")) return ParseDefinition(in);
  const size_t position = in.position();
  return {.base = ParseName(in), .is_reference = true, .position = position};
}

ast::NamedWindow ParseNamedWindow(TokenStream& in) {
  ast::Name name = ParseName(in);
  in.Expect("as");
  return {std::move(name), ParseDefinition(in)};
}

}  // namespace freshet
