// The simple and the extended query protocol: what each message does to a session, and its reply.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "server/session/interrupter.h"
#include "server/session/portal_table.h"
#include "server/session/session.h"
#include "wire/postgres/frontend_messages.h"

namespace freshet {

// What the calling thread can afford.
enum class Patience : uint8_t {
  kNone,     // A network thread, which serves other clients too.
  kMayWait,  // A thread of this session's own.
};

class QueryProtocol {
 public:
  // The arguments outlive it.
  QueryProtocol(Session& session, Interrupter& interrupter, const Services& services)
      : session_(session), interrupter_(interrupter), services_(services) {}

  // False, with nothing done, if the message needs more patience. An error goes to the client and
  // fails the transaction; only the termination of the session is thrown.
  bool Handle(pg::FrontendType type, std::string_view body, Patience patience);

  void WriteReady();

  // Ends the transaction and all that it holds.
  void Abort();

 private:
  bool Dispatch(pg::FrontendType type, std::string_view body, Patience patience);
  void Fail(SqlError error);

  void Query(std::string_view body);
  void RunSimple(ast::Statement syntax, bool among_several, bool is_last);
  void Parse(std::string_view body);
  void Bind(std::string_view body);
  void Describe(std::string_view body);
  bool Execute(std::string_view body, Patience patience);
  void Close(std::string_view body);

  void StartTimeout();
  void ClosePortalsOutsideTransaction();
  size_t WriteRows(StatementResult& result, std::span<const pg::Format> formats, size_t limit,
                   Patience patience);
  void WriteTag(const StatementResult& result, size_t rows);
  pg::BackendWriter& writer() { return session_.output().writer(); }

  Session& session_;
  Interrupter& interrupter_;
  const Services& services_;
  PortalTable portals_;
  pg::Bind bind_;         // Kept for the memory of its vectors.
  std::string_view sql_;  // What the position of an error in this message refers to.
  bool skipping_to_sync_ = false;
};

}  // namespace freshet
