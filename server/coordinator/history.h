// How far back a relation's change log reaches. A relation has a history while it retains one, has
// a subscriber or had one a moment ago, or is a sink that delivers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sql/plan/relation_id.h"
#include "sql/types/epoch.h"
#include "storage/store/version.h"

namespace freshet {

// Of the changes that the reader of a followed sink has yet to take.
inline constexpr uint64_t kFollowedBacklogBytes = uint64_t{16} << 20;

struct History {
  static History Decode(std::string_view record);
  std::string Encode() const;

  // The log holds every later change, so the relation can be read as of this epoch or any later
  // one. A sink has delivered all up to it.
  Epoch since = 0;
  Epoch last_change = 0;
  uint64_t bytes = 0;  // Of the log, roughly.

  // Of a sink. The changes up to the epoch that created it sum to its snapshot.
  Epoch created = 0;
  uint64_t snapshot_bytes = 0;
  std::string failure;  // Why its log was given up.
};

std::optional<History> ReadHistory(const storage::Version& version, RelationId relation);

}  // namespace freshet
