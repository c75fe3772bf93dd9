// The messages that a client sends, decoded. Views point into the frame, strings are checked to be
// UTF-8, and a body that does not fit its type throws SqlError.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "wire/postgres/formats.h"

namespace freshet::pg {

enum class FrontendType : char {
  kBind = 'B',
  kClose = 'C',
  kDescribe = 'D',
  kExecute = 'E',
  kFunctionCall = 'F',
  kFlush = 'H',
  kParse = 'P',
  kQuery = 'Q',
  kSync = 'S',
  kTerminate = 'X',
  kCopyDone = 'c',
  kCopyData = 'd',
  kCopyFail = 'f',
};
FrontendType DecodeFrontendType(char type);

// What BackendKeyData hands out, and a CancelRequest brings back.
struct BackendKey {
  int32_t process_id = 0;
  int32_t secret = 0;
  bool operator==(const BackendKey&) const = default;
};

using NamedValues = std::vector<std::pair<std::string, std::string>>;

struct StartupMessage {
  uint16_t minor_version = 0;  // The major version is 3.
  NamedValues parameters;
  std::vector<std::string> protocol_options;  // The names that begin with "_pq_.".
};
struct SslRequest {};
struct GssRequest {};
struct CancelRequest {
  BackendKey key;
};
using StartupPacket = std::variant<StartupMessage, SslRequest, GssRequest, CancelRequest>;
StartupPacket DecodeStartupPacket(std::string_view body);

// The settings in the start-up parameter "options": `-c name=value` and `--name=value`.
NamedValues DecodeCommandLineOptions(std::string_view options);

std::string_view DecodeQuery(std::string_view body);

struct Parse {
  std::string_view statement;
  std::string_view sql;
  std::vector<uint32_t> parameter_oids;  // 0 leaves a type to be inferred.
};
Parse DecodeParse(std::string_view body);

struct Bind {
  std::string_view portal;
  std::string_view statement;
  std::vector<Format> parameter_formats;
  std::vector<std::optional<std::string_view>> parameters;  // Text is not yet checked.
  std::vector<Format> result_formats;
};
// Fills `bind` in place, so that a caller can reuse its vectors.
void DecodeBind(std::string_view body, Bind& bind);

// The subject of Describe or Close.
struct Target {
  enum class Kind : uint8_t { kStatement, kPortal };
  Kind kind;
  std::string_view name;
};
Target DecodeTarget(std::string_view body);

struct Execute {
  std::string_view portal;
  uint32_t row_limit = 0;  // 0 means all.
};
Execute DecodeExecute(std::string_view body);

}  // namespace freshet::pg
