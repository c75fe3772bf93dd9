// Holds the events of XA transactions. They are logged when they are prepared, and only a later
// statement says whether they count.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "wire/mysql/binlog_events.h"
#include "wire/mysql/table_definition.h"

namespace freshet::mysql {

inline constexpr size_t kMaxPreparedBytes = size_t{32} << 20;  // Of all together.

struct PreparedTransaction {
  std::vector<std::string> events;
  size_t bytes = 0;
  bool is_too_large = false;  // It then has no events.
  std::set<TableName> tables;
};

class PreparedTransactions {
 public:
  // To be shown every event. Says whether it is one of those between the start of an XA transaction
  // and its kXaPrepare.
  bool Keep(const Event& event);

  // By its name in XA COMMIT or XA ROLLBACK. One that commits in one phase has the empty name.
  std::optional<PreparedTransaction> Take(std::string_view name);

  // Adds those that are not here.
  void Adopt(PreparedTransactions other);

 private:
  void Add(const Event& event);

  std::optional<PreparedTransaction> open_;
  std::string open_name_;
  std::map<std::string, PreparedTransaction> prepared_;
  size_t prepared_bytes_ = 0;
  std::string scratch_;
};

}  // namespace freshet::mysql
