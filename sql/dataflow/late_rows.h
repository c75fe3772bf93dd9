// The rows that came too late for a view's operators, which freshet.late_rows shows.
//
// Stored form, in LateRowsKeyspace: kLateEntryPrefix and the count of earlier ones -> a row of
// LateEntryTypes. One more key holds how many there have been, deleted ones included.
#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "sql/dataflow/state_writer.h"
#include "sql/plan/time_nodes.h"

namespace freshet {

inline constexpr std::string_view kLateEntryPrefix = "e";

// The first four are kLoggedStamps.
enum class LateField : uint8_t { kWatermark, kEventTime, kOrigin, kOffset, kRow, kWeight };
std::vector<Type> LateEntryTypes();

int64_t ReadLateCount(const storage::KeyspaceView& late_rows);

class LateRows {
 public:
  explicit LateRows(const JobContext& context);

  // Records `rows` of `changes`. Thread-safe.
  void Add(const Batch& changes, std::span<const uint32_t> rows, const Lateness& lateness);

  // Stages what was added. Called when a step ends.
  void Flush();

 private:
  std::mutex mutex_;  // Guards the rest.
  StateWriter writer_;
  int64_t count_;
  int64_t stored_count_;
};

}  // namespace freshet
