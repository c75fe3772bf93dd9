// The plan nodes that deal with time. Lengths of time are in microseconds.
//
// The binder makes SpreadWindows, Sessions, TemporalJoin, AsofJoin, Changelog and Pattern, which
// one-shot queries run too. The others are only in the plans of views and sinks. Frontiers and
// Lateness are filled in by sql/optimizer/plan_time.h.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sql/plan/pattern.h"
#include "sql/plan/plan.h"
#include "sql/plan/record_nodes.h"

namespace freshet {

// What a job knows of each change that it reads, beside its columns.
// The numbers are stored: add, never renumber.
enum class StampKind : uint8_t {
  kWatermark = 0,       // timestamp in UTC: the arrival watermark, or -infinity.
  kEventTime = 1,       // timestamp in UTC: the value that the watermark is about.
  kOrigin = 2,          // bigint: the id of the source or table times 2^32, plus the partition.
  kOffset = 3,          // bigint, or NULL.
  kArrival = 4,         // bigint: rises with every row that the job reads, across restarts too.
  kProcessingTime = 5,  // timestamptz: the time of the step, in whole milliseconds.
};
Type StampType(StampKind kind);

// What a view puts in place of a call of proctime(), arrival() or arrival_if_known().
std::optional<StampKind> StampCalledBy(const Expr& expr);

// The change log of a relation with a time column that may be behind has these beside its columns,
// and the plan of such a view gives them last.
inline constexpr StampKind kLoggedStamps[] = {StampKind::kWatermark, StampKind::kEventTime,
                                              StampKind::kOrigin, StampKind::kOffset};
bool LogsStamps(const Layout& layout);

// Its input is a Scan. Gives that one's columns, and then the stamps.
struct Stamp {
  std::vector<StampKind> kinds;
};

// The columns by which a row is judged, and reported if it is late.
struct Lateness {
  uint32_t watermark = 0;
  uint32_t event_time = 0;
  uint32_t origin = 0;
  uint32_t offset = 0;
  std::vector<uint32_t> shown;
  std::vector<std::string> names;  // One for each of `shown`.
};

// Reports each row whose `time` is NULL or less than `bound` (time_column.h), and drops it. One
// whose `reach` is not less than that goes on, with the bound in place of its time.
struct LateFilter {
  uint32_t time = 0;
  Expr bound;
  std::optional<uint32_t> reach;
  Lateness lateness;
};

// Keeps changes back until `frontier` has passed their time, and then gives their sum, which takes
// nothing back. With `ties`, it gives them in the order of their times, then of those keys, and
// then of their hashes, one batch after another.
struct Await {
  TimeColumn time;
  FrontierId frontier{};
  std::optional<std::vector<SortKey>> ties;
};

// Gives each row once for each window that it is in, followed by that window's end: from the column
// `first_end` to `last_end`, a `step` apart. A row with NULL there has one window, with a NULL end.
struct SpreadWindows {
  uint32_t first_end = 0;
  uint32_t last_end = 0;
  int64_t step = 0;
};

// Gives each row followed by the start and the end of its session. With `calls` it gives a row for
// each session instead: the partition's columns, the start, the end and the calls.
struct Sessions {
  std::vector<uint32_t> partition;
  uint32_t time = 0;
  int64_t gap = 0;
  std::optional<std::vector<AggregateCall>> calls;

  std::optional<FrontierId> frontier;  // Of `time`, if it has one.
  std::optional<Lateness> lateness;    // If rows may be behind it,
  std::optional<Expr> bound;           // and then as in TimeColumn.
  bool waits = false;                  // A session is given only when it closes.
};

// A Window whose input is an Await with ties, on its first sort key. It gives each row once, when
// its results are final.
struct OrderedWindow {
  Window window;
  FrontierId frontier{};
};

// A join of any kind, whose condition lets rows match only if right_time - left_time is within the
// bounds, of which there is at least one. No change of either input is behind.
struct IntervalJoin {
  Join join;  // Even an inner one has its condition here, with the terms that gave the bounds.
  uint32_t left_time = 0;
  uint32_t right_time = 0;
  std::optional<int64_t> least;
  std::optional<int64_t> greatest;

  // A row whose time is before its side's can match no later change. Without one, rows stay.
  std::optional<FrontierId> left_expiry;
  std::optional<FrontierId> right_expiry;

  // A row is said to have no match, or is given by a semi or mark join, only when it expires.
  bool waits = false;
};

// An inner or left join of each left row to one version of the right row with its key.
struct TemporalJoin {
  Join join;  // Its keys are the right input's key. Even an inner one has its condition here.

  // Both or neither. Without them, a left row meets the version that holds when it is read.
  std::optional<uint32_t> left_time;
  std::optional<uint32_t> right_time;

  // If set, the right input only adds rows. Each replaces its key's last, or if this is true, ends
  // it. Otherwise the right input takes back the row that it replaces or deletes.
  std::optional<uint32_t> deleted;
  std::vector<SortKey> ties;  // Of right rows with one time, the last in this order holds.

  std::optional<uint32_t> right_watermark;  // The arrival watermark, if versions may be behind.
  std::optional<uint32_t> right_offset;     // Likewise.

  // The lesser of the two times'. Without times, it is -infinity until the right input's relations
  // have been backfilled.
  FrontierId frontier{};

  // Without times: the left columns in which a row that is taken back may differ from the first.
  std::vector<uint32_t> stamps;
};

// An inner or left join of each left row to the nearest right row with its keys.
struct AsofJoin {
  Join join;
  uint32_t left_time = 0;  // These two may have any one type that sorts.
  uint32_t right_time = 0;
  bool looks_back = true;  // left_time >= right_time, or else <=.
  bool is_strict = false;
  std::vector<uint32_t> ties;  // Of equally near right rows, the first by these columns is met.
};

// Turns rows that describe changes into those changes, and keeps their columns. With a key, a row
// replaces that key's last, or if `deleted` is true, takes it back. Without one, such a row takes
// back the last that has its `values`.
struct Changelog {
  std::optional<std::vector<uint32_t>> key;
  uint32_t deleted = 0;
  std::vector<uint32_t> stamps;  // A row that is taken back has the newer row's values in these.
  std::vector<uint32_t> values;  // Without a key: those that tell of the row, not of its message.
};

// MATCH_RECOGNIZE. Gives the program's outputs, the processing time, the time of the match's last
// row, and as a timestamp, the time at which the match became certain. In a view, its input is an
// Await with ties.
struct Pattern {
  std::vector<uint32_t> partition;
  std::vector<SortKey> order;       // The first is a time, ascending.
  std::vector<uint32_t> arguments;  // The columns that the program reads, by their places here.
  PatternProgram program;
  FrontierId frontier{};
};

// A Filter whose predicate calls now(). Rows enter and leave as the clock moves.
struct ClockFilter {
  Expr predicate;
};

struct TimeNode {
  std::variant<Stamp, LateFilter, Await, SpreadWindows, Sessions, OrderedWindow, IntervalJoin,
               TemporalJoin, AsofJoin, Changelog, Pattern, ClockFilter, Records>
      kind;
};

// Null unless `plan` is such a node.
template <typename Node, typename PlanOrConst>
auto* TimeNodeOf(PlanOrConst& plan) {
  auto* timed = std::get_if<Timed>(&plan.node);
  return timed != nullptr ? std::get_if<Node>(&(*timed)->kind) : nullptr;
}

// `own_types` are those of the columns that it does not pass on from its inputs.
Plan MakeTimeNode(TimeNode node, Plan input, std::span<const Type> own_types = {});
Plan MakeTimeJoin(TimeNode node, Plan left, Plan right);

// Whether its columns start with its inputs', as those of a Window or a Join do.
bool PassesColumns(const TimeNode& node);

// Every place where the node names a column of that input, but for its condition.
std::vector<uint32_t*> ColumnsNamed(TimeNode& node, size_t input);

// These give null for a node that has none. The condition reads all inputs' columns side by side.
Join* JoinOf(TimeNode& node);
const Join* JoinOf(const TimeNode& node);
Expr* ConditionOf(TimeNode& node);

// Whether it never takes a row back, given which of its inputs never do.
bool IsAppendOnly(const TimeNode& node, std::span<const Plan> inputs);

}  // namespace freshet
