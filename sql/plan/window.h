// The plan nodes that put each partition's rows in order. Rows that tie are in the order of their
// bytes in a view, so that it has one answer, and of their arrival in a one-shot query.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sql/expr/expr.h"
#include "sql/plan/aggregate_call.h"

namespace freshet {

// The numbers of these enums are stored: add, never renumber.
enum class WindowFunction : uint8_t {
  kRowNumber = 0,
  kRank = 1,
  kDenseRank = 2,
  kPercentRank = 3,
  kCumeDist = 4,
  kNtile = 5,
  kLag = 6,
  kLead = 7,
  kFirstValue = 8,
  kLastValue = 9,
  kNthValue = 10,
  kAggregate = 11,
};
enum class FrameUnit : uint8_t { kRange = 0, kRows = 1, kGroups = 2 };
enum class FrameEdge : uint8_t {
  kUnboundedPreceding = 0,
  kPreceding = 1,
  kCurrentRow = 2,
  kFollowing = 3,
  kUnboundedFollowing = 4
};
enum class FrameExclusion : uint8_t { kNone = 0, kCurrentRow = 1, kGroup = 2, kTies = 3 };

struct FrameBound {
  FrameEdge edge = FrameEdge::kUnboundedPreceding;
  std::optional<Expr> offset;  // With kPreceding and kFollowing. It reads no column.
};

// The offsets of ROWS and GROUPS are bigint. With those of RANGE, the window has one sort key, to
// which + and - apply them without changing its type.
struct Frame {
  FrameUnit unit = FrameUnit::kRange;
  FrameBound start;
  FrameBound end{.edge = FrameEdge::kCurrentRow};
  FrameExclusion exclusion = FrameExclusion::kNone;
};

struct WindowCall {
  WindowFunction function = WindowFunction::kRowNumber;
  std::vector<uint32_t> arguments;         // Input columns. An aggregate's are its DISTINCT keys.
  std::optional<AggregateCall> aggregate;  // With kAggregate.
  Frame frame;  // That of lag and lead holds every row that they can read. Ranks ignore it.
};

// Gives the input's columns and then the calls.
struct Window {
  std::vector<uint32_t> partition;
  std::vector<SortKey> order;
  std::vector<WindowCall> calls;
};

// Keeps each partition's rows that come after the first `offset`, and whose `ranking` is at most
// `offset + count`. The expressions are as in Limit. Run once, it gives each partition in order.
struct TopN {
  std::vector<uint32_t> partition;
  std::vector<SortKey> order;
  std::optional<Expr> count;
  std::optional<Expr> offset;
  WindowFunction ranking = WindowFunction::kRowNumber;  // Or kRank, for WITH TIES, or kDenseRank.
};

// Every place where the node names an input column.
std::vector<uint32_t*> ColumnsNamed(Window& window);
std::vector<uint32_t*> ColumnsNamed(TopN& top);

Type ResultType(const WindowCall& call, std::span<const Type> input);

// For EXPLAIN, given the names of the input's columns.
std::string Describe(const WindowCall& call, std::span<const std::string> names);
std::string_view FunctionName(WindowFunction function);

}  // namespace freshet
