// Makes the sources that one reader scans in place of Flink's tables. Each has its table's options
// of that moment with any hint applied, and its own start.
//
// Those of a job or a view are kept in a schema of their own, which no listing shows. Each of them
// is dropped with the last relation that reads it (server/ddl/feed_ddl.h). Readers that would
// capture a table in the same way share one copy, and so one slot.
#pragma once

#include <list>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "server/connectors/options.h"
#include "server/flink/captured_copy.h"
#include "server/statement/statement_context.h"

namespace freshet {

// Followed by the job's id. No user can make a schema of such a name.
inline constexpr std::string_view kJobSchemaPrefix = "pg_job_";

// In the `feed.found` of a job's schema: microseconds, as in a timestamptz.
inline constexpr const char* kJobStartTime = "start_time";

class OwnSources {
 public:
  enum class Reader : uint8_t {
    kDurable,       // The sources are added to the transaction.
    kQuery,         // They are in no catalog but that of Over.
    kSubscription,  // Likewise.
  };

  // `context` must outlive every call but the destructor.
  OwnSources(Reader reader, const StatementContext& context);
  ~OwnSources();
  OwnSources(const OwnSources&) = delete;
  OwnSources& operator=(const OwnSources&) = delete;

  const std::string& job_id() const { return job_id_; }

  // Has `plan`, which is as it was bound, scan sources in place of Flink's tables.
  void Substitute(Plan& plan);

  // Puts a relation into the job's schema, under its name or one like it.
  void Place(Relation& relation);

  // `context`, with a catalog that has the sources and a snapshot that has their rows. It is
  // called once, after the last Substitute.
  StatementContext Over(StatementContext context);

 private:
  Plan ScanInstead(const Scan& scan, const Relation& declared);
  RelationPtr Provide(Relation source, const Relation& declared);
  RelationPtr ProvideCaptured(Relation table, const Relation& declared);
  void Adopt(Relation& source, const Relation& declared);

  Reader reader_;
  const StatementContext& context_;
  Connectors& connectors_;
  std::string job_id_;
  std::set<std::string> names_;  // Those in its schema, which is made for the first.
  std::map<std::pair<RelationId, Options>, RelationPtr> made_;  // By table and hint.
  std::vector<RelationPtr> unlisted_;                           // In no catalog.
  std::list<PassingCopy> captured_once_;
  bool reads_copies_ = false;
};

}  // namespace freshet
