// The RowSources of the catalogs whose rows change without DDL, but are the same for all sessions.
#pragma once

#include "server/statement/system_relations.h"

namespace freshet {

void AddSequenceRows(SystemRows& rows, const StatementContext& context);  // pg_sequences
void AddTimeZoneRows(SystemRows& rows, const StatementContext& context);  // pg_timezone_names

}  // namespace freshet
