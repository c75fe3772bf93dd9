// What a transaction may leave unused in a captured database: a slot, or a table's place in a
// publication. No upstream takes part in our commit, so the outcome decides what is released.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <vector>

#include "server/transaction/services.h"
#include "sql/catalog/catalog.h"
#include "sql/types/sql_error.h"

namespace freshet {

class UpstreamClaims {
 public:
  size_t size() const { return claims_.size(); }

  // For a relation that was prepared, or is about to be dropped or replaced. Ignores all but
  // captured databases and their tables.
  void Add(const Relation& relation, const Catalog& catalog);

  // Forgets all but the first `keep`, and releases those that none of `catalogs` needs. Waits on
  // the network. The failures are logged, and returned for the client.
  std::vector<SqlError> Settle(size_t keep, std::initializer_list<const Catalog*> catalogs,
                               Connectors& connectors);

 private:
  struct Claim {
    RelationPtr relation;  // From WithReferences, since its secrets may be dropped with it.
    RelationId source{};
    uint32_t generation = 0;  // Of the source.
  };

  static Claim ClaimOf(const Relation& relation, const Catalog& catalog);
  static bool AreAlike(const Claim& left, const Claim& right);
  static bool HasSource(const Claim& claim, const Catalog& catalog);
  static bool IsNeeded(const Claim& claim, const Catalog& catalog);

  std::vector<Claim> claims_;
};

}  // namespace freshet
