#include "sql/plan/window.h"

#include <fmt/core.h>

#include <array>

#include "sql/expr/print.h"

namespace freshet {
namespace {

std::vector<uint32_t*> KeyColumns(std::vector<uint32_t>& partition, std::vector<SortKey>& order) {
  std::vector<uint32_t*> columns;
  columns.reserve(partition.size() + order.size());
  for (uint32_t& column : partition) columns.push_back(&column);
  for (SortKey& key : order) columns.push_back(&key.column);
  return columns;
}

std::string Describe(const FrameBound& bound) {
  constexpr std::array<std::string_view, 5> kEdges = {
      "UNBOUNDED PRECEDING", "PRECEDING", "CURRENT ROW", "FOLLOWING", "UNBOUNDED FOLLOWING"};
  const std::string edge(kEdges[static_cast<size_t>(bound.edge)]);
  return bound.offset ? ToString(*bound.offset) + " " + edge : edge;
}

std::string Describe(const Frame& frame) {
  constexpr std::array<std::string_view, 3> kUnits = {"RANGE", "ROWS", "GROUPS"};
  constexpr std::array<std::string_view, 4> kExclusions = {"", " EXCLUDE CURRENT ROW",
                                                           " EXCLUDE GROUP", " EXCLUDE TIES"};
  return fmt::format("{} {} TO {}{}", kUnits[static_cast<size_t>(frame.unit)],
                     Describe(frame.start), Describe(frame.end),
                     kExclusions[static_cast<size_t>(frame.exclusion)]);
}

}  // namespace

std::vector<uint32_t*> ColumnsNamed(Window& window) {
  std::vector<uint32_t*> columns = KeyColumns(window.partition, window.order);
  for (WindowCall& call : window.calls) {
    for (uint32_t& argument : call.arguments) columns.push_back(&argument);
    if (!call.aggregate) continue;
    for (uint32_t* column : ColumnsNamed(*call.aggregate)) columns.push_back(column);
  }
  return columns;
}

std::vector<uint32_t*> ColumnsNamed(TopN& top) { return KeyColumns(top.partition, top.order); }

Type ResultType(const WindowCall& call, std::span<const Type> input) {
  switch (call.function) {
    case WindowFunction::kRowNumber:
    case WindowFunction::kRank:
    case WindowFunction::kDenseRank:
      return TypeId::kInt64;
    case WindowFunction::kPercentRank:
    case WindowFunction::kCumeDist:
      return TypeId::kFloat64;
    case WindowFunction::kNtile:
      return TypeId::kInt32;
    case WindowFunction::kAggregate:
      return ResultType(*call.aggregate, input);
    case WindowFunction::kLag:
    case WindowFunction::kLead:
    case WindowFunction::kFirstValue:
    case WindowFunction::kLastValue:
    case WindowFunction::kNthValue:
      break;
  }
  return WithoutModifier(input[call.arguments[0]]);
}

std::string_view FunctionName(WindowFunction function) {
  constexpr std::array<std::string_view, 12> kNames = {
      "row_number", "rank", "dense_rank",  "percent_rank", "cume_dist", "ntile",
      "lag",        "lead", "first_value", "last_value",   "nth_value", ""};
  return kNames[static_cast<size_t>(function)];
}

std::string Describe(const WindowCall& call, std::span<const std::string> names) {
  std::string arguments;
  for (const uint32_t argument : call.arguments)
    arguments += (arguments.empty() ? "" : ", ") + names[argument];
  std::string text = call.aggregate ? Describe(*call.aggregate, names)
                                    : fmt::format("{}({})", FunctionName(call.function), arguments);
  if (call.aggregate && !arguments.empty()) text.insert(text.find('(') + 1, "DISTINCT ");
  return call.function < WindowFunction::kFirstValue ? text : text + " " + Describe(call.frame);
}

}  // namespace freshet
