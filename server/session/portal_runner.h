// Starts statements. It carries out those about portals and prepared statements itself (DECLARE,
// FETCH, CLOSE, PREPARE, EXECUTE, DISCARD), and passes the others on to the session.
#pragma once

#include <span>
#include <string_view>

#include "server/session/session.h"

namespace freshet {

class PortalRunner {
 public:
  // The arguments outlive it.
  PortalRunner(Session& session, const Services& services)
      : session_(session), services_(services) {}

  // As Session::Prepare and Session::Execute.
  void Prepare(PreparedStatement& statement);
  StatementResult Run(const PreparedPtr& statement, std::span<const Value> parameters,
                      bool among_several = false);

  // Runs the portal's statement, unless that has been done. Throws if it has failed.
  Cursor& Start(Portal& portal, std::string_view name);

  // The statement whose fields describe the rows, which for FETCH and EXECUTE is another. Null if
  // there are no rows.
  const PreparedStatement* RowsOf(const PreparedStatement& statement) const;
  const PreparedStatement* RowsOf(const Portal& portal) const;

  // For a simple query, where only FETCH from a binary cursor gives anything but text.
  pg::Format FormatOf(const PreparedStatement& statement) const;

 private:
  StatementResult Declare(const ast::DeclareCursor& declaration, const PreparedPtr& statement,
                          std::span<const Value> parameters, bool among_several);
  StatementResult Fetch(const ast::Fetch& fetch);
  StatementResult Close(const ast::CloseCursor& close);
  StatementResult Prepare(const ast::Prepare& prepare, const std::string& sql);
  StatementResult Execute(const ast::Execute& execute, bool among_several);
  StatementResult Explain(const ast::Execute& execute);
  StatementResult Discard(ast::Discard what, bool among_several);

  PortalPtr GetCursor(std::string_view name) const;
  bool InBlock(bool among_several) const;

  Session& session_;
  const Services& services_;
};

// What Execute or FETCH gets from a portal that has failed, or has run and gives no rows.
SqlError PortalCannotRun(std::string_view name);

}  // namespace freshet
