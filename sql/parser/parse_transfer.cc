#include "sql/parser/parse_transfer.h"

#include <fmt/core.h>

#include <charconv>
#include <limits>
#include <memory>
#include <utility>

#include "sql/parser/errors.h"
#include "sql/parser/parse_dml.h"
#include "sql/parser/parse_do.h"
#include "sql/parser/parse_expr.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/parse_query.h"
#include "sql/parser/parse_timed_query.h"
#include "sql/parser/parse_type.h"

namespace freshet {
namespace {

constexpr int64_t kAll = std::numeric_limits<int64_t>::max();

std::unique_ptr<ast::Statement> ParseQueryOrWrite(TokenStream& in) {
  auto statement = std::make_unique<ast::Statement>();
  statement->position = in.position();
  statement->dialect = in.dialect();
  if (in.At("subscribe")) {
    statement->node = ParseSubscribe(in);
    return statement;
  }
  WrittenWith with = ParseWith(in);
  if (in.At("insert")) {
    statement->node = ParseInsert(in, {std::move(with.tables), with.recursive});
  } else if (in.At("update")) {
    statement->node = ParseUpdate(in, {std::move(with.tables), with.recursive});
  } else if (in.At("delete")) {
    statement->node = ParseDelete(in, {std::move(with.tables), with.recursive});
  } else {
    in.RefuseAny({"merge"});
    statement->node = FinishQueryStatement(in, ParseQueryAfterWith(in, std::move(with)));
  }
  return statement;
}

ast::CopyOption ParseCopyOption(TokenStream& in) {
  ast::CopyOption option{ParseFoldedLabel(in)};
  if (in.Accept("*")) {
    option.columns.emplace();
  } else if (in.At("(")) {
    option.columns = ParseParenthesizedList(in, ParseLabel);
  } else if (AtPlainValue(in)) {
    option.value = ParsePlainValue(in);
  }
  return option;
}

std::optional<ast::CopyOption> ParseOldCopyOption(TokenStream& in) {
  const size_t at = in.position();
  if (in.AtAny({"binary", "csv"})) return ast::CopyOption{{"format", at}, in.Take().text};
  if (in.AtAny({"freeze", "header"})) return ast::CopyOption{ParseFoldedLabel(in)};
  if (in.AtAny({"delimiter", "null", "quote", "escape", "encoding"})) {
    ast::Name name = ParseFoldedLabel(in);
    in.Accept("as");
    return ast::CopyOption{std::move(name), in.Expect(TokenKind::kString).text};
  }
  if (!in.Accept("force")) return std::nullopt;
  ast::CopyOption option{{"force_null", at}};
  if (in.Accept("quote")) {
    option.name.text = "force_quote";
  } else if (in.Accept("not null")) {
    option.name.text = "force_not_null";
  } else {
    in.Expect("null");
  }
  option.columns = in.Accept("*") ? std::vector<ast::Name>() : ParseList(in, ParseName);
  return option;
}

void ParseCopyOptions(TokenStream& in, std::vector<ast::CopyOption>& options) {
  if (in.AcceptAny({"using delimiters", "delimiters"})) {
    const size_t position = in.position();
    options.push_back({{"delimiter", position}, in.Expect(TokenKind::kString).text});
  }
  in.Accept("with");
  if (in.Accept("(")) {
    do {
      options.push_back(ParseCopyOption(in));
    } while (in.Accept(","));
    in.Expect(")");
    return;
  }
  while (std::optional<ast::CopyOption> option = ParseOldCopyOption(in))
    options.push_back(std::move(*option));
}

// Either word stands for the client, whichever way the rows go.
void ParseCopyPeer(TokenStream& in, bool is_from) {
  if (in.AcceptAny({"stdin", "stdout"})) return;
  if (!in.At("program") && !in.At(TokenKind::kString)) throw in.SyntaxError();
  const std::string feature = fmt::format("COPY {} {} on the server", is_from ? "from" : "to",
                                          in.At("program") ? "a program" : "a file");
  throw NotSupported(feature, in.position())
      .WithHint(fmt::format("Use psql's \\copy, or COPY ... {}, which work on the client.",
                            is_from ? "FROM STDIN" : "TO STDOUT"));
}

ast::Copy ParseCopy(TokenStream& in) {
  ast::Copy copy;
  if (in.Accept("(")) {
    copy.query = ParseQueryOrWrite(in);
    in.Expect(")");
  } else {
    if (in.At("binary")) copy.options.push_back({{"format", in.position()}, in.Take().text});
    copy.table = ParseQualifiedName(in);
    if (in.At("(")) copy.columns = ParseParenthesizedList(in, ParseName);
    copy.is_from = in.Accept("from");
  }
  if (!copy.is_from) in.Expect("to");
  ParseCopyPeer(in, copy.is_from);
  ParseCopyOptions(in, copy.options);
  if (!copy.is_from && in.At("where")) {
    throw SqlError(SqlState::kSyntaxError, "WHERE clause not allowed with COPY TO")
        .At(in.position());
  }
  copy.where = ParseWhere(in);
  return copy;
}

ast::DeclareCursor ParseDeclare(TokenStream& in) {
  ast::DeclareCursor cursor{ParseName(in).text};
  while (!in.Accept("cursor")) {
    if (in.Accept("binary")) {
      cursor.binary = true;
    } else if (!in.AcceptAny({"insensitive", "asensitive"})) {
      const bool scroll = !in.Accept("no");
      in.Expect("scroll");
      if (cursor.scroll == !scroll) {
        throw SqlError(SqlState::kInvalidCursorDefinition,
                       "cannot specify both SCROLL and NO SCROLL");
      }
      cursor.scroll = scroll;
    }
  }
  cursor.hold = in.Accept("with hold");
  if (!cursor.hold) in.Accept("without hold");
  in.Expect("for");
  cursor.query = std::make_unique<ast::Statement>();
  cursor.query->position = in.position();
  if (!in.At("subscribe")) {
    cursor.query->node = FinishQueryStatement(in, ParseQuery(in));
    return cursor;
  }
  if (cursor.hold || cursor.scroll == true) {
    throw NotSupported(fmt::format("{} on a subscription", cursor.hold ? "WITH HOLD" : "SCROLL"),
                       in.position());
  }
  cursor.query->node = ParseSubscribe(in);
  return cursor;
}

bool AtCount(const TokenStream& in) { return in.At(TokenKind::kInteger) || in.AtAny({"-", "+"}); }

int64_t ParseCount(TokenStream& in) {
  const bool is_negative = in.Accept("-");
  if (!is_negative) in.Accept("+");
  const std::string& digits = in.Peek().text;
  int64_t count = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), count).ec != std::errc())
    throw in.SyntaxError();
  in.Expect(TokenKind::kInteger);
  return is_negative ? -count : count;
}

void ParseDirection(TokenStream& in, ast::Fetch& fetch) {
  using Direction = ast::Fetch::Direction;
  if (in.Accept("prior")) {
    fetch.count = -1;
  } else if (in.AtAny({"first", "last"})) {
    fetch.direction = Direction::kAbsolute;
    fetch.count = in.Take().text == "first" ? 1 : -1;
  } else if (in.AtAny({"absolute", "relative"})) {
    fetch.direction = in.Take().text == "absolute" ? Direction::kAbsolute : Direction::kRelative;
    fetch.count = ParseCount(in);
  } else if (!in.Accept("next")) {
    const bool is_backward = in.Accept("backward");
    if (!is_backward) in.Accept("forward");
    if (in.Accept("all")) {
      fetch.count = kAll;
    } else if (AtCount(in)) {
      fetch.count = ParseCount(in);
    }
    if (is_backward) fetch.count = -fetch.count;
  }
}

ast::Fetch ParseFetch(TokenStream& in) {
  ast::Fetch fetch{.is_move = in.Take().text == "move"};
  // The last word is the cursor's name, even if it is NEXT.
  if (!in.At(TokenKind::kEnd, 1) && !in.At(";", 1)) ParseDirection(in, fetch);
  in.AcceptAny({"from", "in"});
  fetch.cursor = ParseName(in).text;
  if (!fetch.is_move && in.Accept("with")) {
    in.Expect("( timeout");
    in.Accept("=");
    in.Accept("interval");
    fetch.timeout = ParsePlainValue(in);
    in.Expect(")");
  }
  return fetch;
}

ast::Prepare ParsePrepare(TokenStream& in) {
  if (in.At(TokenKind::kString, 1)) in.Refuse("transaction", "PREPARE TRANSACTION");
  ast::Prepare prepare{ParseName(in).text};
  if (in.At("(")) prepare.parameter_types = ParseParenthesizedList(in, ParseTypeName);
  in.Expect("as");
  prepare.statement = ParseQueryOrWrite(in);
  return prepare;
}

ast::Execute ParseExecute(TokenStream& in) {
  ast::Execute execute{ParseName(in).text};
  if (in.At("(")) execute.arguments = ParseParenthesizedList(in, ParseExpr);
  return execute;
}

ast::Discard ParseDiscard(TokenStream& in) {
  if (in.Accept("plans")) return ast::Discard::kPlans;
  if (in.Accept("sequences")) return ast::Discard::kSequences;
  if (in.AcceptAny({"temp", "temporary"})) return ast::Discard::kTemporary;
  in.Expect("all");
  return ast::Discard::kAll;
}

std::optional<ast::PortalCommand> ParsePortalCommand(TokenStream& in) {
  if (in.AtAny({"fetch", "move"})) return ParseFetch(in);
  if (in.Accept("close all")) return ast::CloseCursor{};
  if (in.Accept("close")) return ast::CloseCursor{ParseName(in).text};
  if (in.Accept("prepare")) return ParsePrepare(in);
  if (in.Accept("execute")) return ParseExecute(in);
  if (in.Accept("do")) return ParseDo(in);
  if (in.Accept("discard")) return ParseDiscard(in);
  if (!in.Accept("unlisten")) return std::nullopt;
  if (!in.Accept("*")) ParseName(in);
  return ast::Unlisten{};
}

}  // namespace

std::optional<ast::Statement::Node> ParseTransfer(TokenStream& in) {
  if (in.Accept("copy")) return ParseCopy(in);
  if (in.Accept("declare")) return ParseDeclare(in);
  if (std::optional<ast::PortalCommand> command = ParsePortalCommand(in))
    return std::move(*command);
  return std::nullopt;
}

}  // namespace freshet
