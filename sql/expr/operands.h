// The column loops behind the evaluator's forms. They work on values of any type, and never fail.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "sql/functions/function.h"

namespace freshet {

Column Expand(const Operand& operand, size_t rows);
Operand Take(const Operand& operand, std::span<const uint32_t> positions);
std::vector<uint32_t> PositionsOfTrue(const Operand& condition, size_t rows);

// Values for some positions of a column, which ascend.
struct Piece {
  std::vector<uint32_t> positions;
  Operand values;
};

// Each position takes its value from the last piece that has one other than NULL, or is NULL.
Column Assemble(Type type, size_t rows, std::span<const Piece> pieces);

Column TestIsNull(const Operand& operand, size_t rows);
Column TestEqual(const Operand& left, const Operand& right, size_t rows);
Column TestNotDistinct(const Operand& left, const Operand& right, size_t rows);
Column NullIfEqual(const Operand& left, const Operand& right, size_t rows);

// `value IN (candidates)`, each of which has one row.
Column TestIsAmong(const Operand& value, std::span<const Column* const> candidates, size_t rows);

// A three-valued AND or OR that takes one term at a time.
class Connective {
 public:
  // `decisive` is the value that settles a row: false for AND, and true for OR.
  Connective(bool decisive, size_t rows);

  // The positions that no term has settled.
  const std::vector<uint32_t>& pending() const { return pending_; }

  // `term` has a value for each pending position.
  void Add(const Operand& term);

  Column Finish() const;

 private:
  bool decisive_;
  std::vector<uint32_t> pending_;
  std::vector<uint8_t> saw_null_;
};

}  // namespace freshet
