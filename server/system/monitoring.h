// The rows of freshet.sources, freshet.views, freshet.watermarks and freshet.sinks.
#pragma once

#include "server/coordinator/meters.h"
#include "server/coordinator/snapshot.h"
#include "server/system/system_rows.h"

namespace freshet {

class Deliveries;

// All of it outlives the call that takes it.
struct Observation {
  const Catalog& catalog;  // Its viewpoint decides what may be seen.
  const Snapshot& snapshot;
  const Readings& readings;
  const Deliveries& deliveries;
  TimestampTz now;
};

void AddSourceRows(const Observation& seen, SystemRows& rows);
void AddViewRows(const Observation& seen, SystemRows& rows);
void AddWatermarkRows(const Observation& seen, SystemRows& rows);
void AddSinkRows(const Observation& seen, SystemRows& rows);

}  // namespace freshet
