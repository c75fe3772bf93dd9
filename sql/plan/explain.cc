#include "sql/plan/explain.h"

#include <fmt/core.h>

#include <utility>

#include "sql/expr/analyze.h"
#include "sql/expr/print.h"
#include "storage/runtime/check.h"

namespace freshet {
namespace {

using Names = std::vector<std::string>;

// A computed column goes by its expression. A longer one goes by its place, or names made of names
// could double at every level. So does a volatile one, which would seem to be computed again.
constexpr size_t kMaxDerivedNameBytes = 60;

struct NodeText {
  std::string line;
  Names columns;
};

std::string List(const Names& items) {
  std::string text;
  for (const std::string& item : items) text += (text.empty() ? "" : ", ") + item;
  return "[" + text + "]";
}

Names Pick(const Names& names, const std::vector<uint32_t>& indexes) {
  Names picked;
  picked.reserve(indexes.size());
  for (const uint32_t index : indexes) picked.push_back(names[index]);
  return picked;
}

std::string_view AggregateName(AggregateKind kind) {
  switch (kind) {
    case AggregateKind::kCountRows:
    case AggregateKind::kCount:
      return "count";
    case AggregateKind::kSum:
      return "sum";
    case AggregateKind::kAvg:
      return "avg";
    case AggregateKind::kMin:
      return "min";
    case AggregateKind::kMax:
      return "max";
  }
  FRESHET_FAIL("unknown aggregate {}", static_cast<int>(kind));
}

struct NodePrinter {
  NodeText operator()(const Scan& scan) const {
    NodeText text{.columns = Pick(scan.column_names, scan.columns)};
    text.line = fmt::format("Scan {} columns={}", scan.name, List(text.columns));
    Names key;
    for (size_t i = 0; i < scan.key_prefix.size(); ++i)
      key.push_back(scan.column_names[scan.layout.key[i]] + " = " + ToString(scan.key_prefix[i]));
    if (!key.empty()) text.line += " key=" + List(key);
    if (qualify) {
      for (std::string& column : text.columns) column = fmt::format("{}.{}", scan.name, column);
    }
    return text;
  }

  NodeText operator()(const Values& values) const {
    NodeText text{.line = fmt::format("Values rows={}", values.rows.size())};
    for (size_t i = 0; i < plan.types.size(); ++i)
      text.columns.push_back(fmt::format("column{}", i + 1));
    return text;
  }

  NodeText operator()(const Series& series) const {
    return {fmt::format("Series start={} stop={} step={}", ToString(series.start),
                        ToString(series.stop), ToString(series.step)),
            {"generate_series"}};
  }

  NodeText operator()(const Filter& filter) const {
    return {"Filter " + ToString(filter.predicate, inputs[0]), inputs[0]};
  }

  NodeText operator()(const Project& project) const {
    Names columns;
    for (const Expr& expr : project.exprs) columns.push_back(ToString(expr, inputs[0]));
    std::string line = "Project " + List(columns);
    for (size_t i = 0; i < columns.size(); ++i) {
      const Expr& expr = project.exprs[i];
      const bool is_long = !expr.args.empty() && columns[i].size() > kMaxDerivedNameBytes;
      if (is_long || VolatilityOf(expr) == Volatility::kVolatile)
        columns[i] = fmt::format("#{}", i);
    }
    return {std::move(line), std::move(columns)};
  }

  NodeText operator()(const Join& join) const {
    Names keys;
    for (size_t i = 0; i < join.left_keys.size(); ++i)
      keys.push_back(inputs[0][join.left_keys[i]] + " = " + inputs[1][join.right_keys[i]]);
    NodeText text{keys.empty() ? "CrossJoin" : "Join keys=" + List(keys), inputs[0]};
    text.columns.insert(text.columns.end(), inputs[1].begin(), inputs[1].end());
    return text;
  }

  NodeText operator()(const Aggregate& aggregate) const {
    Names calls;
    for (const AggregateCall& call : aggregate.calls) {
      const std::string argument = HasArgument(call) ? inputs[0][call.argument] : "*";
      calls.push_back(fmt::format("{}({})", AggregateName(call.kind), argument));
    }
    NodeText text{.columns = Pick(inputs[0], aggregate.keys)};
    text.line = fmt::format("Aggregate keys={} calls={}", List(text.columns), List(calls));
    text.columns.insert(text.columns.end(), calls.begin(), calls.end());
    return text;
  }

  NodeText operator()(const UnionAll&) const { return {"UnionAll", inputs[0]}; }

  NodeText operator()(const Sort& sort) const {
    Names keys;
    for (const SortKey& key : sort.keys) {
      std::string& text = keys.emplace_back(inputs[0][key.column]);
      if (key.order.descending) text += " DESC";
      if (key.order.nulls_first != key.order.descending)
        text += key.order.nulls_first ? " NULLS FIRST" : " NULLS LAST";
    }
    return {"Sort keys=" + List(keys), inputs[0]};
  }

  NodeText operator()(const Limit& limit) const {
    NodeText text{"Limit", inputs[0]};
    if (limit.count) text.line += " count=" + ToString(*limit.count);
    if (limit.offset) text.line += " offset=" + ToString(*limit.offset);
    return text;
  }

  const Plan& plan;
  const std::vector<Names>& inputs;  // The names of each input's columns.
  bool qualify;                      // Whether a column's name needs its relation's before it.
};

// Adds the lines of `plan`, and returns the names of its columns.
Names Describe(const Plan& plan, size_t depth, bool under_join, std::vector<std::string>& lines) {
  if (Is<Filter>(plan) && Is<Scan>(plan.inputs[0])) {
    const Scan& scan = std::get<Scan>(plan.inputs[0].node);
    const Expr& predicate = std::get<Filter>(plan.node).predicate;
    Names columns = Describe(plan.inputs[0], depth, under_join, lines);
    lines.back() += " filter=" + ToString(predicate, Pick(scan.column_names, scan.columns));
    return columns;
  }

  const size_t line = lines.size();
  lines.emplace_back(2 * depth, ' ');
  std::vector<Names> inputs;
  inputs.reserve(plan.inputs.size());
  for (const Plan& input : plan.inputs)
    inputs.push_back(Describe(input, depth + 1, under_join || Is<Join>(plan), lines));
  NodeText text = std::visit(NodePrinter{plan, inputs, under_join}, plan.node);
  lines[line] += text.line;
  return std::move(text.columns);
}

}  // namespace

std::vector<std::string> ExplainPlan(const Plan& plan) {
  std::vector<std::string> lines;
  Describe(plan, 0, /*under_join=*/false, lines);
  return lines;
}

}  // namespace freshet
