#include "sql/plan/explain.h"

#include <fmt/core.h>

#include <array>
#include <map>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/expr/print.h"
#include "sql/plan/explain_time.h"
#include "sql/plan/state.h"
#include "storage/runtime/check.h"

namespace freshet {
namespace {

using Names = std::vector<std::string>;

// A computed column goes by its expression. A longer one goes by its place, or names made of names
// could double at every level. So does a volatile one, which would seem to be computed again.
constexpr size_t kMaxDerivedNameBytes = 60;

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

Names DescribeKeys(const std::vector<SortKey>& keys, const Names& names) {
  Names described;
  for (const SortKey& key : keys) described.push_back(Describe(key, names));
  return described;
}

std::string DescribeRange(const std::optional<Expr>& count, const std::optional<Expr>& offset) {
  return (count ? " count=" + ToString(*count) : "") +
         (offset ? " offset=" + ToString(*offset) : "");
}

std::string SharedName(SharedId id) { return fmt::format("@{}", static_cast<uint32_t>(id)); }

struct Described {
  Names columns;
  Growth growth = Growth::kBounded;
};
using SharedRows = std::map<SharedId, Described>;

Names DescribeSearch(const Scan& scan) {
  const auto name_of = [&scan](size_t place) {
    return scan.index ? fmt::format("#{}", place + 1) : scan.column_names[scan.layout.key[place]];
  };
  Names conditions;
  const size_t next = scan.key_prefix.size();
  for (size_t i = 0; i < next; ++i)
    conditions.push_back(name_of(i) + " = " + ToString(scan.key_prefix[i]));
  const KeySearch& search = scan.search;
  if (!search.choices.empty()) conditions.push_back(name_of(next) + " in a list");
  if (search.choices_from) conditions.push_back(name_of(next) + " from the join");
  if (search.least) conditions.push_back(name_of(next) + " >= " + ToString(*search.least));
  if (search.greatest) conditions.push_back(name_of(next) + " <= " + ToString(*search.greatest));
  return conditions;
}

struct NodePrinter {
  NodeText operator()(const Scan& scan) const {
    NodeText text{.columns = Pick(scan.column_names, scan.columns)};
    text.line = fmt::format("Scan {} columns={}", scan.name, List(text.columns));
    if (scan.index) text.line += " index=" + scan.index->name;
    if (const Names key = DescribeSearch(scan); !key.empty()) text.line += " key=" + List(key);
    if (scan.search.ordered)
      text.line += scan.search.backward ? " in reverse key order" : " in key order";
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
    constexpr std::array<std::string_view, 6> kNames = {"Join",     "LeftJoin", "FullJoin",
                                                        "SemiJoin", "AntiJoin", "MarkJoin"};
    Names keys;
    for (size_t i = 0; i < join.left_keys.size(); ++i) {
      keys.push_back(inputs[0][join.left_keys[i]] +
                     (join.NullsMatch(i) ? " IS NOT DISTINCT FROM " : " = ") +
                     inputs[1][join.right_keys[i]]);
    }
    NodeText text{
        std::string(IsCrossJoin(plan) ? "CrossJoin" : kNames[static_cast<size_t>(join.kind)]),
        inputs[0]};
    text.columns.insert(text.columns.end(), inputs[1].begin(), inputs[1].end());
    if (!keys.empty()) text.line += " keys=" + List(keys);
    if (join.condition) text.line += " condition=" + ToString(*join.condition, text.columns);
    text.columns.resize(plan.types.size());
    if (join.kind == JoinKind::kMark) text.columns.back() = "matched";
    return text;
  }

  NodeText operator()(const Aggregate& aggregate) const {
    Names calls;
    for (const AggregateCall& call : aggregate.calls) calls.push_back(Describe(call, inputs[0]));
    NodeText text{.columns = Pick(inputs[0], aggregate.keys)};
    text.line = fmt::format("Aggregate keys={} calls={}", List(text.columns), List(calls));
    text.columns.insert(text.columns.end(), calls.begin(), calls.end());
    return text;
  }

  NodeText operator()(const UnionAll&) const { return {"UnionAll", inputs[0]}; }

  NodeText operator()(const Sort& sort) const {
    return {"Sort keys=" + List(DescribeKeys(sort.keys, inputs[0])), inputs[0]};
  }

  NodeText operator()(const Limit& limit) const {
    const std::string name = limit.locking.empty() ? "Limit" : "LockRows";
    return {name + DescribeRange(limit.count, limit.offset), inputs[0]};
  }

  NodeText operator()(const Window& window) const {
    Names calls;
    for (const WindowCall& call : window.calls) calls.push_back(Describe(call, inputs[0]));
    NodeText text{"Window" + Ordering(window.partition, window.order) + " calls=" + List(calls),
                  inputs[0]};
    for (const std::string& call : calls)
      text.columns.push_back(call.substr(0, call.rfind(')') + 1));
    return text;
  }

  NodeText operator()(const TopN& top) const {
    NodeText text{
        "TopN" + Ordering(top.partition, top.order) + DescribeRange(top.count, top.offset),
        inputs[0]};
    if (top.ranking != WindowFunction::kRowNumber)
      text.line += fmt::format(" by={}", FunctionName(top.ranking));
    return text;
  }

  NodeText operator()(const Unnest& unnest) const {
    NodeText text{"Unnest " + List(Pick(inputs[0], unnest.arrays)), inputs[0]};
    for (const uint32_t array : unnest.arrays)
      text.columns.push_back(fmt::format("unnest({})", inputs[0][array]));
    if (unnest.ordinality) text.columns.emplace_back("ordinality");
    return text;
  }

  NodeText operator()(const Let& let) const {
    Names ids;
    for (const SharedId id : let.ids) ids.push_back(SharedName(id));
    return {"Let " + List(ids), inputs.back()};
  }

  NodeText operator()(const Get& get) const {
    Names columns = Pick(shared.at(get.id).columns, get.columns);
    return {fmt::format("Get {} columns={}", SharedName(get.id), List(columns)), columns};
  }

  NodeText operator()(const Fixpoint& fixpoint) const {
    return {"Fixpoint " + SharedName(fixpoint.id) + (fixpoint.distinct ? " distinct" : ""),
            inputs[0]};
  }

  NodeText operator()(const Timed&) const { return DescribeTimeNode(plan, inputs); }

  std::string Ordering(const std::vector<uint32_t>& partition,
                       const std::vector<SortKey>& order) const {
    const std::string text =
        partition.empty() ? "" : " partition=" + List(Pick(inputs[0], partition));
    return order.empty() ? text : text + " order=" + List(DescribeKeys(order, inputs[0]));
  }

  const Plan& plan;
  const std::vector<Names>& inputs;  // The names of each input's columns.
  const SharedRows& shared;
  bool qualify;  // Whether a column's name needs its relation's before it.
};

class Explainer {
 public:
  std::vector<std::string> TakeLines() { return std::move(lines_); }

  Described Add(const Plan& plan, size_t depth, bool under_join) {
    if (Is<Filter>(plan) && Is<Scan>(plan.inputs[0])) {
      const Scan& scan = std::get<Scan>(plan.inputs[0].node);
      const Expr& predicate = std::get<Filter>(plan.node).predicate;
      Described scanned = Add(plan.inputs[0], depth, under_join);
      lines_.back() += " filter=" + ToString(predicate, Pick(scan.column_names, scan.columns));
      return scanned;
    }

    const size_t line = lines_.size();
    lines_.emplace_back(2 * depth, ' ');
    const bool is_join = Is<Join>(plan) || (Is<Timed>(plan) && plan.inputs.size() == 2);
    std::vector<Names> inputs;
    Growth growth =
        Is<Get>(plan) ? shared_.at(std::get<Get>(plan.node).id).growth : Growth::kBounded;
    for (const Plan& input : plan.inputs) {
      Described described = Add(input, depth + 1, under_join || is_join);
      if (const std::optional<SharedId> id = IdOfInput(plan, inputs.size()))
        shared_[*id] = described;
      growth = Is<Let>(plan) ? described.growth : std::max(growth, described.growth);
      inputs.push_back(std::move(described.columns));
    }
    NodeText text = std::visit(NodePrinter{plan, inputs, shared_, under_join}, plan.node);
    lines_[line] += text.line;
    const bool is_view = plan.id != OperatorId{};
    if (const std::string state = is_view ? DescribeState(plan, growth) : ""; !state.empty())
      lines_[line] += fmt::format(" state=({})", state);
    return {std::move(text.columns), OutputGrowth(plan, growth)};
  }

 private:
  // Of the shared rows that have the columns of this input.
  static std::optional<SharedId> IdOfInput(const Plan& plan, size_t input) {
    if (const auto* let = std::get_if<Let>(&plan.node); let != nullptr && input < let->ids.size())
      return let->ids[input];
    if (Is<Fixpoint>(plan) && input == 0) return std::get<Fixpoint>(plan.node).id;
    return std::nullopt;
  }

  std::vector<std::string> lines_;
  SharedRows shared_;
};

}  // namespace

std::vector<std::string> ExplainPlan(const Plan& plan) {
  Explainer explainer;
  explainer.Add(plan, 0, /*under_join=*/false);
  return explainer.TakeLines();
}

}  // namespace freshet
