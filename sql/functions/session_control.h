// What functions may ask of their session, and do to it and to others.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/types/datetime.h"

namespace freshet {

struct Endpoint {
  std::string address;  // As text. Empty for a session inside the server.
  uint16_t port = 0;
};

class SessionControl {
 public:
  virtual ~SessionControl() = default;

  // For an unknown name, this gives nothing if `missing_ok`, and otherwise throws 42704.
  virtual std::optional<std::string> GetSetting(std::string_view name, bool missing_ok) = 0;

  // As SET, or without a value as RESET.
  virtual void SetSetting(std::string_view name, std::optional<std::string_view> value,
                          bool local) = 0;

  virtual int32_t process_id() = 0;
  virtual int64_t transaction_id() = 0;                 // It gets one when it is first asked.
  virtual std::optional<std::string_view> query() = 0;  // As the client sent it.
  virtual Endpoint client() = 0;
  virtual Endpoint server() = 0;
  virtual TimestampTz statement_start() = 0;
  virtual TimestampTz server_start() = 0;

  // The sessions that keep the given one waiting for a lock.
  virtual std::vector<int32_t> BlockersOf(int32_t process_id) = 0;

  // Throws 57014 if the statement is cancelled meanwhile.
  virtual void Sleep(std::chrono::microseconds duration) = 0;

  // These warn and give false if there is no such session, and throw 42501 if the role may not
  // signal it. Terminate waits for the end if `patience` is not zero.
  virtual bool Cancel(int32_t process_id) = 0;
  virtual bool Terminate(int32_t process_id, std::chrono::milliseconds patience) = 0;
};

}  // namespace freshet
