// Every value that the plan reads or computes is an attribute, whether or not it comes out. Keys,
// equalities and expressions give functional dependencies between attributes, and these hold
// further up as well, because rows that may be padded with NULLs get new attributes. Columns are
// unique if they determine the attributes that identify a row.
#include "sql/optimizer/unique_key.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/optimizer/terms.h"
#include "sql/plan/build.h"
#include "sql/plan/column_range.h"
#include "sql/plan/time_nodes.h"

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

using Key = std::vector<uint32_t>;

struct SharedKey {
  size_t width;
  std::optional<Key> key;
};
using SharedKeys = std::map<SharedId, SharedKey>;

bool IsAmong(const Key& key, const std::vector<uint32_t>& columns) {
  return std::ranges::all_of(
      key, [&](uint32_t column) { return std::ranges::find(columns, column) != columns.end(); });
}

std::optional<Key> FindKey(const Plan& plan, SharedKeys& shared);

class Dependencies {
 public:
  explicit Dependencies(SharedKeys& known) : shared(known) {}

  SharedKeys& shared;  // Of the Lets that were met. Other shared rows count as having no key.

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
    const bool is_keyed = scan.layout.arrangement == Arrangement::kKeyed;
    Rows rows =
        Keyed(scan.layout.types.size(), is_keyed ? std::optional(scan.layout.key) : std::nullopt);
    rows.columns = Pick(rows.columns, scan.columns);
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
    if (join.kind == JoinKind::kFull) return Unrelated();
    if (join.kind == JoinKind::kLeft) return LeftJoin();
    if (join.kind != JoinKind::kInner) return WithComputedColumns(Input(0));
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

  Rows operator()(const Window&) const { return WithComputedColumns(Input(0)); }

  Rows operator()(const TopN& top) const {
    Rows rows = Input(0);
    const auto* count = top.count ? std::get_if<Constant>(&top.count->node) : nullptr;
    if (count != nullptr && count->value == Value::Of<int64_t>(TypeId::kInt64, 1) &&
        top.ranking == WindowFunction::kRowNumber) {
      // The rule holds for the rows that are kept, and so for all that come of them.
      rows.identity = Pick(rows.columns, top.partition);
      dependencies.Add(*rows.identity, rows.columns);
    }
    return rows;
  }

  Rows operator()(const Unnest& unnest) const {
    const Rows input = Input(0);
    Rows rows{.columns = Concatenate(
                  input.columns, dependencies.NewAttributes(Width(plan) - input.columns.size()))};
    if (input.identity && unnest.ordinality)
      rows.identity = Concatenate(*input.identity, {rows.columns.back()});
    return rows;
  }

  Rows operator()(const Let& let) const {
    for (size_t i = 0; i < let.ids.size(); ++i) {
      dependencies.shared[let.ids[i]] = {Width(plan.inputs[i]),
                                         FindKey(plan.inputs[i], dependencies.shared)};
    }
    return Input(let.ids.size());
  }

  Rows operator()(const Get& get) const {
    const auto shared = dependencies.shared.find(get.id);
    if (shared == dependencies.shared.end()) return Unrelated();
    Rows rows = Keyed(shared->second.width, shared->second.key);
    rows.columns = Pick(rows.columns, get.columns);
    return rows;
  }

  Rows operator()(const Fixpoint& fixpoint) const {
    Rows rows = Unrelated();
    if (fixpoint.distinct) rows.identity = rows.columns;
    return rows;
  }

  Rows operator()(const Timed& timed) const {
    if (const auto* sessions = std::get_if<Sessions>(&timed->kind); sessions && sessions->calls) {
      // A row that is behind can take a session's start back to that of a closed one.
      Key key = ColumnRange(sessions->partition.size() + 1);
      ++key.back();
      return Keyed(Width(plan), std::move(key));
    }
    if (const auto* changes = std::get_if<Changelog>(&timed->kind))
      return Keyed(Width(plan), changes->key);
    if (const auto* interval = std::get_if<IntervalJoin>(&timed->kind)) {
      if (interval->join.kind != JoinKind::kLeft) return (*this)(interval->join);
      return Unrelated();
    }
    // Where the delete of an update is late and its insert is not, a key has two rows.
    if (!PassesColumns(*timed) || std::holds_alternative<LateFilter>(timed->kind))
      return Unrelated();
    if (const auto* lookup = std::get_if<TemporalJoin>(&timed->kind);
        lookup && !lookup->left_time) {
      const std::optional<Key> right_key = FindKey(plan.inputs[1], dependencies.shared);
      if (!right_key || !IsAmong(*right_key, lookup->join.right_keys)) return Unrelated();
    }
    Rows rows = Input(0);
    if (!std::holds_alternative<SpreadWindows>(timed->kind))
      return WithComputedColumns(std::move(rows));
    rows.columns = Concatenate(std::move(rows.columns), dependencies.NewAttributes(1));
    if (rows.identity) rows.identity->push_back(rows.columns.back());
    return rows;
  }

  Rows LeftJoin() const {
    const Rows left = Input(0);
    const std::optional<Key> right_key = FindKey(plan.inputs[1], dependencies.shared);
    const Attributes right = dependencies.NewAttributes(Width(plan.inputs[1]));
    Rows rows{.columns = Concatenate(left.columns, right)};
    if (!left.identity || !right_key) return rows;
    const bool matches_once = IsAmong(*right_key, std::get<Join>(plan.node).right_keys);
    rows.identity =
        matches_once ? *left.identity : Concatenate(*left.identity, Pick(right, *right_key));
    dependencies.Add(*rows.identity, right);
    return rows;
  }

  // For a node that gives each of `rows` at most once, perhaps with more columns.
  Rows WithComputedColumns(Rows rows) const {
    const Attributes added = dependencies.NewAttributes(Width(plan) - rows.columns.size());
    if (rows.identity) dependencies.Add(*rows.identity, added);
    rows.columns = Concatenate(std::move(rows.columns), added);
    return rows;
  }

  Rows Keyed(size_t width, const std::optional<Key>& key) const {
    Rows rows{.columns = dependencies.NewAttributes(width)};
    if (key) {
      rows.identity = Pick(rows.columns, *key);
      dependencies.Add(*rows.identity, rows.columns);
    }
    return rows;
  }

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

std::optional<Key> FindKey(const Plan& plan, SharedKeys& shared) {
  Dependencies dependencies(shared);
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

}  // namespace

std::optional<std::vector<uint32_t>> FindUniqueKey(const Plan& plan) {
  SharedKeys shared;
  return FindKey(plan, shared);
}

bool IsUniqueKey(const Plan& plan, const std::vector<uint32_t>& columns) {
  SharedKeys shared;
  Dependencies dependencies(shared);
  const Rows rows = Analyze(plan, dependencies);
  return rows.identity && dependencies.Determines(Pick(rows.columns, columns), *rows.identity);
}

bool MatchesAtMostOnce(const Plan& join) {
  const std::optional<Key> key = FindUniqueKey(join.inputs[1]);
  return key && IsAmong(*key, std::get<Join>(join.node).right_keys);
}

}  // namespace freshet
