#include "sql/parser/parse_match_recognize.h"

#include <charconv>
#include <memory>
#include <utility>

#include "sql/ast/match_recognize.h"
#include "sql/parser/errors.h"
#include "sql/parser/parse_expr.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/parse_query.h"

namespace freshet {
namespace {

// The lexer takes a run such as +?| for one operator, so this reads those a character at a time.
class RowPatternParser {
 public:
  explicit RowPatternParser(TokenStream& in) : in_(in) {}

  ast::RowPattern ParseGroup() {
    const TokenStream::Nesting nesting = in_.NestQuery();
    in_.Expect("(");
    ast::RowPattern choice{.kind = Kind::kAlternatives};
    do {
      choice.parts.push_back(ParseSequence());
    } while (AcceptSymbol('|'));
    in_.Expect(")");
    return Unwrapped(std::move(choice));
  }

 private:
  using Kind = ast::RowPattern::Kind;

  static ast::RowPattern Unwrapped(ast::RowPattern list) {
    if (list.parts.size() > 1) return list;
    return std::move(list.parts.front());
  }

  bool AtSymbol(char symbol) const {
    const bool is_symbol = in_.At(TokenKind::kOperator) || in_.At(TokenKind::kPunctuation);
    return is_symbol && in_.Peek().text[taken_] == symbol;
  }

  bool AcceptSymbol(char symbol) {
    if (!AtSymbol(symbol)) return false;
    if (++taken_ == in_.Peek().text.size()) {
      in_.Take();
      taken_ = 0;
    }
    return true;
  }

  ast::RowPattern ParseSequence() {
    ast::RowPattern sequence{.kind = Kind::kSequence};
    do {
      sequence.parts.push_back(ParseQuantifier(ParsePrimary()));
    } while (!in_.At(")") && !AtSymbol('|'));
    return Unwrapped(std::move(sequence));
  }

  ast::RowPattern ParsePrimary() {
    if (in_.At("(")) return ParseGroup();
    if (AtSymbol('^')) throw NotSupported("an anchor in a pattern", in_.position());
    RefuseExclusion();
    in_.Refuse("permute (", "PERMUTE");
    return {.variable = ParseName(in_)};
  }

  void RefuseExclusion() const { in_.Refuse("{ -", "an exclusion in a pattern"); }

  ast::RowPattern ParseQuantifier(ast::RowPattern part) {
    ast::RowPattern repetition{.kind = Kind::kRepetition};
    if (AcceptSymbol('*')) {
      repetition.least = 0;
    } else if (AcceptSymbol('?')) {
      repetition.least = 0;
      repetition.most = 1;
    } else if (in_.At("{")) {
      ParseBounds(repetition);
    } else if (!AcceptSymbol('+')) {
      return part;
    }
    repetition.is_reluctant = AcceptSymbol('?');
    repetition.parts.push_back(std::move(part));
    return repetition;
  }

  void ParseBounds(ast::RowPattern& repetition) {
    const size_t position = in_.position();
    RefuseExclusion();
    in_.Expect("{");
    repetition.least = in_.At(",") ? 0 : ParseCount();
    if (!in_.Accept(",")) {
      repetition.most = repetition.least;
    } else if (!in_.At("}")) {
      repetition.most = ParseCount();
    }
    in_.Expect("}");
    if (repetition.most && *repetition.most < std::max(repetition.least, 1U)) {
      throw SqlError(SqlState::kSyntaxError,
                     "the upper bound of a quantifier must be positive and not below the lower")
          .At(position);
    }
  }

  // One that is too large for this is too large for the binder too.
  uint32_t ParseCount() {
    const std::string& digits = in_.Expect(TokenKind::kInteger).text;
    uint32_t count = UINT32_MAX;
    std::from_chars(digits.data(), digits.data() + digits.size(), count);
    return count;
  }

  TokenStream& in_;
  size_t taken_ = 0;  // Characters of the next token.
};

ast::NamedExpr ParseMeasure(TokenStream& in) {
  // With one row for each match, both of these mean the whole match.
  if (in.AtAny({"running", "final"}) && in.At(TokenKind::kWord, 1) && !in.At("as", 1) &&
      in.At("(", 2))
    in.Take();
  ast::Expr expr = ParseExpr(in);
  in.Expect("as");
  return {ParseLabel(in), std::move(expr)};
}

ast::NamedExpr ParseVariableDefinition(TokenStream& in) {
  ast::Name name = ParseName(in);
  in.Expect("as");
  return {std::move(name), ParseExpr(in)};
}

ast::PatternSubset ParsePatternSubset(TokenStream& in) {
  ast::Name name = ParseName(in);
  in.Expect("=");
  return {std::move(name), ParseParenthesizedList(in, ParseName)};
}

void ParseAfterMatch(TokenStream& in, ast::MatchRecognize& match) {
  using enum ast::MatchRecognize::Skip;
  in.Expect("match skip");
  if (in.Accept("to next row")) return;
  if (in.Accept("past last row")) {
    match.skip = kPastLastRow;
    return;
  }
  in.Expect("to");
  match.skip = kToLast;
  if (!in.At("pattern (", 1)) {
    if (in.Accept("first")) {
      match.skip = kToFirst;
    } else {
      in.Expect("last");
    }
  }
  match.skip_variable = ParseName(in);
}

}  // namespace

bool AtMatchRecognize(const TokenStream& in) {
  return in.At("match_recognize (") && !in.AtAny({",", ")"}, 3);
}

ast::FromItem ParseMatchRecognize(TokenStream& in, ast::FromItem input) {
  const TokenStream::Nesting nesting = in.NestQuery();
  const size_t position = in.position();
  in.Expect("match_recognize (");
  auto match = std::make_shared<ast::MatchRecognize>();
  match->input = std::move(input);
  if (in.Accept("partition by")) match->partition_by = ParseList(in, ParseExpr);
  match->order_by = ParseOrderBy(in);
  if (in.Accept("measures")) match->measures = ParseList(in, ParseMeasure);
  in.Refuse("all rows", "ALL ROWS PER MATCH");
  in.Accept("one row per match");
  if (in.Accept("after")) ParseAfterMatch(in, *match);
  in.Expect("pattern");
  match->pattern = RowPatternParser(in).ParseGroup();
  if (in.Accept("within")) match->within = ParseExpr(in);
  if (in.Accept("subset")) match->subsets = ParseList(in, ParsePatternSubset);
  if (in.Accept("define")) match->definitions = ParseList(in, ParseVariableDefinition);
  in.Expect(")");
  if (match->order_by.empty()) throw NotSupported("MATCH_RECOGNIZE without ORDER BY", position);
  return {.node = ast::MatchRecognizePtr(std::move(match)), .position = position};
}

}  // namespace freshet
