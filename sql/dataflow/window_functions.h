// Computes window calls over rows in order, for views and one-shot queries alike. The cost is
// linear in the rows and their results, however wide the frames are.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "sql/dataflow/window_carry.h"
#include "sql/dataflow/window_frames.h"
#include "storage/runtime/memory_budget.h"

namespace freshet {

// What lies outside a segment that is not its whole partition.
struct Surroundings {
  std::optional<Carry> before;  // Nothing at the partition's start.
  std::optional<Carry> total;
};

struct WindowInput {
  const OrderedRows& rows;
  std::span<const Surroundings> surroundings;  // By segment.
  size_t most_bytes;                           // Of the arrays that a call collects.
};

Window ResolveWindow(Window window, const EvalContext& context);  // See ResolveFrame.

// Whether one row with a weight can stand for its copies in ComputeWindow.
bool TreatsCopiesAlike(const Window& window);

// A column for each call of a resolved window. A row's result is right if its segment holds the
// rows of its frame that no carry stands for. Several calls may add an error for the same row.
std::vector<Column> ComputeWindow(const Window& window, const WindowInput& input,
                                  RowErrors& errors);

// How much may be held in order to compute some rows' results, and the error past that.
size_t MostWindowBytes(const MemoryBudget* budget);
[[noreturn]] void ThrowWindowTooLarge(size_t most_bytes);

}  // namespace freshet
