#include "server/messages/future_records.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "sql/types/text_format.h"
#include "sql/types/wall_time.h"

namespace freshet {

FutureRecords::FutureRecords(const Relation& source, std::span<const uint32_t> wanted) {
  const std::optional<Watermark>& watermark = source.timing.watermark;
  if (!watermark || std::ranges::count(wanted, watermark->column) == 0) return;
  column_ = watermark->column;
  name_ = source.columns[column_].name;
  max_ahead_micros_ = watermark->max_ahead_ms * 1000;
}

void FutureRecords::Check(const DecodedRows& rows, FaultList& faults) const {
  if (!is_checked()) return;
  const Batch& batch = rows.upserts.rows;
  const Column& column = batch.columns[column_];
  const std::span<const int64_t> times = column.values<int64_t>();
  const int64_t horizon = WallTime(SystemClock()).micros + max_ahead_micros_;
  for (uint32_t row = 0; row < times.size(); ++row) {
    if (times[row] <= horizon || batch.weights[row] < 0) continue;
    std::string time;
    AppendText(column, row, time);
    const DecodeFault fault{
        .message = fmt::format(
            "column \"{}\" is {}, which is further ahead of the clock than watermark.max_ahead",
            name_, time),
        .misfit_columns = {0}};
    faults.Add({.offset = rows.offsets[row], .value = rows.records[row]}, row, fault,
               {&column_, 1});
  }
}

}  // namespace freshet
