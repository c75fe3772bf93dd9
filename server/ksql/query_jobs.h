// Starts, replaces, pauses and ends the sinks that are persistent queries.
#pragma once

#include <optional>
#include <string>

#include "server/ksql/commands.h"
#include "server/ksql/queries.h"
#include "server/ksql/with_clause.h"
#include "sql/ksql/bind_query.h"

namespace freshet {

// Binds it for a role that may read its sources, and keeps those from being altered. Nothing if the
// statement must run again.
std::optional<PersistentQuery> BindAndLockQuery(const ast::KsqlSelect& select, bool may_drop_key,
                                                const StatementContext& context);

// A query that has been checked and planned, and has changed nothing yet.
class PlannedQuery {
 public:
  PlannedQuery(const ast::KsqlSelect& select, const PersistentQuery& query,
               const KsqlDefinition& written, const KsqlWithClause& with,
               const std::string& statement, const StatementContext& context);

  // These give the query's id.
  std::string StartForCreate(const KsqlObject& target, const StatementContext& context) &&;
  std::string StartForInsert(const KsqlObject& target, const StatementContext& context) &&;

 private:
  std::string Start(const KsqlObject& target, const std::string& id_stem,
                    const StatementContext& context);

  Relation sink_;
  std::vector<KsqlObject> sources_;
  std::optional<std::string> chosen_id_;
};

// For OR REPLACE: `running` goes on from its offsets and its state, with the plan of `query`.
void ReplaceQuery(const KsqlQuery& running, const PersistentQuery& query,
                  const KsqlDefinition& written, const StatementContext& context);

void RedirectQuery(const KsqlQuery& running, const KsqlTopic& topic,
                   const StatementContext& context);

KsqlStatus ControlQueries(const ast::KsqlControl& control, const StatementContext& context);

}  // namespace freshet
