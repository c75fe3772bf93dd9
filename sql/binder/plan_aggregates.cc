// The aggregates read a union of branches: one of the input as it is, and one without duplicates
// for each list of DISTINCT operands. A branch is NULL in the others' arguments and filters, so
// each aggregate sees only the rows of its own.

#include "sql/binder/plan_aggregates.h"

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include "sql/expr/build.h"
#include "sql/plan/build.h"
#include "sql/plan/column_range.h"

namespace freshet {
namespace {

// The aggregates that read one branch.
struct Readers {
  std::vector<uint32_t> places;  // Among all of the aggregates.
  std::vector<LiftedAggregate> aggregates;
};

struct Branch {
  Plan rows;
  std::vector<Expr> keys;  // These and the readers, which are inlined, are over `rows`.
  Readers readers;
};

std::vector<Expr> ColumnsBetween(const Plan& plan, size_t first, size_t end) {
  std::vector<Expr> columns;
  for (size_t i = first; i < end; ++i) columns.push_back(ColumnOf(plan, static_cast<uint32_t>(i)));
  return columns;
}

bool ShareDistinct(const LiftedAggregate& one, const LiftedAggregate& other) {
  if (one.reads_frequency != other.reads_frequency) return false;
  if (one.reads_frequency && one.filter != other.filter) return false;
  return one.distinct && other.distinct && one.operands == other.operands;
}

bool NeedsFlags(std::span<const LiftedAggregate> aggregates) {
  return std::ranges::any_of(aggregates, [&](const LiftedAggregate& one) {
    return std::ranges::any_of(aggregates, [&](const LiftedAggregate& other) {
      return ShareDistinct(one, other) && one.filter != other.filter;
    });
  });
}

// Whether some branch does so even if the input does not.
bool TakesRowsBack(std::span<const LiftedAggregate> aggregates) {
  return NeedsFlags(aggregates) ||
         std::ranges::any_of(aggregates, &LiftedAggregate::reads_frequency);
}

bool IsExtreme(const LiftedAggregate& aggregate) {
  return aggregate.kind == AggregateKind::kMin || aggregate.kind == AggregateKind::kMax;
}

std::vector<Readers> Partition(std::span<const LiftedAggregate> aggregates, bool extremes_apart) {
  std::vector<Readers> parts;
  for (uint32_t place = 0; place < aggregates.size(); ++place) {
    const LiftedAggregate& aggregate = aggregates[place];
    auto part = std::ranges::find_if(parts, [&](const Readers& readers) {
      const LiftedAggregate& first = readers.aggregates[0];
      if (first.distinct || aggregate.distinct) return ShareDistinct(first, aggregate);
      return !extremes_apart || IsExtreme(first) == IsExtreme(aggregate);
    });
    if (part == parts.end()) part = parts.emplace(part);
    part->places.push_back(place);
    part->aggregates.push_back(aggregate);
  }
  if (parts.empty()) parts.emplace_back();
  return parts;
}

// In a union, no aggregate may take a row whose columns are all NULL.
void SkipForeignRows(LiftedAggregate& aggregate) {
  if (aggregate.kind == AggregateKind::kCountRows) {
    aggregate = {.kind = AggregateKind::kCount, .argument = MakeBool(true)};
  } else if (aggregate.kind == AggregateKind::kCollect && !aggregate.filter) {
    aggregate.filter = MakeBool(true);
  }
}

Plan AggregateBranches(std::vector<Branch> branches, size_t call_count) {
  const size_t key_count = branches[0].keys.size();
  std::vector<AggregateCall> calls(call_count);
  std::vector<Expr> nulls;
  std::vector<std::vector<Expr>> projections;
  for (Branch& branch : branches) {
    std::vector<Expr> own;
    for (size_t i = 0; i < branch.readers.places.size(); ++i) {
      LiftedAggregate& aggregate = branch.readers.aggregates[i];
      if (branches.size() > 1) SkipForeignRows(aggregate);
      AggregateCall& call = calls[branch.readers.places[i]] = ToCall(aggregate, own);
      for (uint32_t* column : ColumnsNamed(call))
        *column += static_cast<uint32_t>(key_count + nulls.size());
    }
    std::vector<Expr>& projection = projections.emplace_back(std::move(branch.keys));
    std::ranges::copy(nulls, std::back_inserter(projection));
    std::ranges::copy(own, std::back_inserter(projection));
    for (const Expr& column : own) nulls.push_back(MakeNull(column.type));
  }

  std::vector<Plan> inputs;
  for (size_t i = 0; i < branches.size(); ++i) {
    std::vector<Expr>& projection = projections[i];
    projection.insert(projection.end(),
                      nulls.begin() + static_cast<ptrdiff_t>(projection.size() - key_count),
                      nulls.end());
    inputs.push_back(MakeProject(std::move(branches[i].rows), std::move(projection)));
  }
  Plan rows = inputs.size() == 1 ? std::move(inputs[0]) : MakeUnionAll(std::move(inputs));
  return MakeAggregate(std::move(rows), ColumnRange(key_count), std::move(calls));
}

Branch PlainBranch(Plan input, std::span<const Expr> keys, Readers readers) {
  for (LiftedAggregate& aggregate : readers.aggregates)
    aggregate = Inlined(aggregate, aggregate.operands);
  return {std::move(input), {keys.begin(), keys.end()}, std::move(readers)};
}

// The keys lead `rows`.
Branch GroupedBranch(Plan rows, size_t key_count, Readers readers) {
  std::vector<Expr> keys = ColumnsBetween(rows, 0, key_count);
  return {std::move(rows), std::move(keys), std::move(readers)};
}

// Over a union that takes rows back, min and max keep every value. This gives them one a group.
Branch ExtremesBranch(Plan input, std::span<const Expr> keys, Readers readers) {
  const size_t count = readers.places.size();
  std::vector<Branch> below;
  below.push_back(PlainBranch(std::move(input), keys, {ColumnRange(count), readers.aggregates}));
  Plan rows = AggregateBranches(std::move(below), count);
  for (size_t i = 0; i < count; ++i) {
    LiftedAggregate& aggregate = readers.aggregates[i];
    aggregate = {aggregate.kind, ColumnOf(rows, static_cast<uint32_t>(keys.size() + i))};
  }
  return GroupedBranch(std::move(rows), keys.size(), std::move(readers));
}

// The operands, as NULL in the rows that no reader wants, so that those leave little state.
std::vector<Expr> WantedOperands(std::span<const LiftedAggregate> readers) {
  std::vector<Expr> operands = readers[0].operands;
  std::vector<Expr> filters;
  for (const LiftedAggregate& reader : readers) {
    if (!reader.filter) return operands;
    Intern(filters, *reader.filter);
  }
  for (Expr& operand : operands) operand = OnlyWhere(MakeOr(filters), std::move(operand));
  return operands;
}

// One entry serves all readers of a value: with several filters, it has a flag for each, which says
// whether some row with that value passes. A filter that all of them share is one more key.
Branch DistinctBranch(Plan input, std::span<const Expr> keys, Readers readers) {
  std::vector<Expr> columns(keys.begin(), keys.end());
  std::ranges::move(WantedOperands(readers.aggregates), std::back_inserter(columns));
  const size_t operands_end = columns.size();

  std::vector<Expr> filters;
  for (LiftedAggregate& reader : readers.aggregates) {
    if (reader.filter) Intern(filters, *reader.filter);
  }
  const bool has_flags = NeedsFlags(readers.aggregates);
  std::vector<AggregateCall> flags;
  for (const Expr& filter : filters) {
    if (has_flags) flags.push_back({AggregateKind::kExists, static_cast<uint32_t>(columns.size())});
    columns.push_back(OnlyWhere(filter, MakeBool(true)));
  }
  std::vector<uint32_t> grouped = ColumnRange(columns.size() - flags.size());
  Plan rows = MakeAggregate(MakeProject(std::move(input), std::move(columns)), std::move(grouped),
                            std::move(flags));

  const std::vector<Expr> operands = ColumnsBetween(rows, keys.size(), operands_end);
  for (LiftedAggregate& reader : readers.aggregates) {
    if (reader.filter) {
      const size_t flag = operands_end + Intern(filters, *reader.filter);
      reader.filter = ColumnOf(rows, static_cast<uint32_t>(flag));
    }
    reader = Inlined(std::move(reader), operands);
  }
  return GroupedBranch(std::move(rows), keys.size(), std::move(readers));
}

// The readers share their operand and their filter.
Branch FrequencyBranch(Plan input, std::span<const Expr> keys, Readers readers) {
  std::vector<Expr> columns(keys.begin(), keys.end());
  columns.push_back(WantedOperands(readers.aggregates)[0]);
  Plan rows =
      MakeAggregate(MakeProject(std::move(input), std::move(columns)), ColumnRange(keys.size() + 1),
                    {{AggregateKind::kCount, static_cast<uint32_t>(keys.size())}});
  const std::vector<Expr> operands = ColumnsBetween(rows, keys.size(), Width(rows));
  for (LiftedAggregate& reader : readers.aggregates) {
    reader.filter.reset();
    reader = Inlined(std::move(reader), operands);
  }
  return GroupedBranch(std::move(rows), keys.size(), std::move(readers));
}

Branch MakeBranch(Plan input, std::span<const Expr> keys, Readers readers, bool extremes_apart) {
  if (readers.aggregates.empty()) return PlainBranch(std::move(input), keys, std::move(readers));
  const LiftedAggregate& first = readers.aggregates[0];
  if (first.reads_frequency) return FrequencyBranch(std::move(input), keys, std::move(readers));
  if (first.distinct) return DistinctBranch(std::move(input), keys, std::move(readers));
  if (extremes_apart && IsExtreme(first))
    return ExtremesBranch(std::move(input), keys, std::move(readers));
  return PlainBranch(std::move(input), keys, std::move(readers));
}

}  // namespace

size_t InputReads(std::span<const LiftedAggregate> aggregates) {
  return Partition(aggregates, TakesRowsBack(aggregates)).size();
}

Plan PlanAggregates(const std::function<Plan()>& input, std::span<const Expr> keys,
                    std::span<const LiftedAggregate> aggregates) {
  const bool extremes_apart = TakesRowsBack(aggregates);
  std::vector<Branch> branches;
  for (Readers& readers : Partition(aggregates, extremes_apart))
    branches.push_back(MakeBranch(input(), keys, std::move(readers), extremes_apart));
  return AggregateBranches(std::move(branches), aggregates.size());
}

}  // namespace freshet
