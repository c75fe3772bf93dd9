#include "sql/binder/group_window.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/parser/errors.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

struct GroupWindowSpelling {
  std::string_view name;
  ast::TimeWindows::Kind kind;
  bool is_flinks;
  size_t least_arguments;
  size_t most_arguments;
  std::string_view parameters;
};

struct GroupWindowFunction {
  const GroupWindowSpelling* spelling;
  std::optional<uint32_t> bound;  // Its place among the bounds, if it gives one.
};

std::optional<GroupWindowFunction> FindGroupWindowFunction(const ast::FunctionCall& call) {
  using enum ast::TimeWindows::Kind;
  static constexpr std::array<GroupWindowSpelling, 5> kSpellings = {{
      {"window", kHop, false, 2, 4, "time, size [, slide [, offset]]"},
      {"session_window", kSession, false, 2, 2, "time, gap"},
      {"tumble", kTumble, true, 2, 3, "time, size [, offset]"},
      {"hop", kHop, true, 3, 4, "time, slide, size [, offset]"},
      {"session", kSession, true, 2, 2, "time, gap"},
  }};
  static constexpr std::array<std::string_view, 4> kSuffixes = {"_start", "_end", "_rowtime",
                                                                "_proctime"};
  const std::string_view name = call.name.name;
  for (const GroupWindowSpelling& spelling : kSpellings) {
    if (!call.name.schema.empty() || !name.starts_with(spelling.name)) continue;
    if (name == spelling.name) return GroupWindowFunction{&spelling};
    const auto* suffix = std::ranges::find(kSuffixes, name.substr(spelling.name.size()));
    if (spelling.is_flinks && suffix != kSuffixes.end())
      return GroupWindowFunction{&spelling, std::min<uint32_t>(suffix - kSuffixes.begin(), 2)};
  }
  return std::nullopt;
}

GroupWindowFunction GroupWindowFunctionOf(const ast::Expr& call) {
  return FindGroupWindowFunction(std::get<ast::FunctionCall>(call.node)).value();
}

WindowShape BindGroupWindowShape(const ast::Expr& expr, const Scope& from, BindContext& context) {
  const auto& call = std::get<ast::FunctionCall>(expr.node);
  const GroupWindowSpelling& spelling = *GroupWindowFunctionOf(expr).spelling;
  const std::vector<ast::Expr>& args = expr.args;
  const auto is_named = [](const ast::Expr& arg) {
    return std::holds_alternative<ast::NamedArgument>(arg.node);
  };
  if (args.size() < spelling.least_arguments || args.size() > spelling.most_arguments ||
      call.distinct || call.variadic || call.clauses != nullptr ||
      std::ranges::any_of(args, is_named)) {
    throw SqlError(SqlState::kUndefinedFunction,
                   fmt::format("wrong arguments for function {}", call.name.name))
        .WithHint(fmt::format("Write {}({}).", call.name.name, spelling.parameters))
        .At(expr.position);
  }
  const bool slides = spelling.kind == ast::TimeWindows::Kind::kHop && args.size() > 2;
  const size_t last_length = slides ? 2 : 1;
  return BindWindowShape({.kind = spelling.kind,
                          .time = args[0],
                          .step = args[spelling.is_flinks ? 1 : last_length],
                          .size = args[spelling.is_flinks ? last_length : 1],
                          .offset = args.size() > last_length + 1 ? &args.back() : nullptr,
                          .has_window_time = spelling.is_flinks},
                         {context, from, "the arguments of a window"});
}

// What a key stands for, if it is the name or the number of an output.
const ast::Expr& WrittenKey(const ast::Expr& key, const ast::Select& select, const Scope& from) {
  const auto* name = std::get_if<ast::ColumnName>(&key.node);
  const auto* number = std::get_if<ast::Literal>(&key.node);
  for (size_t i = 0; i < select.items.size(); ++i) {
    const bool has_name = name != nullptr && name->qualifier.empty() &&
                          select.items[i].alias == name->name && !from.HasColumn(name->name);
    const bool has_number = number != nullptr && number->kind == ast::Literal::Kind::kInteger &&
                            number->text == std::to_string(i + 1);
    if (has_name || has_number) return select.items[i].expr;
  }
  return key;
}

SqlError UngroupedWindow(const ast::Expr& call) {
  return SqlError(SqlState::kGroupingError,
                  fmt::format("function {} needs {}() with the same arguments as a key of GROUP BY",
                              std::get<ast::FunctionCall>(call.node).name.name,
                              GroupWindowFunctionOf(call).spelling->name))
      .At(call.position);
}

}  // namespace

std::unique_ptr<GroupWindow> GroupWindow::Find(const ast::Select& select, const Scope& from,
                                               BindContext& context) {
  std::unique_ptr<GroupWindow> found;
  for (const ast::GroupItem& item : select.group_by) {
    for (const ast::Expr& key : item.keys) {
      const ast::Expr& written = WrittenKey(key, select, from);
      const auto* call = std::get_if<ast::FunctionCall>(&written.node);
      if (call == nullptr || !IsGroupWindowFunction(*call) || GroupWindowFunctionOf(written).bound)
        continue;
      if (found != nullptr) throw NotSupported("more than one window in GROUP BY", key.position);
      found = std::make_unique<GroupWindow>(written, from, context);
    }
  }
  return found;
}

GroupWindow::GroupWindow(const ast::Expr& call, const Scope& from, BindContext& context)
    : from_(from),
      name_(GroupWindowFunctionOf(call).spelling->name),
      position_(call.position),
      shape_(BindGroupWindowShape(call, from, context)),
      scope_(from) {
  if (!shape_.has_window_time) scope_.Merge({{std::string(name_), BothBounds()}}, std::nullopt);
}

Expr GroupWindow::Bound(uint32_t place) const {
  return MakeColumn(from_.width() + place, WindowBoundTypes(shape_)[place]);
}

Expr GroupWindow::BothBounds() const {
  return MakeRecord(RecordType({{"start", Bound(0).type}, {"end", Bound(1).type}}),
                    {Bound(0), Bound(1)});
}

Expr GroupWindow::BindCall(const ast::Expr& call, BindContext& context) {
  const auto [spelling, bound] = GroupWindowFunctionOf(call);
  if (spelling->name != name_ || BindGroupWindowShape(call, from_, context) != shape_)
    throw UngroupedWindow(call);
  reads_window_time_ = reads_window_time_ || bound == 2U;
  return bound ? Bound(*bound) : BothBounds();
}

void GroupWindow::AddBounds(Plan& rows, GroupBy& group_by) const {
  std::vector<Expr>& keys = group_by.keys;
  const Expr window = BothBounds();
  std::vector<Expr> partition;
  if (shape_.kind == ast::TimeWindows::Kind::kSession) {
    if (group_by.sets.size() > 1) throw NotSupported("a session with grouping sets", position_);
    for (const Expr& key : keys) {
      if (key == window) continue;
      CheckSessionKey(key, position_);
      const std::vector<uint32_t> columns = ColumnsRead(key);
      if (columns.empty() || columns.back() < from_.width()) partition.push_back(key);
    }
  }
  rows = AddWindowBounds(std::move(rows), shape_, partition);

  std::ranges::replace(keys, window, Bound(0));
  for (uint32_t place = 1; place < (reads_window_time_ ? 3 : 2); ++place) {
    if (std::ranges::count(keys, Bound(place)) > 0) continue;
    for (GroupingSet& set : group_by.sets) set.push_back(static_cast<uint32_t>(keys.size()));
    keys.push_back(Bound(place));
  }
}

bool IsGroupWindowFunction(const ast::FunctionCall& call) {
  return FindGroupWindowFunction(call).has_value();
}

Expr BindGroupWindowCall(const ast::Expr& call, const ExprSite& site) {
  if (site.calls == nullptr || site.calls->group_window == nullptr) throw UngroupedWindow(call);
  return site.calls->group_window->BindCall(call, site.context);
}

}  // namespace freshet
