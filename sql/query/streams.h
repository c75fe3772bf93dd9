// The stream of each kind of plan node. Every row that one takes or gives has weight 1, and the
// node and the context outlive it.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "sql/plan/row_range.h"
#include "sql/query/execute.h"

namespace freshet {

using StreamPtr = std::unique_ptr<BatchStream>;

StreamPtr OpenScan(const Scan& scan, const QueryContext& context);
StreamPtr OpenValues(const Values& values, const std::vector<Type>& types,
                     const QueryContext& context);
StreamPtr OpenSeries(const Series& series, Type type, const QueryContext& context);

StreamPtr OpenFilter(const Filter& filter, StreamPtr input, const QueryContext& context);
StreamPtr OpenProject(const Project& project, StreamPtr input, const QueryContext& context);
StreamPtr OpenUnnest(const Plan& unnest, StreamPtr input);
StreamPtr OpenSpread(const Plan& spread, StreamPtr input);
StreamPtr OpenUnionAll(const std::vector<Type>& types, std::vector<StreamPtr> inputs);

StreamPtr OpenHashJoin(const Plan& join, StreamPtr left, StreamPtr right,
                       const QueryContext& context);
StreamPtr OpenOuterJoin(const Plan& join, StreamPtr left, StreamPtr right,
                        const QueryContext& context);
StreamPtr OpenHashAggregate(const Plan& aggregate, StreamPtr input, const QueryContext& context);

StreamPtr OpenWindow(const Plan& window, StreamPtr input, const QueryContext& context);
StreamPtr OpenSessions(const Plan& sessions, StreamPtr input, const QueryContext& context);
StreamPtr OpenPattern(const Plan& pattern, StreamPtr input, const QueryContext& context);
StreamPtr OpenTopN(const Plan& top, StreamPtr input, const QueryContext& context);

StreamPtr OpenLimit(RowRange range, StreamPtr input);

// Locks and gives no more than `wanted_rows`.
StreamPtr OpenLocking(const Limit& limit, uint64_t wanted_rows, StreamPtr input,
                      const QueryContext& context);

// Gives only the first `wanted_rows`, and holds about twice that many.
StreamPtr OpenSort(const Plan& sort, uint64_t wanted_rows, StreamPtr input,
                   const QueryContext& context);

}  // namespace freshet
