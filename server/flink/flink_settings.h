// SET and RESET of Flink's keys. A session keeps them among its other settings.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "server/statement/statement_context.h"
#include "sql/ast/flink.h"

namespace freshet {

void ChangeFlinkSetting(const ast::FlinkSet& set, const StatementContext& context);

// The keys that have an effect, with their values.
std::vector<std::pair<std::string, std::string>> ListFlinkSettings(const Settings& settings);

std::string PipelineName(const Settings& settings);  // Empty if none is set.
std::string CutOverGroup(const Settings& settings);  // Empty unless new jobs are to be cut over.

// For a job, a materialized view or a subscription that is defined in Flink's dialect.
void ApplyJobSettings(const Settings& settings, Timing& timing);

void ApplySourceSettings(const Settings& settings, Timing& timing);

}  // namespace freshet
