#include "sql/parser/flink_from.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "sql/ast/time_windows.h"
#include "sql/parser/errors.h"
#include "sql/parser/flink_options.h"
#include "sql/parser/nodes.h"
#include "sql/parser/parse_call.h"
#include "sql/parser/parse_expr.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/parse_query.h"
#include "sql/parser/spelling.h"

namespace freshet::flink {
namespace {

struct WindowSignature {
  std::string_view name;
  ast::TimeWindows::Kind kind;
  std::vector<std::string_view> parameters;  // Only "offset" is optional.
};

const WindowSignature* PeekWindowSignature(const TokenStream& in) {
  using enum ast::TimeWindows::Kind;
  static const WindowSignature kSignatures[] = {
      {"tumble", kTumble, {"data", "timecol", "size", "offset"}},
      {"hop", kHop, {"data", "timecol", "slide", "size", "offset"}},
      {"cumulate", kCumulate, {"data", "timecol", "step", "size", "offset"}},
      {"session", kSession, {"data", "timecol", "gap"}},
  };
  for (const WindowSignature& signature : kSignatures) {
    if (in.At(signature.name) && in.At("(", 1)) return &signature;
  }
  return nullptr;
}

ast::FromItem ParseWindowedTable(TokenStream& in) {
  const size_t position = in.position();
  const bool has_keyword = in.Accept("table");
  if (AtParenthesizedQuery(in)) {
    return {.node = ast::DerivedTable{std::make_unique<ast::Query>(ParseParenthesizedQuery(in))},
            .position = position};
  }
  if (!has_keyword) throw in.SyntaxError().WithHint("Write TABLE before the table's name.");
  const bool has_parentheses = in.Accept("(");
  ast::NamedTable table{ParseQualifiedName(in), ParseTableHint(in)};
  if (has_parentheses) in.Expect(")");
  return {.node = std::move(table), .position = position};
}

std::vector<ast::Expr> ParseSessionKeys(TokenStream& in) {
  if (in.At("(")) return ParseParenthesizedList(in, ParseExpr);
  std::vector<ast::Expr> keys = Arguments(ParseExpr(in));
  while (!in.At(", descriptor (") && !in.At("=>", 2) && in.Accept(","))
    keys.push_back(ParseExpr(in));
  return keys;
}

ast::Expr ParseDescriptor(TokenStream& in) {
  in.Expect("descriptor (");
  ast::Name column = ParseName(in);
  in.Expect(")");
  return MakeNode(ast::ColumnName{{}, std::move(column.text)}, column.position);
}

// Reads the arguments of one call, which come in order or by name.
class WindowCallParser {
 public:
  WindowCallParser(TokenStream& in, const WindowSignature& signature)
      : in_(in), signature_(signature), is_given_(signature.parameters.size()) {
    windows_->kind = signature.kind;
    windows_->has_window_time = true;
  }

  ast::TimeWindowsPtr Parse() {
    const size_t position = in_.Take().position;
    in_.Expect("(");
    size_t next = 0;
    do {
      ParseValue(ParseParameter(next++));
    } while (in_.Accept(","));
    in_.Expect(")");
    for (size_t index = 0; index < is_given_.size(); ++index) {
      const std::string_view parameter = signature_.parameters[index];
      if (!is_given_[index] && parameter != "offset")
        throw Mismatch(fmt::format("lacks its argument {}", FoldToUpper(parameter)), position);
    }
    return windows_;
  }

 private:
  SqlError Mismatch(std::string_view problem, size_t position) const {
    std::string parameters;
    for (const std::string_view parameter : signature_.parameters)
      parameters += (parameters.empty() ? "" : ", ") + FoldToUpper(parameter);
    return SqlError(SqlState::kUndefinedFunction,
                    fmt::format("{} {}", FoldToUpper(signature_.name), problem))
        .WithHint(fmt::format("Its parameters are {}.", parameters))
        .At(position);
  }

  std::string_view ParseParameter(size_t index) {
    const size_t position = in_.position();
    const std::vector<std::string_view>& parameters = signature_.parameters;
    if (in_.At("=>", 1)) {
      const std::string name = FoldToLower(ParseLabel(in_).text);
      in_.Expect("=>");
      index = static_cast<size_t>(std::ranges::find(parameters, name) - parameters.begin());
    }
    if (index >= parameters.size()) throw Mismatch("has no such parameter", position);
    if (is_given_[index]) throw Mismatch("is given an argument twice", position);
    is_given_[index] = true;
    return parameters[index];
  }

  void ParseValue(std::string_view parameter) {
    if (parameter == "data") {
      windows_->input = ParseWindowedTable(in_);
      if (signature_.name == "session" && in_.Accept("partition by"))
        windows_->partition_by = ParseSessionKeys(in_);
    } else if (parameter == "timecol") {
      windows_->time = ParseDescriptor(in_);
    } else if (parameter == "offset") {
      windows_->offset = ParseExpr(in_);
    } else {
      std::vector<ast::Expr>& lengths = windows_->lengths;
      lengths.insert(parameter == "size" ? lengths.end() : lengths.begin(), ParseExpr(in_));
    }
  }

  TokenStream& in_;
  const WindowSignature& signature_;
  std::vector<bool> is_given_;
  std::shared_ptr<ast::TimeWindows> windows_ = std::make_shared<ast::TimeWindows>();
};

}  // namespace

std::optional<ast::FromItem> ParseOwnTableFunction(TokenStream& in) {
  ast::FromItem item{.position = in.position()};
  const bool is_wrapped = in.Accept("table (");
  if (const WindowSignature* signature = PeekWindowSignature(in)) {
    item.node = WindowCallParser(in, *signature).Parse();
  } else if (is_wrapped) {
    if (!AtCall(in)) throw in.SyntaxError();
    ast::TableFunction function;
    function.calls.push_back({ParseCall(in)});
    item.node = std::move(function);
  } else {
    return std::nullopt;
  }
  if (is_wrapped) in.Expect(")");
  return item;
}

}  // namespace freshet::flink
