// freshet.late_rows is the one system relation that DELETE may change.
#pragma once

#include "sql/plan/relation_id.h"

namespace freshet {

// Its last two columns are hidden: the id of a row's job, and its number there.
inline constexpr RelationId kLateRowsRelation{9005};

}  // namespace freshet
