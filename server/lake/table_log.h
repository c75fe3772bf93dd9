// The log of one Delta table, which other writers may extend, checkpoint and trim at any time.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "server/lake/object_store.h"
#include "sql/types/cancel_token.h"
#include "wire/delta/log_names.h"
#include "wire/delta/table_state.h"

namespace freshet {

// Whose position to look for, and where to stop looking.
struct LogWriter {
  std::string application;  // Empty for nobody's.
  std::string table_id;
  int64_t first_version = 0;  // It has made no commit before this one to the table with that id.
};

struct LoadedTable {
  int64_t version = 0;
  delta::TableState state;  // With its protocol and metadata.
};

class TableLog {
 public:
  // `store` and `cancel` outlive it.
  TableLog(ObjectStore& store, std::string location, const CancelToken& cancel);

  // The table as it is now, or nothing if there is none. When the last commit is ours, this costs
  // one listing and one read.
  std::optional<LoadedTable> Load(const LogWriter& writer);

  // False if another writer has taken that version.
  bool Commit(int64_t version, std::string_view actions);

 private:
  delta::LogListing List();
  void Read(const std::string& name, delta::TableState& state);

  ObjectStore& store_;
  std::string location_;
  const CancelToken& cancel_;
  std::optional<int64_t> last_commit_;  // That this made.
};

}  // namespace freshet
