// Operators that treat each row by itself. A row that fails is set aside.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "sql/dataflow/failed_rows.h"
#include "sql/dataflow/operator.h"
#include "sql/plan/plan.h"

namespace freshet {

// The plan nodes outlive the operators.
std::unique_ptr<Operator> MakeFilterOperator(const Filter& filter, FailedRows& failed,
                                             Outlet outlet);
std::unique_ptr<Operator> MakeProjectOperator(const Project& project, FailedRows& failed,
                                              Outlet outlet);
std::unique_ptr<Operator> MakeUnnestOperator(const Plan& plan, Outlet outlet);
std::unique_ptr<Operator> MakeSpreadOperator(const Plan& plan, Outlet outlet);

// Drops the rows that cancel within a batch, as those of an UPDATE of other columns do.
std::unique_ptr<Operator> MakeCancelOperator(Outlet outlet);

// Where some columns of a batch go.
struct Tap {
  std::vector<uint32_t> columns;
  Outlet outlet;
};

// Hands shared rows to each of their readers.
class FanOut final : public Operator {
 public:
  void AddTap(Tap tap) { taps_.push_back(std::move(tap)); }
  void Push(size_t port, const Batch& changes) override;

 private:
  std::vector<Tap> taps_;
};

}  // namespace freshet
