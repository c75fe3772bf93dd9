#include <algorithm>
#include <numeric>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/optimizer/passes.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

using Columns = std::vector<uint32_t>;

// A plan that gives just the `wanted` columns of `plan`. They are ascending, without repeats.
Plan Keep(Plan plan, const Columns& wanted);

template <typename T>
std::vector<T> Pick(std::vector<T> items, const Columns& indexes) {
  std::vector<T> picked;
  picked.reserve(indexes.size());
  for (const uint32_t index : indexes) picked.push_back(std::move(items[index]));
  return picked;
}

void Append(const Columns& more, Columns& columns) {
  columns.insert(columns.end(), more.begin(), more.end());
}

// Prunes `input` to the columns in `read`. Returns the new place of each, by its old one.
Columns Narrow(Plan& input, Columns read) {
  std::ranges::sort(read);
  read.erase(std::unique(read.begin(), read.end()), read.end());
  Columns places(Width(input));
  for (uint32_t place = 0; place < read.size(); ++place) places[read[place]] = place;
  input = Keep(std::move(input), read);
  return places;
}

// Drops the columns that a node needed only for itself. `kept` is ascending.
Plan Trim(Plan plan, const Columns& kept) {
  if (kept.size() == Width(plan)) return plan;
  return MakeSelection(std::move(plan), kept);
}

struct NodePruner {
  Plan operator()(Scan& scan) const {
    scan.columns = Pick(std::move(scan.columns), wanted);
    return WithWantedTypes();
  }

  Plan operator()(Values& values) const {
    if (wanted.size() < Width(plan)) {
      for (std::vector<Expr>& row : values.rows) row = Pick(std::move(row), wanted);
    }
    return WithWantedTypes();
  }

  Plan operator()(Series&) const { return Trim(std::move(plan), wanted); }

  Plan operator()(Filter& filter) const {
    Columns read = ColumnsRead(filter.predicate);
    Append(wanted, read);
    const Columns places = Narrow(plan.inputs[0], std::move(read));
    filter.predicate = RemapColumns(std::move(filter.predicate), places);
    plan.types = plan.inputs[0].types;
    return Trim(std::move(plan), Pick(places, wanted));
  }

  Plan operator()(Project& project) const {
    project.exprs = Pick(std::move(project.exprs), wanted);
    Columns read;
    for (const Expr& expr : project.exprs) Append(ColumnsRead(expr), read);
    const Columns places = Narrow(plan.inputs[0], std::move(read));
    for (Expr& expr : project.exprs) expr = RemapColumns(std::move(expr), places);
    return WithWantedTypes();
  }

  Plan operator()(Join& join) const {
    Plan& left = plan.inputs[0];
    Plan& right = plan.inputs[1];
    Columns left_read = join.left_keys;
    Columns right_read = join.right_keys;
    for (const uint32_t column : wanted) {
      if (column < Width(left)) {
        left_read.push_back(column);
      } else {
        right_read.push_back(column - Width(left));
      }
    }
    const Columns left_places = Narrow(left, std::move(left_read));
    const Columns right_places = Narrow(right, std::move(right_read));
    Columns places = left_places;
    for (const uint32_t place : right_places) places.push_back(Width(left) + place);
    Plan joined = MakeJoin(std::move(left), std::move(right), Pick(left_places, join.left_keys),
                           Pick(right_places, join.right_keys));
    return Trim(std::move(joined), Pick(std::move(places), wanted));
  }

  Plan operator()(Aggregate& aggregate) const {
    const auto key_count = static_cast<uint32_t>(aggregate.keys.size());
    if (key_count == 0 && wanted.empty()) return MakeSingleRow();
    std::vector<AggregateCall> calls;
    Columns kept;
    Columns read = aggregate.keys;
    for (const uint32_t column : wanted) {
      if (column < key_count) {
        kept.push_back(column);
        continue;
      }
      kept.push_back(key_count + static_cast<uint32_t>(calls.size()));
      const AggregateCall& call = calls.emplace_back(aggregate.calls[column - key_count]);
      if (HasArgument(call)) read.push_back(call.argument);
    }
    const Columns places = Narrow(plan.inputs[0], std::move(read));
    for (AggregateCall& call : calls) call.argument = HasArgument(call) ? places[call.argument] : 0;
    return Trim(
        MakeAggregate(std::move(plan.inputs[0]), Pick(places, aggregate.keys), std::move(calls)),
        kept);
  }

  Plan operator()(UnionAll&) const { return PassThrough(); }

  Plan operator()(Sort& sort) const {
    Columns read = wanted;
    for (const SortKey& key : sort.keys) read.push_back(key.column);
    const Columns places = Narrow(plan.inputs[0], std::move(read));
    for (SortKey& key : sort.keys) key.column = places[key.column];
    plan.types = plan.inputs[0].types;
    return Trim(std::move(plan), Pick(places, wanted));
  }

  Plan operator()(Limit&) const { return PassThrough(); }

  Plan PassThrough() const {
    for (Plan& input : plan.inputs) input = Keep(std::move(input), wanted);
    return WithWantedTypes();
  }

  Plan WithWantedTypes() const {
    plan.types = Pick(std::move(plan.types), wanted);
    return std::move(plan);
  }

  Plan& plan;
  const Columns& wanted;
};

Plan Keep(Plan plan, const Columns& wanted) {
  return std::visit(NodePruner{plan, wanted}, plan.node);
}

}  // namespace

Plan PruneColumns(Plan plan) {
  Columns all(Width(plan));
  std::iota(all.begin(), all.end(), 0);
  return Keep(std::move(plan), all);
}

}  // namespace freshet
