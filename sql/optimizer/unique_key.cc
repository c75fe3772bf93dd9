// Every value that the plan reads or computes is an attribute, whether or not it comes out. Keys,
// equalities and expressions give functional dependencies between attributes, and these hold
// further up as well, since no operator pads rows with NULLs. Columns are unique if they determine
// the attributes that identify a row.
#include "sql/optimizer/unique_key.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/optimizer/terms.h"

namespace freshet {
namespace {

using Attribute = size_t;
using Attributes = std::vector<Attribute>;

struct Rows {
  Attributes columns;
  std::optional<Attributes> identity;  // No two rows agree on all of these.
};

Attributes Pick(const Attributes& attributes, const std::vector<uint32_t>& indexes) {
  Attributes picked;
  picked.reserve(indexes.size());
  for (const uint32_t index : indexes) picked.push_back(attributes[index]);
  return picked;
}

Attributes Concatenate(Attributes first, const Attributes& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

class Dependencies {
 public:
  Attributes NewAttributes(size_t count) {
    Attributes attributes(count);
    std::iota(attributes.begin(), attributes.end(), attribute_count_);
    attribute_count_ += count;
    return attributes;
  }

  // Rows that agree on `from` agree on `to`.
  void Add(Attributes from, Attributes to) { rules_.push_back({std::move(from), std::move(to)}); }

  void AddEquality(Attribute first, Attribute second) {
    Add({first}, {second});
    Add({second}, {first});
  }

  bool Determines(const Attributes& from, const Attributes& to) const {
    std::vector<bool> known(attribute_count_);
    const auto is_known = [&known](Attribute attribute) -> bool { return known[attribute]; };
    for (const Attribute attribute : from) known[attribute] = true;
    for (bool grew = true; grew;) {
      grew = false;
      for (const Rule& rule : rules_) {
        if (!std::ranges::all_of(rule.from, is_known) || std::ranges::all_of(rule.to, is_known))
          continue;
        for (const Attribute attribute : rule.to) known[attribute] = true;
        grew = true;
      }
    }
    return std::ranges::all_of(to, is_known);
  }

 private:
  struct Rule {
    Attributes from;
    Attributes to;
  };

  size_t attribute_count_ = 0;
  std::vector<Rule> rules_;
};

Rows Analyze(const Plan& plan, Dependencies& dependencies);

struct NodeAnalyzer {
  Rows operator()(const Scan& scan) const {
    const Attributes stored = dependencies.NewAttributes(scan.layout.types.size());
    Rows rows{.columns = Pick(stored, scan.columns)};
    if (scan.layout.arrangement == Arrangement::kKeyed) {
      const Attributes key = Pick(stored, scan.layout.key);
      dependencies.Add(key, stored);
      rows.identity = key;
    }
    return rows;
  }

  Rows operator()(const Values& values) const {
    Rows rows = Unrelated();
    if (values.rows.size() <= 1) rows.identity.emplace();
    return rows;
  }

  Rows operator()(const Series& series) const {
    Rows rows = Unrelated();
    // A step such as '1 month -29 days' may stand still.
    if (series.step.type.id != TypeId::kInterval) rows.identity = rows.columns;
    return rows;
  }

  Rows operator()(const Filter& filter) const {
    Rows rows = Input(0);
    for (const Expr& term : SplitConjuncts(filter.predicate)) {
      if (!IsEquality(term)) continue;
      const Attribute first = AttributeOf(term.args[0], plan.inputs[0], rows);
      dependencies.AddEquality(first, AttributeOf(term.args[1], plan.inputs[0], rows));
    }
    return rows;
  }

  Rows operator()(const Project& project) const {
    const Rows input = Input(0);
    Rows rows{.identity = input.identity};
    for (const Expr& expr : project.exprs)
      rows.columns.push_back(AttributeOf(expr, plan.inputs[0], input));
    return rows;
  }

  Rows operator()(const Join& join) const {
    const Rows left = Input(0);
    const Rows right = Input(1);
    for (size_t i = 0; i < join.left_keys.size(); ++i)
      dependencies.AddEquality(left.columns[join.left_keys[i]], right.columns[join.right_keys[i]]);
    Rows rows{.columns = Concatenate(left.columns, right.columns)};
    if (left.identity && right.identity)
      rows.identity = Concatenate(*left.identity, *right.identity);
    return rows;
  }

  Rows operator()(const Aggregate& aggregate) const {
    const Attributes keys = Pick(Input(0).columns, aggregate.keys);
    const Attributes results = dependencies.NewAttributes(aggregate.calls.size());
    dependencies.Add(keys, results);
    return {Concatenate(keys, results), keys};
  }

  Rows operator()(const UnionAll&) const { return Unrelated(); }
  Rows operator()(const Sort&) const { return Input(0); }
  Rows operator()(const Limit&) const { return Input(0); }

  Rows Input(size_t index) const { return Analyze(plan.inputs[index], dependencies); }
  Rows Unrelated() const { return {.columns = dependencies.NewAttributes(plan.types.size())}; }

  Attribute AttributeOf(const Expr& expr, const Plan& input, const Rows& rows) const {
    if (const auto* column = std::get_if<ColumnRef>(&WithoutLosslessCasts(expr).node))
      return rows.columns[column->index];
    const Attributes result = dependencies.NewAttributes(1);
    const std::vector<uint32_t> read = ColumnsRead(expr);
    // Equal arguments can give unequal results, as 2.5 and 2.50 do when cast to text.
    const bool reads_forms = std::ranges::any_of(
        read, [&input](uint32_t column) { return HasSeveralForms(input.types[column]); });
    if (!reads_forms && !IsVolatile(expr)) dependencies.Add(Pick(rows.columns, read), result);
    return result[0];
  }

  const Plan& plan;
  Dependencies& dependencies;
};

Rows Analyze(const Plan& plan, Dependencies& dependencies) {
  return std::visit(NodeAnalyzer{plan, dependencies}, plan.node);
}

}  // namespace

std::optional<std::vector<uint32_t>> FindUniqueKey(const Plan& plan) {
  Dependencies dependencies;
  const Rows rows = Analyze(plan, dependencies);
  if (!rows.identity || !dependencies.Determines(rows.columns, *rows.identity)) return std::nullopt;
  const Attributes& identity = *rows.identity;

  // Columns are dropped from the back, so those of the identity itself are the likeliest to stay.
  std::vector<uint32_t> key(rows.columns.size());
  std::iota(key.begin(), key.end(), 0);
  std::ranges::stable_sort(key, {}, [&](uint32_t column) {
    return std::ranges::find(identity, rows.columns[column]) - identity.begin();
  });
  for (auto place = std::ssize(key) - 1; place >= 0; --place) {
    std::vector<uint32_t> shorter = key;
    shorter.erase(shorter.begin() + place);
    if (dependencies.Determines(Pick(rows.columns, shorter), identity)) key = std::move(shorter);
  }
  return key;
}

}  // namespace freshet
