#include <algorithm>
#include <map>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/optimizer/passes.h"
#include "sql/optimizer/terms.h"
#include "sql/optimizer/unique_key.h"
#include "sql/plan/build.h"
#include "sql/plan/column_range.h"
#include "sql/plan/expressions.h"
#include "sql/plan/time_nodes.h"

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
    if (IsNeedless(join)) return Keep(std::move(left), wanted);
    Columns left_read = join.left_keys;
    Columns right_read = join.right_keys;
    Columns read = join.condition ? ColumnsRead(*join.condition) : Columns();
    Append(wanted, read);
    if (join.kind == JoinKind::kMark && !wanted.empty() && wanted.back() == Width(left))
      read.pop_back();
    for (const uint32_t column : read) {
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
    if (join.condition) join.condition = RemapColumns(std::move(*join.condition), places);
    join.left_keys = Pick(left_places, join.left_keys);
    join.right_keys = Pick(right_places, join.right_keys);
    if (join.kind == JoinKind::kMark) {
      places = left_places;
      places.push_back(Width(left));
    }
    return Trim(MakeJoin(std::move(left), std::move(right), std::move(join)),
                Pick(std::move(places), wanted));
  }

  // Whether the join gives each left row once, and nothing else of it is read.
  bool IsNeedless(const Join& join) const {
    if (!wanted.empty() && wanted.back() >= Width(plan.inputs[0])) return false;
    return join.kind == JoinKind::kMark ||
           (join.kind == JoinKind::kLeft && MatchesAtMostOnce(plan));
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
      calls.push_back(aggregate.calls[column - key_count]);
      for (const uint32_t* named : ColumnsNamed(calls.back())) read.push_back(*named);
    }
    const Columns places = Narrow(plan.inputs[0], std::move(read));
    for (AggregateCall& call : calls) {
      for (uint32_t* named : ColumnsNamed(call)) *named = places[*named];
    }
    return Trim(
        MakeAggregate(std::move(plan.inputs[0]), Pick(places, aggregate.keys), std::move(calls)),
        kept);
  }

  Plan operator()(UnionAll&) const { return PassThrough(); }

  Plan operator()(Sort& sort) const {
    std::vector<uint32_t*> named;
    named.reserve(sort.keys.size());
    for (SortKey& key : sort.keys) named.push_back(&key.column);
    return KeepInputColumns(named, {});
  }

  Plan operator()(TopN& top) const { return KeepInputColumns(ColumnsNamed(top), {}); }

  Plan operator()(Window& window) const {
    const uint32_t width = Width(plan.inputs[0]);
    const Columns added(std::ranges::lower_bound(wanted, width), wanted.end());
    if (added.empty()) return Keep(std::move(plan.inputs[0]), wanted);
    Columns calls = added;
    for (uint32_t& call : calls) call -= width;
    window.calls = Pick(std::move(window.calls), calls);
    return KeepInputColumns(ColumnsNamed(window), added);
  }

  Plan operator()(Unnest& unnest) const {
    const Columns added = ColumnRange(Width(plan) - Width(plan.inputs[0]), Width(plan.inputs[0]));
    std::vector<uint32_t*> named;
    named.reserve(unnest.arrays.size());
    for (uint32_t& array : unnest.arrays) named.push_back(&array);
    return KeepInputColumns(named, added);
  }

  Plan operator()(Get& get) const {
    get.columns = Pick(std::move(get.columns), wanted);
    return WithWantedTypes();
  }

  // From the last to the first, so that each one's readers are pruned before it is.
  Plan operator()(Let& let) const {
    std::map<SharedId, std::vector<Get*>> readers;
    const auto find_readers = [&](Plan& pruned) {
      ForEachNode(pruned, [&](Plan& node) {
        if (auto* get = std::get_if<Get>(&node.node)) readers[get->id].push_back(get);
      });
    };
    plan.inputs.back() = Keep(std::move(plan.inputs.back()), wanted);
    find_readers(plan.inputs.back());
    for (size_t i = let.ids.size(); i-- > 0;) {
      Columns read;
      for (const Get* get : readers[let.ids[i]]) Append(get->columns, read);
      const Columns places = Narrow(plan.inputs[i], std::move(read));
      for (Get* get : readers[let.ids[i]]) get->columns = Pick(places, get->columns);
      find_readers(plan.inputs[i]);
    }
    return WithWantedTypes();
  }

  Plan operator()(Fixpoint&) const {
    for (Plan& input : plan.inputs) input = PruneColumns(std::move(input));
    return Trim(std::move(plan), wanted);
  }

  Plan operator()(Timed& timed) const {
    if (auto* stamp = std::get_if<Stamp>(&timed->kind)) return KeepStamps(*stamp);
    const Join* join = JoinOf(*timed);
    const bool gives_right = join != nullptr && GivesPairs(join->kind);
    const uint32_t left_width = Width(plan.inputs[0]);
    const uint32_t passed =
        PassesColumns(*timed) ? left_width + (gives_right ? Width(plan.inputs[1]) : 0) : 0;
    Expr* condition = ConditionOf(*timed);
    Columns read = condition != nullptr ? ColumnsRead(*condition) : Columns();
    read.insert(read.end(), wanted.begin(), std::ranges::lower_bound(wanted, passed));

    Columns places;  // Of the inputs' columns side by side, and then of the node's own.
    std::vector<Type> types;
    for (size_t side = 0; side < plan.inputs.size(); ++side) {
      const std::vector<uint32_t*> named = ColumnsNamed(*timed, side);
      Columns own_read;
      for (const uint32_t column : read) {
        if ((column < left_width) == (side == 0)) own_read.push_back(column - places.size());
      }
      for (const uint32_t* column : named) own_read.push_back(*column);
      const Columns own_places = Narrow(plan.inputs[side], std::move(own_read));
      for (uint32_t* column : named) *column = own_places[*column];
      for (const uint32_t place : own_places) places.push_back(place + types.size());
      types.insert(types.end(), plan.inputs[side].types.begin(), plan.inputs[side].types.end());
    }
    if (condition != nullptr) *condition = RemapColumns(std::move(*condition), places);

    if (!gives_right) types.resize(PassesColumns(*timed) ? Width(plan.inputs[0]) : 0);
    places.resize(passed);
    for (const Type type : std::span(plan.types).subspan(passed)) {
      places.push_back(static_cast<uint32_t>(types.size()));
      types.push_back(type);
    }
    plan.types = std::move(types);
    return Trim(std::move(plan), Pick(std::move(places), wanted));
  }

  Plan KeepStamps(Stamp& stamp) const {
    const uint32_t width = Width(plan.inputs[0]);
    const Columns added(std::ranges::lower_bound(wanted, width), wanted.end());
    if (added.empty()) return Keep(std::move(plan.inputs[0]), wanted);
    Columns kinds = added;
    for (uint32_t& kind : kinds) kind -= width;
    stamp.kinds = Pick(std::move(stamp.kinds), kinds);
    return KeepInputColumns({}, added);
  }

  // For a node that gives its input's columns and then `added`, which are its own that stay.
  Plan KeepInputColumns(const std::vector<uint32_t*>& named, const Columns& added) const {
    Plan& input = plan.inputs[0];
    Columns read(wanted.begin(), std::ranges::lower_bound(wanted, Width(input)));
    for (const uint32_t* column : named) read.push_back(*column);
    Columns places = Narrow(input, std::move(read));
    for (uint32_t* column : named) *column = places[*column];

    std::vector<Type> types = input.types;
    places.resize(Width(plan));
    for (const uint32_t column : added) {
      places[column] = static_cast<uint32_t>(types.size());
      types.push_back(plan.types[column]);
    }
    plan.types = std::move(types);
    return Trim(std::move(plan), Pick(std::move(places), wanted));
  }

  Plan operator()(Limit& limit) const {
    if (limit.locking.empty()) return PassThrough();
    std::vector<uint32_t*> named;
    for (RowLocking& locking : limit.locking) {
      for (uint32_t& column : locking.key) named.push_back(&column);
    }
    return KeepInputColumns(named, {});
  }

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

// Whether the node computes the column by a call that is made for its effect, such as pg_sleep.
bool HasEffect(const Plan& plan, uint32_t column) {
  if (const auto* project = std::get_if<Project>(&plan.node))
    return IsVolatile(project->exprs[column]);
  const auto* values = std::get_if<Values>(&plan.node);
  return values != nullptr && std::ranges::any_of(values->rows, [&](const std::vector<Expr>& row) {
           return IsVolatile(row[column]);
         });
}

Plan Keep(Plan plan, const Columns& wanted) {
  Columns computed;
  Columns places;  // Of the wanted ones among those.
  for (uint32_t column = 0; column < Width(plan); ++column) {
    const bool is_wanted = std::ranges::binary_search(wanted, column);
    if (is_wanted) places.push_back(static_cast<uint32_t>(computed.size()));
    if (is_wanted || HasEffect(plan, column)) computed.push_back(column);
  }
  return Trim(std::visit(NodePruner{plan, computed}, plan.node), places);
}

}  // namespace

Plan PruneColumns(Plan plan) {
  const Columns all = ColumnRange(Width(plan));
  return Keep(std::move(plan), all);
}

}  // namespace freshet
