// Turns upserts into the changes of a keyed table.
//
// Rule:  what is taken back is the stored row, whatever the upstream says it was. So a change that
//        comes twice does nothing the second time.
// State: the table's rows. The keys that an epoch touches are held here until it ends, so each is
//        read once and written once, and readers get only its net change.
// Cost:  a hash look-up a row, and a look-up in the store for each key that is new to the epoch.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/dataflow/change_log.h"
#include "sql/dataflow/key_index.h"
#include "sql/dataflow/record_origin.h"
#include "sql/plan/plan.h"
#include "sql/types/upserts.h"

namespace freshet {

class UpsertTable {
 public:
  // The layout has no added columns. `store` and `budget` outlive this.
  UpsertTable(Layout layout, storage::KeyspaceId keyspace, storage::Store& store,
              MemoryBudget& budget);

  // For a table with a watermark. `witness` then gets every version of a row as it comes, directly
  // after the one that it replaces, and it is for that to fill the log.
  using Witness = std::function<void(Batch, const RecordOrigin&, ChangeLog*)>;
  void ShowVersionsTo(Witness witness) { witness_ = std::move(witness); }

  // The encoded row that has the key of the first of `rows`. Empty if there is none.
  std::string Find(const Batch& rows);

  // In all of these, `log` gets the changes, and is null if no job reads the table.

  // Returns the rows that were passed over because they keep a value of a row that is not there.
  std::vector<uint32_t> Apply(const Upserts& upserts, ChangeLog* log,
                              const RecordOrigin& origin = {});

  // Makes the table equal to `rows`, which have its layout, and changes only those that differ.
  void Become(const storage::KeyspaceView& rows, ChangeLog* log);
  void Truncate(ChangeLog* log);

  // Stages what is held. Due before the epoch's jobs step.
  void Flush(ChangeLog* log);

 private:
  // Encoded rows in `rows_`. Empty for none.
  struct Entry {
    std::string_view stored;
    std::string_view current;
  };

  std::vector<uint32_t> Fetch(const Batch& rows);
  std::vector<bool> FindOrphans(const Upserts& upserts, std::span<const uint32_t> numbers) const;
  Column FillKept(const Upserts& upserts, uint32_t column, std::span<const uint32_t> numbers,
                  const std::vector<bool>& orphans) const;
  void FlushIfLarge(ChangeLog* log);

  Layout layout_;
  storage::KeyspaceId keyspace_;
  storage::Store& store_;
  size_t limit_bytes_;
  Witness witness_;
  bool is_becoming_ = false;

  KeyIndex keys_;
  std::vector<Entry> entries_;  // By the key's number.
  Arena rows_;
  Reservation memory_;
};

}  // namespace freshet
