// The sources that may hold something upstream, such as a replication slot, in a file each. One is
// entered before that is made and removed after it is released. So after a crash, an entry that the
// catalog does not know names what an unfinished CREATE, RESNAPSHOT or DROP has left.
#pragma once

#include <filesystem>
#include <utility>
#include <vector>

#include "sql/catalog/catalog.h"

namespace freshet {

// Thread-safe. A source is known by its id and its generation.
class ClaimLedger {
 public:
  explicit ClaimLedger(std::filesystem::path directory) : directory_(std::move(directory)) {}

  // `source` has been through WithReferences, and its secrets are sealed. Throws if the disk fails.
  void Enter(const Relation& source) const;
  void Remove(const Relation& source) const;

  // Only before the first statement runs.
  std::vector<Relation> FindAbandoned(const Catalog& catalog) const;

 private:
  std::filesystem::path PathOf(const Relation& source) const;

  std::filesystem::path directory_;
};

}  // namespace freshet
