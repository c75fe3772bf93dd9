// The rows of the system relations on settings and sessions. Each is a RowSource.
#pragma once

#include "server/statement/statement_context.h"
#include "server/system/system_rows.h"

namespace freshet {

void AddSettingRows(SystemRows& rows, const StatementContext& context);     // pg_settings
void AddActivityRows(SystemRows& rows, const StatementContext& context);    // pg_stat_activity
void AddEncryptionRows(SystemRows& rows, const StatementContext& context);  // pg_stat_ssl

}  // namespace freshet
