#include "wire/postgres/client.h"

#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <utility>

#include "sql/types/binary_numbers.h"
#include "sql/types/utf8.h"
#include "wire/postgres/client_login.h"
#include "wire/postgres/field_reader.h"
#include "wire/postgres/formats.h"

namespace freshet::pg {
namespace {

constexpr int32_t kClientVersionCode = 3 << 16;
constexpr int32_t kClientCancelCode = 1234 << 16 | 5678;
constexpr int32_t kClientTlsCode = 1234 << 16 | 5679;

constexpr size_t kReplyHeaderBytes = 1 + kLengthBytes;
constexpr size_t kClientBufferBytes = size_t{256} << 10;
constexpr size_t kMaxLoginReplyBytes = size_t{64} << 10;
constexpr size_t kMaxReplyBytes = size_t{1} << 30;  // PostgreSQL builds no larger message.
constexpr size_t kClientNonceBytes = 18;
constexpr std::chrono::milliseconds kNoticeableSilence{200};

Deadline After(std::chrono::seconds wait) { return std::chrono::steady_clock::now() + wait; }

std::string FirstPacket(int32_t code, std::string_view body) {
  std::string packet;
  SendNumber(static_cast<int32_t>(2 * kLengthBytes + body.size()), packet);
  SendNumber(code, packet);
  return packet.append(body);
}

SqlError NotPostgres() {
  return {SqlState::kProtocolViolation, "the answer is not in PostgreSQL's protocol"};
}

SqlError UnexpectedReply(char type) {
  return {SqlState::kProtocolViolation,
          fmt::format("the server sent an unexpected message of type {}", static_cast<int>(type))};
}

struct ServerError {
  SqlError error;
  bool ends_session;
};

std::map<char, std::string> ReadErrorParts(std::string_view body) {
  std::map<char, std::string> parts;
  FieldReader fields(body);
  while (const char code = fields.Byte()) parts[code] = MakePrintable(fields.String());
  return parts;
}

ServerError ReadServerError(std::string_view body) {
  std::map<char, std::string> parts = ReadErrorParts(body);
  const SqlState state = parts['C'].size() == 5 ? static_cast<SqlState>(PackSqlState(parts['C']))
                                                : SqlState::kConnectionFailure;
  return {SqlError(state, parts['M']).WithDetail(parts['D']).WithHint(parts['H']),
          parts['V'] != "ERROR"};
}

// With its context and its position, which the protocol counts in characters from 1.
SqlError ReadErrorIn(std::string_view sql, std::string_view body) {
  std::map<char, std::string> parts = ReadErrorParts(body);
  SqlError error = ReadServerError(body).error.WithContext(parts['W']);
  size_t character = 0;
  if (!absl::SimpleAtoi(parts['P'], &character) || character == 0) return error;
  return std::move(error).At(FirstCharacters(sql, character - 1).size());
}

std::vector<ResultColumn> ReadResultColumns(std::string_view body) {
  constexpr size_t kOriginBytes = 6;  // The table and the column.
  constexpr size_t kLayoutBytes = 8;  // The size, the modifier and the format.
  FieldReader fields(body);
  std::vector<ResultColumn> columns(fields.Uint16());
  for (ResultColumn& column : columns) {
    column.name = fields.String();
    fields.Bytes(kOriginBytes);
    column.type_oid = fields.Uint32();
    fields.Bytes(kLayoutBytes);
  }
  return columns;
}

ResultRow ReadResultRow(std::string_view body) {
  FieldReader fields(body);
  ResultRow row;
  row.values.resize(fields.Uint16());
  for (std::optional<std::string>& value : row.values) {
    const int32_t length = fields.Int32();
    if (length >= 0) value = fields.Bytes(static_cast<size_t>(length));
  }
  return row;
}

std::string QuoteWith(char quote, std::string_view text) {
  std::string quoted(1, quote);
  for (const char character : text) quoted.append(character == quote ? 2 : 1, character);
  return quoted + quote;
}

}  // namespace

int64_t ResultRow::Integer(size_t column) const {
  int64_t value = 0;
  if (!IsNull(column) && !absl::SimpleAtoi(Text(column), &value))
    throw SqlError(SqlState::kProtocolViolation, "the server sent text in place of a number");
  return value;
}

Client::Client(const ClientOptions& options, const CancelToken& cancel)
    : server_(fmt::format("{} at {}:{}", options.server_name, options.host, options.port)),
      input_(kClientBufferBytes) {
  try {
    Connect(options, cancel);
  } catch (const SqlError& error) {
    cancel.ThrowIfCancelled();
    const bool is_refusal = error.state() == SqlState::kInvalidPassword ||
                            error.state() == SqlState::kInvalidAuthorization ||
                            error.state() == SqlState::kInvalidCatalogName;
    throw SqlError(is_refusal ? error.state() : SqlState::kConnectionFailure,
                   fmt::format("could not connect to {}: {}", server_, error.message()))
        .WithDetail(error.detail())
        .WithHint(error.hint());
  }
}

// A server notices a closed connection only when it next uses it, which one that waits for a lock
// may not do for hours.
Client::~Client() {
  if (is_busy_ && !is_streaming_) Interrupt();
  try {
    patience_ = std::chrono::seconds(0);
    Send('X', "");
  } catch (const SqlError&) {
    return;  // It is gone already.
  }
}

void Client::Interrupt() const {
  if (socket_) socket_->SendAside(FirstPacket(kClientCancelCode, cancel_key_));
}

void Client::Connect(const ClientOptions& options, const CancelToken& cancel) {
  const Deadline deadline = After(kConnectPatience);
  socket_.emplace(options.host, options.port, deadline, cancel);
  if (options.tls != TlsMode::kDisable) NegotiateTls(options, deadline);

  std::map<std::string, std::string> settings = options.settings;
  settings["user"] = options.user;
  settings["database"] = options.database;
  std::string body;
  for (const auto& [name, value] : settings) body += fmt::format("{1}{0}{2}{0}", '\0', name, value);
  socket_->Send(FirstPacket(kClientVersionCode, body + '\0'), deadline);
  LogIn(options);
  is_ready_ = true;
  patience_ = kUsualPatience;
}

// Only one byte is read, so that nothing sent before the handshake can pass for encrypted.
void Client::NegotiateTls(const ClientOptions& options, Deadline deadline) {
  socket_->Send(FirstPacket(kClientTlsCode, ""), deadline);
  char answer = 0;
  if (socket_->Receive({&answer, 1}, deadline) == 0)
    throw SqlError(SqlState::kConnectionFailure, "the server does not answer");
  if (answer == 'N' && options.tls == TlsMode::kPrefer) return;
  if (answer == 'N') throw SqlError(SqlState::kConnectionFailure, "the server does not offer TLS");
  if (answer != 'S') throw NotPostgres();
  const bool has_roots = options.tls == TlsMode::kRequire && !options.root_certificates.empty();
  socket_->StartTls({.chain = has_roots || options.tls >= TlsMode::kVerifyCa,
                     .host = options.tls == TlsMode::kVerifyFull,
                     .roots = options.root_certificates},
                    deadline);
}

void Client::LogIn(const ClientOptions& options) {
  ClientLogin login(options.user, options.password, socket_->EndPoint(),
                    ToBase64(RandomBytes(kClientNonceBytes)));
  while (true) {
    const Frame message = NextReply();
    if (message.type == 'R') {
      if (const std::optional<std::string> reply = login.Answer(message.body)) Send('p', *reply);
    } else if (message.type == 'K') {
      cancel_key_ = message.body;
    } else if (message.type == 'Z' && login.is_accepted()) {
      return;
    } else {
      throw NotPostgres();
    }
  }
}

SqlError Client::Lost(const SqlError& cause) const {
  if (!is_ready_ || cause.state() == SqlState::kQueryCanceled) return cause;
  return {SqlState::kConnectionFailure,
          fmt::format("lost the connection to {}: {}", server_, cause.message())};
}

void Client::Send(char type, std::string_view body) {
  std::string message(1, type);
  SendNumber(static_cast<int32_t>(kLengthBytes + body.size()), message);
  try {
    socket_->Send(message.append(body), After(patience_.value_or(kUsualPatience)));
  } catch (const SqlError& error) {
    throw Lost(error);
  }
}

size_t Client::MissingBytes() const {
  const size_t held = end_ - begin_;
  if (held < kReplyHeaderBytes) return kReplyHeaderBytes - held;
  const size_t length = FieldReader({&input_[begin_ + 1], kLengthBytes}).Uint32();
  if (length < kLengthBytes || length > (is_ready_ ? kMaxReplyBytes : kMaxLoginReplyBytes))
    throw NotPostgres();
  return 1 + length - std::min(held, 1 + length);
}

// The buffer grows for a large message as its bytes arrive, and shrinks again after it.
void Client::MakeRoom(size_t missing_bytes) {
  if (begin_ > 0) std::memmove(input_.data(), input_.data() + begin_, end_ - begin_);
  end_ -= std::exchange(begin_, 0);
  if (end_ == input_.size()) {
    input_.resize(std::min(2 * end_, end_ + missing_bytes));
  } else if (input_.size() > kClientBufferBytes && end_ + missing_bytes <= kClientBufferBytes) {
    input_.resize(kClientBufferBytes);
    input_.shrink_to_fit();
  }
}

bool Client::AwaitMessage(Deadline deadline) {
  try {
    while (const size_t missing_bytes = MissingBytes()) {
      MakeRoom(missing_bytes);
      const size_t count = socket_->Receive(std::span(input_).subspan(end_), deadline);
      if (count == 0) return false;
      end_ += count;
      last_heard_ = std::chrono::steady_clock::now();
    }
    return true;
  } catch (const SqlError& error) {
    throw Lost(error);
  }
}

Frame Client::NextMessage() {
  while (!HasMessage()) {
    const Deadline heard_before = last_heard_;
    if (AwaitMessage(patience_ ? After(*patience_) : Deadline::max())) break;
    if (last_heard_ == heard_before)
      throw Lost(SqlError(SqlState::kConnectionFailure, "the server does not answer"));
  }
  FieldReader fields({&input_[begin_], end_ - begin_});
  const char type = fields.Byte();
  const std::string_view body = fields.Bytes(fields.Uint32() - kLengthBytes);
  begin_ += kReplyHeaderBytes + body.size();
  return {type, body};
}

// Passes over what a server may send at any time, and throws its errors.
Frame Client::NextReply() {
  while (true) {
    const Frame message = NextMessage();
    if (message.type == 'S') {
      FieldReader fields(message.body);
      if (fields.String() != "server_version") continue;
      const std::string_view version = fields.String();
      std::from_chars(version.data(), version.data() + version.size(), major_version_);
    } else if (message.type == 'E') {
      const auto [error, ends_session] = ReadServerError(message.body);
      is_busy_ = false;
      if (ends_session || !is_ready_) throw Lost(error);
      while (!is_streaming_ && NextMessage().type != 'Z') continue;
      throw SqlError(error);
    } else if (message.type != 'N' && message.type != 'A') {
      return message;
    }
  }
}

std::vector<ResultRow> Client::ReadUntilReady() {
  std::vector<ResultRow> rows;
  for (Frame message = NextReply(); message.type != 'Z'; message = NextReply()) {
    if (message.type == 'D') {
      rows.push_back(ReadResultRow(message.body));
    } else if (std::string_view("TCI12").find(message.type) == std::string_view::npos) {
      throw UnexpectedReply(message.type);
    }
  }
  is_busy_ = false;
  return rows;
}

std::vector<ResultRow> Client::Query(std::string_view sql) {
  is_busy_ = true;
  Send('Q', std::string(sql) + '\0');
  return ReadUntilReady();
}

std::vector<ResultRow> Client::Query(std::string_view sql,
                                     std::span<const std::string> parameters) {
  std::string parse = '\0' + std::string(sql) + '\0';
  SendNumber(int16_t{0}, parse);  // The server infers the types.

  std::string bind(2, '\0');  // The portal and the statement have no names.
  SendNumber(int16_t{1}, bind);
  SendNumber(static_cast<int16_t>(Format::kBinary), bind);
  SendNumber(static_cast<int16_t>(parameters.size()), bind);
  for (const std::string& parameter : parameters) {
    SendNumber(static_cast<int32_t>(parameter.size()), bind);
    bind += parameter;
  }
  SendNumber(int16_t{0}, bind);  // Results are text.

  std::string execute(1, '\0');
  SendNumber(int32_t{0}, execute);  // With no limit on rows.

  is_busy_ = true;
  Send('P', parse);
  Send('B', bind);
  Send('E', execute);
  Send('S', "");
  return ReadUntilReady();
}

ResultRow Client::QueryRow(std::string_view sql) {
  std::vector<ResultRow> rows = Query(sql);
  if (rows.size() != 1) {
    throw SqlError(SqlState::kCardinalityViolation,
                   fmt::format("{} gave {} rows for one", server_, rows.size()));
  }
  return std::move(rows[0]);
}

void Client::Run(std::string_view sql, ReplyListener& listener) {
  is_busy_ = true;
  Send('Q', std::string(sql) + '\0');
  std::optional<SqlError> failure;
  while (is_busy_) {
    if (!HasMessage() && !AwaitMessage(std::chrono::steady_clock::now() + kNoticeableSilence))
      listener.OnSilence();
    const auto [type, body] = NextMessage();
    switch (type) {
      case 'T':
        listener.OnColumns(ReadResultColumns(body));
        break;
      case 'D':
        listener.OnRow(ReadResultRow(body));
        break;
      case 'd':
        listener.OnCopyData(body);
        break;
      case 'C':
        listener.OnComplete(FieldReader(body).String());
        break;
      case 'N':
        listener.OnNotice(ReadErrorParts(body)['S'], ReadErrorIn(sql, body));
        break;
      case 'G':
        Send('f', std::string("this client sends no data") + '\0');
        break;
      case 'E':
        failure = ReadErrorIn(sql, body);
        has_ended_ = ReadServerError(body).ends_session;
        is_busy_ = !has_ended_;
        break;
      case 'Z':
        is_in_transaction_ = body != "I";
        is_busy_ = false;
        break;
      default:
        if (std::string_view("AHISc").find(type) == std::string_view::npos)
          throw UnexpectedReply(type);
    }
  }
  if (failure) throw SqlError(*failure);
}

void Client::StartCopy(std::string_view sql) {
  is_busy_ = true;
  Send('Q', std::string(sql) + '\0');
  const char type = NextReply().type;
  if (type != 'H' && type != 'W') throw UnexpectedReply(type);
  is_streaming_ = type == 'W';
}

std::optional<std::string_view> Client::NextCopyData() {
  const Frame message = NextReply();
  if (message.type == 'd') return message.body;
  // A server that shuts down ends replication with CommandComplete alone.
  if (message.type != 'c' && message.type != 'C') throw UnexpectedReply(message.type);
  if (!is_streaming_) ReadUntilReady();
  return std::nullopt;
}

std::string QuoteName(std::string_view name) { return QuoteWith('"', name); }
std::string QuoteText(std::string_view text) { return QuoteWith('\'', text); }

}  // namespace freshet::pg
