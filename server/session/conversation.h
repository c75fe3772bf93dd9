// All that is said on one connection, from the start-up packet to the end: bytes go in, and bytes
// come out. It owns no socket and no thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "server/session/interrupter.h"
#include "server/session/query_protocol.h"
#include "server/session/services.h"
#include "server/session/session.h"
#include "storage/runtime/memory_budget.h"
#include "wire/postgres/input_buffer.h"

namespace freshet {

// Used by one thread at a time, but for its interrupter.
class Conversation {
 public:
  // What the caller is to do next. Except for kNeedsThread, it first sends output().
  enum class Next : uint8_t {
    kNeedsInput,
    kCallAgain,    // The output is full.
    kNeedsThread,  // Call again with Patience::kMayWait.
    kFinished,     // Close the connection.
  };

  Conversation(const Services& services, ClientLink& link);  // Both outlive it.
  ~Conversation();

  pg::InputBuffer& input() { return input_; }
  pg::BackendWriter& output() { return session_.output().writer(); }
  Interrupter& interrupter() { return interrupter_; }

  // Whether the client is past start-up.
  bool started() const { return key_.has_value(); }

  // Answers the messages that have arrived whole. With kMayWait it may also send through the link.
  Next Advance(Patience patience);

  // Rolls back what the client left unfinished, which takes time only if has_changes().
  void Abort() { protocol_.Abort(); }
  bool has_changes() const { return session_.has_changes(); }

 private:
  Next Greet();
  void Start(const pg::StartupMessage& message);
  Next Serve(Patience patience);
  void ReserveInput();

  const Services& services_;
  Interrupter interrupter_;
  pg::InputBuffer input_;
  Reservation input_memory_;
  Session session_;
  QueryProtocol protocol_;
  std::optional<pg::BackendKey> key_;
  int encryption_requests_ = 0;
};

}  // namespace freshet
