// Flink SQL, for the binder.
#pragma once

#include "sql/binder/dialect.h"

namespace freshet {

// Whatever is bound with this as BindContext::dialect means what it does in Flink: queries,
// expressions and, through ResolveType, types. The local time zone is the catalog's viewpoint's.
//
// Its Assign is the cast of INSERT INTO, with Flink's refusals. FlinkTypeName, in
// sql/functions/flink_types.h, spells a type.
const Dialect& FlinkDialect();

}  // namespace freshet
