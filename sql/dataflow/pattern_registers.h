// The registers of many partial matches side by side, so that a row is added to all of them, and
// their terms are read, a column at a time.
//
// Stored form, of one match: each term's register after its length. That of an aggregate is its
// saved accumulator. FIRST has a count of values and then the one it wants, and LAST a count and
// the latest values, oldest first.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/plan/pattern.h"
#include "sql/types/arena.h"
#include "sql/types/row_errors.h"

namespace freshet {

class PatternRegisters {
 public:
  explicit PatternRegisters(std::span<const PatternTerm> terms) : terms_(terms) {}

  // Those of a match that has no row yet.
  static std::string Initial(std::span<const PatternTerm> terms);

  size_t size() const { return size_; }
  void Clear();

  // `stored` stays in place until Clear.
  void Add(std::string_view stored);

  // Gives match i the value of `values` at rows[i], unless `filter` is there and not true.
  void Update(uint32_t term, const Column& values, const Column* filter,
              std::span<const uint32_t> rows);

  Column Read(uint32_t term, RowErrors& errors) const;

  // Appends the stored form of a match's terms from `first` up to `end`.
  void Store(size_t match, size_t first, size_t end, std::string& out) const;

 private:
  std::string_view& at(size_t match, size_t term) { return cells_[match * terms_.size() + term]; }
  std::string_view at(size_t match, size_t term) const {
    return cells_[match * terms_.size() + term];
  }

  std::unique_ptr<Accumulator> Load(uint32_t term, std::span<const uint32_t> all) const;
  void Accumulate(uint32_t term, const Column& values, const Column* filter,
                  std::span<const uint32_t> rows);

  std::span<const PatternTerm> terms_;
  size_t size_ = 0;
  std::vector<std::string_view> cells_;
  Arena updated_;
};

}  // namespace freshet
