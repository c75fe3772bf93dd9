// When each relation was last changed, which decides whether a serializable transaction may commit.
// Time is counted in commits since the server started.
#pragma once

#include <cstdint>
#include <map>

#include "server/coordinator/requests.h"

namespace freshet {

class ChangeTimes {
 public:
  uint64_t commits() const { return commits_; }

  // Throws 40001 if something that the transaction read has been changed or dropped since.
  void CheckReads(const CommitRequest& request, const Catalog& catalog) const;

  void Record(const CommitRequest& request);

 private:
  uint64_t commits_ = 0;
  std::map<RelationId, uint64_t> last_change_;
};

}  // namespace freshet
