// Aggregate functions over weighted rows, for many groups at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "sql/types/column.h"
#include "sql/types/row_errors.h"

namespace freshet {

// The primitives. Every aggregate of SQL is a scalar expression over some of these.
// The numbers are stored: add, never renumber.
enum class AggregateKind : uint8_t {
  kCountRows = 0,
  kCount = 1,
  kSum = 2,
  kAvg = 3,
  kMin = 4,
  kMax = 5,
  kBitAnd = 6,
  kBitOr = 7,
  kBitXor = 8,
  kExists = 9,     // Whether any value is not NULL. Unlike a count, it seldom changes.
  kComoment = 10,  // Of float_pair(x, y): the sum of (x - mean of x) * (y - mean of y).
  kCollect = 11,   // An array of the values, NULLs too.
};

// All kinds but min, max and collect.
inline bool IsLinear(AggregateKind kind) {
  return kind != AggregateKind::kMin && kind != AggregateKind::kMax &&
         kind != AggregateKind::kCollect;
}

// Nothing if the primitive does not take that argument. Min and max take every type.
std::optional<Type> AggregateResultType(AggregateKind kind, Type argument);

// The states of one aggregate call, for groups that are numbered from 0.
//
// With a linear kind, weights may be negative and come in any order, and a group whose rows have
// all been taken back saves the same bytes as a new one. The others suit only input that retracts
// nothing: min and max keep one value, and collect keeps all in the order of their arrival.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  // Adds empty groups until there are `groups`.
  virtual void Resize(size_t groups) = 0;

  // Adds each row of `argument` to its group. count(*) does not look at `argument`.
  virtual void Update(std::span<const uint32_t> groups, const Column& argument,
                      std::span<const int64_t> weights) = 0;

  // The column owns its strings. A group whose count of values is not positive gives NULL, or its
  // count.
  virtual Column Results(std::span<const uint32_t> groups, RowErrors* errors) const = 0;

  // The stored form. Save appends to outs[i] for groups[i]; Load replaces the state of groups[i]
  // and advances ins[i].
  virtual void Save(std::span<const uint32_t> groups, std::span<std::string> outs) const = 0;
  virtual void Load(std::span<const uint32_t> groups, std::span<const char*> ins) = 0;

  virtual size_t bytes() const = 0;  // In constant time.
};

std::unique_ptr<Accumulator> MakeAccumulator(AggregateKind kind, Type argument);

}  // namespace freshet
