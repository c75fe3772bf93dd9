#include "sql/parser/parse_time_windows.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "sql/ast/time_windows.h"
#include "sql/parser/parse_expr.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/parse_query.h"

namespace freshet {
namespace {

struct WindowsSignature {
  std::string_view name;
  ast::TimeWindows::Kind kind;
  size_t lengths;
  std::string_view parameters;
};

const WindowsSignature* WindowsSignatureAt(const TokenStream& in) {
  using enum ast::TimeWindows::Kind;
  static constexpr std::array<WindowsSignature, 4> kSignatures = {{
      {"tumble", kTumble, 1, "relation, time, size [, offset] [, time_zone => name]"},
      {"hop", kHop, 2, "relation, time, slide, size [, offset] [, time_zone => name]"},
      {"cumulate", kCumulate, 2, "relation, time, step, size [, offset] [, time_zone => name]"},
      {"session", kSession, 1, "relation [PARTITION BY key, ...], time, gap"},
  }};
  const auto* found = std::ranges::find_if(
      kSignatures, [&](const WindowsSignature& signature) { return in.At(signature.name); });
  return found != kSignatures.end() && in.At("(", 1) ? found : nullptr;
}

ast::FromItem ParseWindowsInput(TokenStream& in) {
  ast::FromItem input{.position = in.position()};
  if (in.At("(")) {
    input.node = ast::DerivedTable{std::make_unique<ast::Query>(ParseParenthesizedQuery(in))};
  } else {
    input.node = ast::NamedTable{ParseQualifiedName(in)};
  }
  if (in.At("partition by") || (!in.Accept("as") && !AtName(in))) return input;
  input.alias = ast::Alias{ParseName(in)};
  if (in.At("(")) input.alias->columns = ParseParenthesizedList(in, ParseName);
  return input;
}

}  // namespace

bool AtTimeWindows(const TokenStream& in) { return WindowsSignatureAt(in) != nullptr; }

ast::TimeWindowsPtr ParseTimeWindows(TokenStream& in) {
  const WindowsSignature& signature = *WindowsSignatureAt(in);
  const size_t position = in.Take().position;
  const TokenStream::Nesting nesting = in.NestQuery();
  ast::TimeWindows windows{.kind = signature.kind};
  const bool is_session = signature.kind == ast::TimeWindows::Kind::kSession;

  in.Expect("(");
  windows.input = ParseWindowsInput(in);
  std::vector<ast::Expr> args;
  const bool has_partition = is_session && in.Accept("partition by");
  if (has_partition) args.push_back(ParseExpr(in));
  while (!windows.time_zone && in.Accept(",")) {
    if (in.AcceptAny({"time_zone =>", "time_zone : ="})) {
      windows.time_zone = ParseExpr(in);
    } else {
      args.push_back(ParseExpr(in));
    }
  }
  in.Expect(")");

  // Beside the time and the lengths, there may be keys before them or an offset after.
  const size_t required = 1 + signature.lengths;
  const size_t others = args.size() - std::min(args.size(), required);
  const bool fits = is_session ? has_partition == (others > 0) && !windows.time_zone : others <= 1;
  if (args.size() < required || !fits) {
    throw SqlError(SqlState::kUndefinedFunction,
                   fmt::format("wrong arguments for function {}", signature.name))
        .WithHint(fmt::format("Write {}({}).", signature.name, signature.parameters))
        .At(position);
  }
  auto next = args.begin();
  for (size_t i = 0; is_session && i < others; ++i)
    windows.partition_by.push_back(std::move(*next++));
  windows.time = std::move(*next++);
  for (size_t i = 0; i < signature.lengths; ++i) windows.lengths.push_back(std::move(*next++));
  if (next != args.end()) windows.offset = std::move(*next);
  return std::make_shared<const ast::TimeWindows>(std::move(windows));
}

}  // namespace freshet
