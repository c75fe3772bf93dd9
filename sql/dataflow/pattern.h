// Maintains a Pattern, whose rows come in order. pattern_matcher.h has the rule.
//
// State: for each partition, its partial matches and the rows that PREV can read. One with neither
//        is erased. With WITHIN, an alarm ends the attempts of a partition that has gone quiet.
// Cost:  a write for each partition that a step leaves something in.
#pragma once

#include <memory>

#include "sql/dataflow/failed_rows.h"
#include "sql/plan/plan.h"

namespace freshet {

// `plan` outlives the operator.
std::unique_ptr<Operator> MakePatternOperator(const Plan& plan, const JobContext& context,
                                              FailedRows& failed, Outlet outlet);

}  // namespace freshet
