// The simple and the extended query protocol: what each message does to a session, and its reply.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "server/session/patience.h"
#include "server/session/portal_runner.h"
#include "server/session/session.h"
#include "server/transaction/interrupter.h"
#include "wire/postgres/frontend_messages.h"

namespace freshet {

class CopyIn;
class LiveReply;

class QueryProtocol {
 public:
  // The arguments outlive it.
  QueryProtocol(Session& session, Interrupter& interrupter, const Services& services);
  ~QueryProtocol();

  // False, with nothing done, if the message needs more patience. An error goes to the client and
  // fails the transaction; only the termination of the session is thrown.
  bool Handle(pg::FrontendType type, std::string_view body, Patience patience);

  void WriteReady();

  // Whether a statement is waiting for the client's data, so that the session is not idle.
  bool is_copying() const { return copy_ != nullptr; }

  // Whether a subscription's rows are being sent. No message is handled until that ends.
  bool is_live() const { return live_ != nullptr; }

  // As Handle, for that reply. If it is still live, call again at wake_time(), or when the link is
  // woken.
  bool ContinueLive(Patience patience);
  Interrupter::TimePoint wake_time() const;

  // Ends the transaction and all that it holds.
  void Abort();

  // Whether the Sync that Handle has just declined needs only a commit that can be started here.
  // Once `done` has been called, on any thread, Handle takes that Sync without waiting.
  bool can_start_commit() const { return writes_ == Writes::kAwaitingCommit; }
  void StartCommit(std::function<void()> done);

 private:
  // Whether all that the implicit transaction has written are quick inserts, and its stage if so.
  enum class Writes : uint8_t { kOther, kQuick, kAwaitingCommit, kCommitted };

  // A simple query. It pauses at each COPY FROM STDIN, and for a live reply.
  struct Script {
    std::vector<ast::Statement> statements;
    Reservation memory;
    SqlDialect dialect;  // The session's, before the last statement that ran.
    size_t next = 0;
    std::string sql;  // Copied at the first pause, since the message does not last.
  };

  bool is_paused() const { return copy_ || live_; }
  template <typename Work>
  bool Attempt(bool ends_with_ready, Patience patience, const Work& work);
  bool Dispatch(pg::FrontendType type, std::string_view body, Patience patience);
  void Fail(SqlError error);

  void Query(std::string_view body);
  void TakeText(std::string_view sql);
  std::vector<ast::Statement> ParseText();  // That of `sql_`.
  void FollowDialect(Script& script);
  void RunScript(Script& script);
  std::string RunSimple(const PreparedPtr& statement, bool among_several);
  void CompleteSimple(const Script& script, std::string_view tag);
  void Parse(std::string_view body);
  void Bind(std::string_view body);
  void Describe(std::string_view body);
  bool Execute(std::string_view body, Patience patience);
  void TryQuickInsert(Portal& portal);
  void Close(std::string_view body);
  bool Sync(Patience patience);

  std::string StartCopy(const ast::Copy& copy, const PreparedPtr& statement,
                        std::span<const Value> parameters, bool among_several);
  bool ContinueCopy(pg::FrontendType type, std::string_view body, Patience patience);
  void FinishCopy();
  bool WriteLive(Patience patience);
  void CompletePaused(std::string_view tag);

  PortalPtr GetPortal(std::string_view name);
  void StartTimeout();
  size_t WriteRows(Cursor& cursor, std::span<const pg::Format> formats, size_t limit,
                   Patience patience);
  pg::BackendWriter& writer() { return session_.output().writer(); }

  Session& session_;
  Interrupter& interrupter_;
  const Services& services_;
  PortalRunner runner_;
  std::unique_ptr<Script> script_;  // While it runs or pauses.
  std::unique_ptr<CopyIn> copy_;
  std::unique_ptr<LiveReply> live_;
  pg::Bind bind_;             // Kept for the memory of its vectors.
  std::string_view sql_;      // What the position of an error in this message refers to.
  std::string expanded_sql_;  // That, if ksqlDB's variables have been replaced in it.
  bool skipping_to_sync_ = false;
  Writes writes_ = Writes::kOther;
  size_t quick_inserts_ = 0;
};

}  // namespace freshet
