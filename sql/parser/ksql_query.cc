#include "sql/parser/ksql_query.h"

#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/parser/errors.h"
#include "sql/parser/ksql_expr.h"
#include "sql/parser/ksql_names.h"
#include "sql/parser/text_limits.h"

namespace freshet::ksql {
namespace {

// A thousand years, so that sums of a few lengths and a time cannot overflow.
constexpr int64_t kMaxLengthDays = 365'000;
constexpr int64_t kMillisPerKsqlDay = 86'400'000;

constexpr std::pair<std::string_view, int64_t> kLengthUnits[] = {{"millisecond", 1},
                                                                 {"second", 1000},
                                                                 {"minute", 60'000},
                                                                 {"hour", 3'600'000},
                                                                 {"day", kMillisPerKsqlDay}};

std::optional<ast::Name> ParseKsqlAlias(TokenStream& in) {
  if (in.Accept("as")) return ParseKsqlName(in);
  if (!AtKsqlName(in) || in.AtAny({"emit changes", "emit final", "partition by"}))
    return std::nullopt;
  return ParseKsqlName(in);
}

ast::KsqlSelectItem ParseKsqlItem(TokenStream& in) {
  ast::KsqlSelectItem item{ParseAnyExpr(in)};
  const bool is_several = std::holds_alternative<ast::Star>(item.expr.node) ||
                          std::holds_alternative<ast::AllFields>(item.expr.node);
  if (!is_several) item.alias = ParseKsqlAlias(in);
  return item;
}

ast::KsqlSource ParseKsqlSource(TokenStream& in) {
  if (in.At("(")) throw NotSupported("a subquery in ksqlDB's dialect", in.position());
  ast::Name name = ParseKsqlName(in);
  return {std::move(name), ParseKsqlAlias(in)};
}

std::optional<ast::KsqlJoin::Kind> ParseKsqlJoinKind(TokenStream& in) {
  using Kind = ast::KsqlJoin::Kind;
  if (in.AcceptAny({"join", "inner join"})) return Kind::kInner;
  if (in.AcceptAny({"left join", "left outer join"})) return Kind::kLeft;
  if (in.AcceptAny({"right join", "right outer join"})) return Kind::kRight;
  if (in.AcceptAny({"full join", "full outer join"})) return Kind::kFull;
  return std::nullopt;
}

// As in 30 SECONDS. Gives milliseconds.
int64_t ParseLength(TokenStream& in) {
  const size_t position = in.position();
  const int64_t count = ParseCount(in);
  std::string_view name = in.Peek().text;
  if (name.ends_with('s')) name.remove_suffix(1);
  const auto* unit =
      std::ranges::find(kLengthUnits, name, [](const auto& each) { return each.first; });
  if (!in.At(TokenKind::kWord) || unit == std::end(kLengthUnits))
    throw in.SyntaxError().WithHint("A unit is MILLISECONDS, SECONDS, MINUTES, HOURS or DAYS.");
  in.Take();
  if (count <= kMaxLengthDays * kMillisPerKsqlDay / unit->second) return count * unit->second;
  throw SqlError(SqlState::kProgramLimitExceeded,
                 fmt::format("a length of time can be at most {} days", kMaxLengthDays))
      .At(position);
}

ast::KsqlWithin ParseWithin(TokenStream& in) {
  ast::KsqlWithin within;
  const bool has_two = in.Accept("(");
  within.before = within.after = ParseLength(in);
  if (has_two) {
    in.Expect(",");
    within.after = ParseLength(in);
    in.Expect(")");
  }
  if (in.Accept("grace period")) within.grace = ParseLength(in);
  return within;
}

void ParseKsqlJoins(TokenStream& in, std::vector<ast::KsqlJoin>& joins) {
  for (size_t position = in.position(); const auto kind = ParseKsqlJoinKind(in);
       position = in.position()) {
    if (joins.size() + 1 == kMaxJoinedRelations)
      throw TooComplex(kMaxJoinedRelations, "joined relations").At(position);
    ast::KsqlSource source = ParseKsqlSource(in);
    std::optional<ast::KsqlWithin> within;
    if (in.Accept("within")) within = ParseWithin(in);
    in.Expect("on");
    joins.push_back({*kind, std::move(source), within, ParseAnyExpr(in), position});
  }
}

ast::KsqlWindow ParseKsqlWindow(TokenStream& in) {
  using Kind = ast::KsqlWindow::Kind;
  ast::KsqlWindow window{.position = in.position()};
  if (AtKsqlName(in) && !in.At("(", 1)) in.Take();  // A name, which nothing can refer to.
  if (in.Accept("session (")) {
    window.kind = Kind::kSession;
  } else if (in.Accept("hopping (")) {
    window.kind = Kind::kHopping;
    in.Expect("size");
  } else {
    in.Expect("tumbling ( size");
  }
  window.size = window.advance = ParseLength(in);
  if (window.kind == Kind::kHopping) {
    in.Expect(", advance by");
    window.advance = ParseLength(in);
  }
  if (in.Accept(", retention")) window.retention = ParseLength(in);
  if (in.Accept(", grace period")) window.grace = ParseLength(in);
  in.Expect(")");
  return window;
}

// The list may stand in parentheses.
std::vector<ast::Expr> ParseKeyExprs(TokenStream& in) {
  const uint32_t closer = in.At("(") ? in.Peek().closer : 0;
  const size_t after = closer + 1;
  const bool is_list =
      closer > 0 && (in.At(TokenKind::kEnd, after) ||
                     in.AtAny({";", "partition by", "having", "emit", "limit"}, after));
  return is_list ? ParseParenthesizedList(in, ParseAnyExpr) : ParseList(in, ParseValueExpr);
}

}  // namespace

int64_t ParseCount(TokenStream& in) {
  const Token& digits = in.Expect(TokenKind::kInteger);
  int64_t count = 0;
  if (absl::SimpleAtoi(digits.text, &count)) return count;
  throw SqlError(SqlState::kNumericValueOutOfRange, "number is out of range").At(digits.position);
}

ast::KsqlSelect ParseSelect(TokenStream& in) {
  using Emit = ast::KsqlSelect::Emit;
  ast::KsqlSelect select{.position = in.position()};
  in.Expect("select");
  in.Refuse("distinct", "DISTINCT in ksqlDB's dialect");
  select.items = ParseList(in, ParseKsqlItem);
  in.Expect("from");
  select.from = ParseKsqlSource(in);
  ParseKsqlJoins(in, select.joins);
  if (in.Accept("window")) select.window = ParseKsqlWindow(in);
  if (in.Accept("where")) select.where = ParseAnyExpr(in);
  if (in.Accept("group by")) select.group_by = ParseKeyExprs(in);
  if (in.Accept("partition by")) select.partition_by = ParseKeyExprs(in);
  if (in.Accept("having")) select.having = ParseAnyExpr(in);
  if (in.Accept("emit")) {
    select.emit = in.Accept("final") ? Emit::kFinal : Emit::kChanges;
    if (select.emit == Emit::kChanges) in.Expect("changes");
  }
  if (in.Accept("limit")) select.limit = ParseCount(in);
  return select;
}

}  // namespace freshet::ksql
