// What the binding of expressions asks of ksqlDB's types. bind_expr.h resolves and names them.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sql/functions/flink_types.h"

namespace freshet::ksql {

// INT, BIGINT, DECIMAL and DOUBLE are 1 to 4, in the order in which they widen. Others are 0.
int NumberRank(Type type);

bool IsTimeType(Type type);

// An INT is (10, 0) and a BIGINT (19, 0). An unconstrained DECIMAL has none.
std::optional<DecimalShape> ShapeOf(Type type);

// Unconstrained if no DECIMAL has so many digits.
Type DecimalOf(int32_t whole_digits, int32_t scale);

// That of a literal with this value.
Type DecimalOf(const Numeric& value);

// Throws if a name repeats, or if the type is too large.
Type StructOf(std::vector<RecordField> fields);

}  // namespace freshet::ksql
