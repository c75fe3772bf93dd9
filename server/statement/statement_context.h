// What a statement runs in.
#pragma once

#include <span>

#include "server/statement/client_output.h"
#include "server/transaction/services.h"
#include "server/transaction/transaction.h"
#include "sql/types/cancel_token.h"
#include "sql/types/value.h"

namespace freshet {

struct SessionState;

struct StatementContext {
  StatementContext AfterDdl()
      const;  // With the changes that the statement has made to the catalog.
  StatementContext AtNewest() const;  // With those, and the newest version whatever the isolation.

  const Services& services;
  Transaction& transaction;
  ReadView view;
  std::span<const Value> parameters;
  const CancelToken& cancel;
  ClientOutput& output;
  SessionState& session;
};

}  // namespace freshet
