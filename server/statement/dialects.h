// Finds what gives a dialect's statements their meaning.
#pragma once

#include "sql/ast/dialect.h"
#include "sql/flink/dialect.h"

namespace freshet {

// For BindContext::dialect.
inline const Dialect* SemanticsOf(SqlDialect dialect) {
  return dialect == SqlDialect::kFlink ? &FlinkDialect() : nullptr;
}

}  // namespace freshet
