#include "sql/dataflow/stateless.h"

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

}  // namespace

std::unique_ptr<Operator> MakeFilterOperator(const Filter& filter, FailedRows& failed,
                                             Outlet outlet) {
  return std::make_unique<FilterOperator>(filter, failed, outlet);
}

std::unique_ptr<Operator> MakeProjectOperator(const Project& project, FailedRows& failed,
                                              Outlet outlet) {
  return std::make_unique<ProjectOperator>(project, failed, outlet);
}

}  // namespace freshet
