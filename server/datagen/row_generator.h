// What the options of a datagen source say of its rows.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sql/catalog/relation.h"

namespace freshet {

// How one column, or one part of it, is made.
struct ValueRule {
  std::string label;  // The JSON that precedes it in an object.
  Type type;
  std::optional<int64_t> sequence_start;
  long double least = 0;  // Of a number.
  long double greatest = 0;
  int64_t length = 0;  // Of a string or a collection.
  bool length_varies = false;
  int64_t max_past_micros = 0;
  double null_rate = 0;
  std::vector<ValueRule> parts;
};

class RowGenerator {
 public:
  // Throws SqlError for an option that is unknown or invalid, and for a type that it cannot make.
  explicit RowGenerator(const Relation& source);

  int64_t rows_per_second() const { return rows_per_second_; }
  std::optional<int64_t> row_count() const { return row_count_; }

  // Appends a JSON object. `now` is the time at which the row is due.
  void Append(uint64_t seed, int64_t row, Timestamp now, std::string& out) const;

 private:
  int64_t rows_per_second_;
  std::optional<int64_t> row_count_;
  std::vector<ValueRule> columns_;
};

}  // namespace freshet
