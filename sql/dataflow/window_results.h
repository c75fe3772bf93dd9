// Computes the results of stored rows again, many partitions at a time, and hands on the difference
// from those that the rows had.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/dataflow/failed_rows.h"
#include "sql/dataflow/paged_rows.h"
#include "sql/dataflow/window_functions.h"
#include "sql/plan/plan.h"

namespace freshet {

// An entry's `results` are a bag with an outcome for each copy of its row: a byte that says whether
// it failed, and then the calls' columns as a row, or the error's message.
class WindowResults {
 public:
  // `window` is that of `plan`, resolved. All outlive this.
  WindowResults(const Plan& plan, const Window& window, const JobContext& context,
                FailedRows& failed, Outlet outlet);

  // A segment is consecutive entries of one partition. They must stay in place until Compute.
  void BeginSegment(PagedRows& rows, Surroundings surroundings);

  // Unless `is_wanted`, the entry is there only for others to read, and keeps its results.
  void Add(Page& page, PageEntry& entry, bool is_wanted);

  bool IsFull() const;
  void Compute();

 private:
  struct Wanted {
    PagedRows* rows;
    Page* page;
    PageEntry* entry;
    RowSpan copies;
  };

  struct Difference {
    std::string_view row;
    std::string_view outcome;
    int64_t weight;
  };

  void EndSegment();
  std::vector<std::string_view> ComputeOutcomes(Arena& arena);
  void Emit(std::span<const Difference> differences);

  const Window& window_;
  std::span<const Type> input_types_;
  std::span<const Type> result_types_;
  bool treats_copies_alike_;
  size_t most_bytes_;
  FailedRows& failed_;
  Outlet outlet_;

  PagedRows* partition_ = nullptr;  // Of the last segment.
  std::vector<RowSpan> segments_;
  std::vector<Surroundings> surroundings_;
  std::vector<std::string_view> rows_;  // One for each copy, unless they are treated alike.
  std::vector<std::string_view> order_keys_;
  std::vector<int64_t> weights_;
  std::vector<Wanted> wanted_;
  size_t bytes_ = 0;
};

}  // namespace freshet
