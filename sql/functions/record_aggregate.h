// Aggregates over records in their order of arrival, as ksqlDB has them. Unlike those of
// aggregate.h, a result may depend on that order, and a group's state is a plain string.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/types/column.h"

namespace freshet {

// The numbers are stored: add, never renumber.
enum class RecordAggregateKind : uint8_t {
  kCount = 0,          // Of the argument's values, or without one, of rows.
  kSum = 1,            // Integers wrap. The argument may be an array of numbers.
  kCountDistinct = 2,  // Exact up to kMaxExactDistinct, and then an estimate.
  kAverage = 3,        // These four take doubles.
  kVariance = 4,
  kDeviation = 5,
  kCorrelation = 6,

  // These keep up to `limit` values. The first two sort by their first argument and give their
  // last.
  kLeast = 7,
  kGreatest = 8,
  kEarliest = 9,
  kLatest = 10,
  kCollect = 11,
  kHistogram = 12,
  kOnlyValue = 13,
};

inline constexpr size_t kMaxExactDistinct = 2047;

struct RecordCall {
  bool operator==(const RecordCall&) const = default;

  RecordAggregateKind kind = RecordAggregateKind::kCount;
  std::vector<uint32_t> arguments;
  uint32_t limit = 1;
  bool gives_array = false;  // Or else its one value.
  bool keeps_nulls = false;
  bool is_distinct = false;
};

// Whether a row can be taken back. kLatest lets such a change pass.
bool CanTakeBack(const RecordCall& call);

// One call's states, by the number of the group. An empty one is that of no rows.
struct RecordStates {
  std::string& operator[](uint32_t group) const { return first[group * stride]; }

  std::string* first;
  size_t stride;
};

// A weight is 1 or -1.
struct GroupedRecords {
  std::span<const uint32_t> groups;
  std::span<const int64_t> weights;
  std::span<const uint64_t> arrivals;  // They rise, across restarts too.
  std::vector<Column> arguments;
};

class RecordAggregate {
 public:
  virtual ~RecordAggregate() = default;

  virtual void Update(const GroupedRecords& rows, RecordStates states) const = 0;
  virtual void Merge(std::string_view later, std::string& state) const = 0;
  virtual Column Results(std::span<const uint32_t> groups, RecordStates states) const = 0;
};

// `call` outlives it.
std::unique_ptr<RecordAggregate> MakeRecordAggregate(const RecordCall& call, Type result);

// For those from kLeast on.
std::unique_ptr<RecordAggregate> MakeListAggregate(const RecordCall& call, Type result);

}  // namespace freshet
