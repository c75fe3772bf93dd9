// Drops the rows of append-only tables and views once they have been stored for their retention.
// Their keys rise with time, so that is a range of keys. Views that read them are not told.
//
// Stored form, in RetentionKeyspace: a time -> a key that is greater than those of all rows which
// were stored by then. Times are rounded up to a 64th of the retention.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "server/coordinator/upstreams.h"
#include "sql/types/epoch.h"

namespace freshet {

class Retentions {
 public:
  // The arguments outlive this.
  Retentions(const Machinery& machinery, Upstreams& upstreams)
      : machinery_(machinery), upstreams_(upstreams) {}

  // After each change of the catalog.
  void Follow(const Catalog& catalog);

  // After the jobs have stepped. Tells `dropped` how many rows each view has lost, and returns
  // whether a commit is due.
  using Dropped = std::function<void(RelationId view, int64_t rows)>;
  bool EndEpoch(Epoch epoch, int64_t next_row_id, const Dropped& dropped);

 private:
  struct Retained {
    RelationPtr relation;
    std::shared_ptr<ChangeLog> log;
    std::optional<int64_t> oldest_mark;
    bool has_unmarked_rows = false;
  };

  void Mark(Retained& retained, int64_t now, std::string_view end);
  void DropBefore(Retained& retained, int64_t time, const Dropped& dropped);

  const Machinery& machinery_;
  Upstreams& upstreams_;
  std::map<RelationId, Retained> retained_;
};

}  // namespace freshet
