#include "wire/postgres/frontend_messages.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "sql/types/sql_error.h"
#include "sql/types/utf8.h"
#include "wire/postgres/field_reader.h"

namespace freshet::pg {
namespace {

constexpr uint16_t kMajorVersion = 3;

// Requests that take the place of a protocol version.
constexpr uint16_t kSpecialMajorVersion = 1234;
constexpr uint16_t kCancelRequest = 5678;
constexpr uint16_t kSslRequest = 5679;
constexpr uint16_t kGssRequest = 5680;

std::string_view ReadText(FieldReader& reader) {
  const std::string_view text = reader.String();
  CheckValidText(text);
  return text;
}

void ReadFormats(FieldReader& reader, std::vector<Format>& formats) {
  formats.clear();
  for (uint16_t left = reader.Uint16(); left > 0; --left) {
    const uint16_t code = reader.Uint16();
    if (code > static_cast<uint16_t>(Format::kBinary)) {
      throw SqlError(SqlState::kInvalidParameterValue,
                     fmt::format("unsupported format code: {}", code));
    }
    formats.push_back(static_cast<Format>(code));
  }
}

StartupMessage ReadStartupMessage(FieldReader& reader, uint16_t minor_version) {
  StartupMessage message{.minor_version = minor_version};
  for (std::string_view name = ReadText(reader); !name.empty(); name = ReadText(reader)) {
    const std::string_view value = ReadText(reader);
    if (name.starts_with("_pq_.")) {
      message.protocol_options.emplace_back(name);
    } else {
      message.parameters.emplace_back(name, value);
    }
  }
  return message;
}

StartupPacket ReadStartupPacket(FieldReader& reader) {
  const uint16_t major = reader.Uint16();
  const uint16_t minor = reader.Uint16();
  if (major == kMajorVersion) return ReadStartupMessage(reader, minor);
  if (major == kSpecialMajorVersion) {
    if (minor == kSslRequest) return SslRequest{};
    if (minor == kGssRequest) return GssRequest{};
    if (minor == kCancelRequest) {
      return CancelRequest{{.process_id = reader.Int32(), .secret = reader.Int32()}};
    }
  }
  throw SqlError(
      SqlState::kFeatureNotSupported,
      fmt::format("unsupported frontend protocol {}.{}: server supports 3.0 to 3.0", major, minor));
}

// Words are separated by spaces, and a backslash takes the next character as it is.
std::vector<std::string> SplitWords(std::string_view line) {
  std::vector<std::string> words;
  bool in_word = false;
  for (size_t at = 0; at < line.size(); ++at) {
    if (std::isspace(static_cast<unsigned char>(line[at])) != 0) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (line[at] == '\\' && at + 1 < line.size()) ++at;
    words.back() += line[at];
  }
  return words;
}

}  // namespace

FrontendType DecodeFrontendType(char type) {
  const auto decoded = static_cast<FrontendType>(type);
  switch (decoded) {
    case FrontendType::kBind:
    case FrontendType::kClose:
    case FrontendType::kDescribe:
    case FrontendType::kExecute:
    case FrontendType::kFunctionCall:
    case FrontendType::kFlush:
    case FrontendType::kParse:
    case FrontendType::kQuery:
    case FrontendType::kSync:
    case FrontendType::kTerminate:
    case FrontendType::kCopyDone:
    case FrontendType::kCopyData:
    case FrontendType::kCopyFail:
      return decoded;
  }
  throw SqlError(SqlState::kProtocolViolation,
                 fmt::format("invalid frontend message type {}", static_cast<uint8_t>(type)));
}

StartupPacket DecodeStartupPacket(std::string_view body) {
  FieldReader reader(body);
  StartupPacket packet = ReadStartupPacket(reader);
  reader.ExpectEnd();
  return packet;
}

NamedValues DecodeCommandLineOptions(std::string_view options) {
  const std::vector<std::string> words = SplitWords(options);
  NamedValues settings;
  for (size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    std::string assignment;
    if (word == "-c" && at + 1 < words.size()) {
      assignment = words[++at];
    } else if (word.starts_with("-c") || word.starts_with("--")) {
      assignment = word.substr(2);
    }
    const size_t equals = assignment.find('=');
    if (equals == std::string::npos) {
      throw SqlError(SqlState::kSyntaxError,
                     fmt::format("invalid command-line argument for server process: {}", words[at]))
          .WithHint("Write each setting as -c name=value.");
    }
    std::string name = assignment.substr(0, equals);
    std::ranges::replace(name, '-', '_');
    settings.emplace_back(std::move(name), assignment.substr(equals + 1));
  }
  return settings;
}

std::string_view DecodeQuery(std::string_view body) {
  FieldReader reader(body);
  const std::string_view sql = ReadText(reader);
  reader.ExpectEnd();
  return sql;
}

Parse DecodeParse(std::string_view body) {
  FieldReader reader(body);
  Parse parse{.statement = ReadText(reader), .sql = ReadText(reader)};
  for (uint16_t left = reader.Uint16(); left > 0; --left) {
    parse.parameter_oids.push_back(static_cast<uint32_t>(reader.Int32()));
  }
  reader.ExpectEnd();
  return parse;
}

void DecodeBind(std::string_view body, Bind& bind) {
  FieldReader reader(body);
  bind.portal = ReadText(reader);
  bind.statement = ReadText(reader);
  ReadFormats(reader, bind.parameter_formats);
  bind.parameters.clear();
  for (uint16_t left = reader.Uint16(); left > 0; --left) {
    const int32_t length = reader.Int32();
    if (length == -1) {
      bind.parameters.emplace_back(std::nullopt);
    } else {
      bind.parameters.emplace_back(reader.Bytes(static_cast<uint32_t>(length)));
    }
  }
  ReadFormats(reader, bind.result_formats);
  reader.ExpectEnd();

  const size_t formats = bind.parameter_formats.size();
  if (formats > 1 && formats != bind.parameters.size()) {
    throw SqlError(SqlState::kProtocolViolation,
                   fmt::format("bind message has {} parameter formats but {} parameters", formats,
                               bind.parameters.size()));
  }
}

Target DecodeTarget(std::string_view body) {
  FieldReader reader(body);
  const char kind = reader.Byte();
  if (kind != 'S' && kind != 'P') {
    throw SqlError(SqlState::kProtocolViolation,
                   fmt::format("invalid message subtype {}", static_cast<uint8_t>(kind)));
  }
  const Target target{kind == 'S' ? Target::Kind::kStatement : Target::Kind::kPortal,
                      ReadText(reader)};
  reader.ExpectEnd();
  return target;
}

Execute DecodeExecute(std::string_view body) {
  FieldReader reader(body);
  const std::string_view portal = ReadText(reader);
  const int32_t row_limit = reader.Int32();
  reader.ExpectEnd();
  return {portal, static_cast<uint32_t>(std::max(row_limit, 0))};
}

}  // namespace freshet::pg
