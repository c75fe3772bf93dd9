#include "sql/dataflow/stateless.h"

#include "sql/dataflow/unnest.h"
#include "sql/expr/evaluate.h"

namespace freshet {
namespace {

class FilterOperator final : public Operator {
 public:
  FilterOperator(const Filter& filter, FailedRows& failed, Outlet outlet)
      : filter_(filter), failed_(failed), outlet_(outlet) {}

  void Push(size_t /*port*/, const Batch& changes) override {
    RowErrors errors;
    const std::vector<uint32_t> rows = SelectRows(filter_.predicate, changes, {}, &errors);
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
    Batch output{Evaluate(project_.exprs, changes, {}, &errors), changes.weights};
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

class UnnestOperator final : public Operator {
 public:
  UnnestOperator(const Plan& plan, Outlet outlet) : plan_(plan), outlet_(outlet) {}

  void Push(size_t /*port*/, const Batch& changes) override {
    const std::unique_ptr<BatchStream> rows = UnnestBatch(plan_, changes);
    while (const std::optional<Batch> batch = rows->Next()) outlet_.Emit(*batch);
  }

 private:
  const Plan& plan_;
  Outlet outlet_;
};

}  // namespace

void FanOut::Push(size_t /*port*/, const Batch& changes) {
  for (const Tap& tap : taps_) tap.outlet.Emit(changes.Select(tap.columns));
}

std::unique_ptr<Operator> MakeUnnestOperator(const Plan& plan, Outlet outlet) {
  return std::make_unique<UnnestOperator>(plan, outlet);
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
