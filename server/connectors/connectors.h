// The server's one way to everything outside. It chooses a connector by a relation's options.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "server/connectors/changes.h"
#include "server/connectors/source.h"

namespace freshet {

// Thread-safe. Every relation that it is given has been through WithReferences, and only here are
// its secrets opened. Of SourceConnector's members, Prepare takes every kind of feed but a sink
// into a table, Describe also a captured table, and Bounds also a captured database.
class Connectors : public SourceConnector {
 public:
  // For Relation::sealed.
  virtual std::string Seal(std::string_view secret) = 0;

  // For the options of a Flink table, which are translated before a connector gets them.
  virtual std::string Unseal(std::string_view sealed) = 0;

  // Those that a prepared source of a database can capture, in order. Waits up to 15 s.
  virtual std::vector<UpstreamTable> ListTables(const Relation& source,
                                                const CancelToken& cancel) = 0;

  // Of a captured database. `ready` is as in Open.
  virtual std::unique_ptr<ChangeReader> OpenChanges(const RelationPtr& source, LogPlace from,
                                                    std::vector<FollowedTable> tables,
                                                    std::function<void()> ready) = 0;

  // Undoes what Prepare did upstream for a captured database, its table or a sink. Waits up to 15
  // s, and then throws an error that names what is left there and how to remove it.
  virtual void Release(const Relation& relation) = 0;
};

}  // namespace freshet
