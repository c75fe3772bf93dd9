#include "sql/dataflow/stateless.h"

#include <algorithm>

#include "sql/dataflow/key_index.h"
#include "sql/dataflow/spread_windows.h"
#include "sql/dataflow/unnest.h"
#include "sql/expr/evaluate.h"

namespace freshet {
namespace {

// Such rows go on, with NULL for what failed.
void ListForgiven(const Batch& changes, RowErrors& forgiven, FailedRows& failed) {
  if (forgiven.empty()) return;
  KeepOneErrorForEachRow(forgiven);
  failed.Add(changes, forgiven);
}

class FilterOperator final : public Operator {
 public:
  FilterOperator(const Filter& filter, FailedRows& failed, Outlet outlet)
      : filter_(filter), failed_(failed), outlet_(outlet) {}

  void Push(size_t /*port*/, const Batch& changes) override {
    RowErrors errors;
    RowErrors forgiven;
    const std::vector<uint32_t> rows =
        SelectRows(filter_.predicate, changes, {.forgiven = &forgiven}, &errors);
    ListForgiven(changes, forgiven, failed_);
    failed_.Add(changes, errors);
    if (rows.size() == changes.size()) {
      outlet_.Emit(changes);
    } else if (!rows.empty()) {
      outlet_.Emit(changes.Take(rows));
    }
  }

 private:
  const Filter& filter_;
  FailedRows& failed_;
  Outlet outlet_;
};

class ProjectOperator final : public Operator {
 public:
  ProjectOperator(const Project& project, FailedRows& failed, Outlet outlet)
      : project_(project), failed_(failed), outlet_(outlet) {}

  void Push(size_t /*port*/, const Batch& changes) override {
    RowErrors errors;
    RowErrors forgiven;
    Batch output{Evaluate(project_.exprs, changes, {.forgiven = &forgiven}, &errors),
                 changes.weights};
    ListForgiven(changes, forgiven, failed_);
    if (!errors.empty()) {
      failed_.Add(changes, errors);
      output = output.Take(RowsWithout(errors, changes.size()));
    }
    outlet_.Emit(output);
  }

 private:
  const Project& project_;
  FailedRows& failed_;
  Outlet outlet_;
};

// Makes any number of rows of each.
class ExpandOperator final : public Operator {
 public:
  using Expand = std::unique_ptr<BatchStream> (*)(const Plan&, Batch);

  ExpandOperator(const Plan& plan, Expand expand, Outlet outlet)
      : plan_(plan), expand_(expand), outlet_(outlet) {}

  void Push(size_t /*port*/, const Batch& changes) override {
    const std::unique_ptr<BatchStream> rows = expand_(plan_, changes);
    while (const std::optional<Batch> batch = rows->Next()) outlet_.Emit(*batch);
  }

 private:
  const Plan& plan_;
  Expand expand_;
  Outlet outlet_;
};

// An Unnest of a bigint, which gives that many copies of each row, with NULL as their element.
class RepeatOperator final : public Operator {
 public:
  RepeatOperator(const Plan& plan, Outlet outlet)
      : copies_(std::get<Unnest>(plan.node).arrays[0]),
        element_(Value::Null(plan.types.back())),
        outlet_(outlet) {}

  void Push(size_t /*port*/, const Batch& changes) override {
    const auto copies = changes.columns[copies_].values<int64_t>();
    std::vector<uint32_t> rows;
    for (uint32_t row = 0; row < changes.size(); ++row) {
      if (copies[row] > 0) rows.push_back(row);
    }
    Batch repeated = changes.Take(rows);
    for (size_t i = 0; i < rows.size(); ++i) repeated.weights[i] *= copies[rows[i]];
    repeated.columns.push_back(element_.Repeat(rows.size()));
    outlet_.Emit(repeated);
  }

 private:
  uint32_t copies_;
  Value element_;
  Outlet outlet_;
};

class CancelOperator final : public Operator {
 public:
  explicit CancelOperator(Outlet outlet) : outlet_(outlet) {}

  void Push(size_t /*port*/, const Batch& changes) override {
    const auto [least, greatest] = std::ranges::minmax(changes.weights);
    if (least > 0 || greatest < 0) return outlet_.Emit(changes);
    KeyIndex index;
    const HashedKeys keys(EncodeRows(changes.columns, changes.size()));
    const std::vector<uint32_t> numbers = index.Insert(keys, AllRows(changes.size()));
    std::vector<int64_t> sums(index.size());
    for (size_t row = 0; row < numbers.size(); ++row) sums[numbers[row]] += changes.weights[row];
    std::vector<uint32_t> rows;
    for (uint32_t row = 0; row < numbers.size(); ++row) {
      if (sums[numbers[row]] != 0) rows.push_back(row);
    }
    outlet_.Emit(changes.Take(rows));
  }

 private:
  Outlet outlet_;
};

}  // namespace

std::unique_ptr<Operator> MakeCancelOperator(Outlet outlet) {
  return std::make_unique<CancelOperator>(outlet);
}

void FanOut::Push(size_t /*port*/, const Batch& changes) {
  for (const Tap& tap : taps_) tap.outlet.Emit(changes.Select(tap.columns));
}

std::unique_ptr<Operator> MakeUnnestOperator(const Plan& plan, Outlet outlet) {
  const Type unnested = plan.inputs[0].types[std::get<Unnest>(plan.node).arrays[0]];
  if (unnested.id == TypeId::kInt64) return std::make_unique<RepeatOperator>(plan, outlet);
  return std::make_unique<ExpandOperator>(plan, UnnestBatch, outlet);
}

std::unique_ptr<Operator> MakeSpreadOperator(const Plan& plan, Outlet outlet) {
  return std::make_unique<ExpandOperator>(plan, SpreadBatch, outlet);
}

std::unique_ptr<Operator> MakeFilterOperator(const Filter& filter, FailedRows& failed,
                                             Outlet outlet) {
  return std::make_unique<FilterOperator>(filter, failed, outlet);
}

std::unique_ptr<Operator> MakeProjectOperator(const Project& project, FailedRows& failed,
                                              Outlet outlet) {
  return std::make_unique<ProjectOperator>(project, failed, outlet);
}

}  // namespace freshet
