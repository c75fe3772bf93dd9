// All that is said on one connection, from the start-up packet to the end: bytes go in, and bytes
// come out. It owns no socket and no thread.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>

#include "server/session/greeting.h"
#include "server/session/query_protocol.h"
#include "server/session/session.h"
#include "server/transaction/interrupter.h"
#include "server/transaction/services.h"
#include "server/transaction/session_activity.h"
#include "server/transaction/session_directory.h"
#include "storage/runtime/memory_budget.h"
#include "wire/postgres/input_buffer.h"

namespace freshet {

// Used by one thread at a time, but for its interrupter.
class Conversation {
 public:
  // What the caller is to do next. Except for kNeedsThread and kNeedsCommit, it first sends
  // output().
  enum class Next : uint8_t {
    kNeedsInput,
    kCallAgain,      // The output is full.
    kNeedsThread,    // Call again with Patience::kMayWait.
    kNeedsCommit,    // Call StartCommit, and call again once that is done.
    kAwaitsChanges,  // Call again at wake_time(), or when the link is woken.
    kStartTls,       // Hold a TLS handshake, and call NoteEncryption before giving more input.
    kFinished,       // Close the connection.
  };

  // The references outlive it.
  Conversation(const Services& services, const LoginPolicy& policy, ClientLink& link,
               ClientInfo client, Disconnect disconnect);
  ~Conversation();

  pg::InputBuffer& input() { return input_; }
  pg::BackendWriter& output() { return session_.output().writer(); }
  Interrupter& interrupter() { return interrupter_; }

  void NoteEncryption(Encryption encryption) { activity_.NoteEncryption(std::move(encryption)); }

  // Whether the client has logged in.
  bool started() const { return key_.has_value(); }

  // Answers the messages that have arrived whole. With kMayWait it may also send through the link.
  Next Advance(Patience patience);

  Interrupter::TimePoint wake_time() const { return protocol_.wake_time(); }

  // How long the client may now keep it waiting, or zero; and what to tell one that does so.
  std::chrono::milliseconds idle_timeout();
  SqlError IdleTimeoutError() const;

  // Frees the buffers that are empty.
  void ReleaseMemory();

  // `done` is called on any thread.
  void StartCommit(std::function<void()> done) { protocol_.StartCommit(std::move(done)); }

  // Rolls back what the client left unfinished, which takes time only if has_changes().
  void Abort() { protocol_.Abort(); }
  bool has_changes() const { return session_.has_changes(); }

 private:
  Next Greet();
  void Start();
  Next Serve(Patience patience);
  void ReserveInput();

  const Services& services_;
  const LoginPolicy& policy_;
  Disconnect disconnect_;
  Interrupter interrupter_;
  SessionActivity activity_;
  pg::InputBuffer input_;
  Reservation input_memory_;
  Session session_;
  QueryProtocol protocol_;
  std::unique_ptr<Greeting> greeting_;  // Until log-in.
  std::optional<pg::BackendKey> key_;
};

}  // namespace freshet
