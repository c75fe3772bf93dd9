// INSERT ... VALUES and DELETE, which write records to a topic, and UPDATE, which is refused. They
// belong to no transaction, and return once the views have what they wrote.
#pragma once

#include "server/ksql/commands.h"

namespace freshet {

KsqlStatus RunKsqlInsertValues(const ast::KsqlInsertValues& insert,
                               const StatementContext& context);
KsqlStatus RunKsqlDelete(const ast::KsqlDelete& deletion, const StatementContext& context);
[[noreturn]] void RefuseKsqlUpdate(const ast::KsqlUpdate& update, const Catalog& catalog);

}  // namespace freshet
