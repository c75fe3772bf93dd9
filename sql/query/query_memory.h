// What one operator of a query holds, counted against the memory budget.
#pragma once

#include <cstddef>
#include <string_view>

#include "storage/runtime/memory_budget.h"

namespace freshet {

class QueryMemory {
 public:
  // `purpose` is a literal such as "sort". Without a budget nothing is counted.
  QueryMemory(MemoryBudget* budget, std::string_view purpose);

  size_t bytes() const { return reservation_.bytes(); }

  // Throws 53200 when the budget cannot lend that much.
  void Resize(size_t bytes);

 private:
  MemoryBudget* budget_;
  std::string_view purpose_;
  Reservation reservation_;
};

}  // namespace freshet
