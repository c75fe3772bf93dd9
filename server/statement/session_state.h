// What a session keeps from one transaction to the next, and its statements may read and change.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "server/settings/settings.h"
#include "sql/catalog/relation.h"

namespace freshet {

class AdvisoryLocks;
class PortalTable;
class SessionActivity;
class StatementTable;
struct OpenStatementSet;

struct SessionState {
  StatementTable& statements;
  PortalTable* portals = nullptr;
  Settings settings;

  int32_t process_id = 0;               // As in BackendKeyData.
  SessionActivity* activity = nullptr;  // What other sessions see of this one. Set at log-in.

  RelationId database = kFirstDatabase;
  RelationId login_role = kFirstRole;  // SET ROLE changes only the setting "role".

  AdvisoryLocks* advisory_locks = nullptr;        // Those that outlast a transaction.
  std::map<RelationId, int64_t> sequence_values;  // For currval.
  RelationId last_sequence{};                     // For lastval.

  std::shared_ptr<OpenStatementSet> statement_set;    // Of Flink's, between its BEGIN and its END.
  std::map<std::string, std::string> ksql_variables;  // As KsqlVariables.
  bool is_over_http = false;
};

}  // namespace freshet
