#include "wire/mysql/connection.h"

#include <absl/strings/str_replace.h>
#include <errmsg.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <mysql.h>
#include <mysqld_error.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

// It needs mysql.h first.
#include <mariadb_rpl.h>

#include <cerrno>
#include <mutex>

#include "sql/types/utf8.h"

namespace freshet::mysql {
namespace {

constexpr int kCancelCheckMillis = 50;
constexpr unsigned long kMaxPacketBytes = 1UL << 30;  // The protocol's own limit.

// Not those that send the password as it is, or that prompt on the terminal.
constexpr const char* kLoginPlugins =
    "mysql_native_password,caching_sha2_password,sha256_password,client_ed25519";

// The library's callback for waiting carries no context.
thread_local Connection* calling_connection = nullptr;

SqlState StateOfError(unsigned number) {
  switch (number) {
    case ER_ACCESS_DENIED_ERROR:
      return SqlState::kInvalidPassword;
    case ER_DBACCESS_DENIED_ERROR:
    case ER_TABLEACCESS_DENIED_ERROR:
    case ER_COLUMNACCESS_DENIED_ERROR:
    case ER_SPECIFIC_ACCESS_DENIED_ERROR:
      return SqlState::kInsufficientPrivilege;
    case ER_BAD_DB_ERROR:
    case ER_NO_SUCH_TABLE:
      return SqlState::kUndefinedTable;
    case ER_LOCK_WAIT_TIMEOUT:
      return SqlState::kLockNotAvailable;
    default:
      return SqlState::kConnectionFailure;
  }
}

void InitializeLibrary() {
  static std::once_flag once;
  std::call_once(once, [] { mysql_library_init(0, nullptr, nullptr); });
}

}  // namespace

void Connection::Closer::operator()(st_mysql* handle) const { mysql_close(handle); }
void Connection::Closer::operator()(st_mysql_res* result) const { mysql_free_result(result); }

Connection::Connection(const Endpoint& endpoint, const CancelToken& cancel,
                       std::chrono::seconds patience)
    : cancel_(cancel),
      patience_(patience),
      address_(fmt::format("{}:{}", endpoint.host, endpoint.port)) {
  InitializeLibrary();
  handle_.reset(mysql_init(nullptr));
  if (!handle_) throw std::bad_alloc();
  Configure(endpoint);
  if (mysql_real_connect(Enter(), endpoint.host.c_str(), endpoint.user.c_str(),
                         endpoint.password.c_str(), nullptr, endpoint.port, nullptr, 0) == nullptr)
    Fail();
  if (endpoint.tls >= TlsMode::kRequired && mysql_get_ssl_cipher(handle_.get()) == nullptr) {
    throw SqlError(SqlState::kConnectionFailure,
                   fmt::format("the server at {} does not offer TLS", address_));
  }
  socket_ = fcntl(mysql_get_socket(handle_.get()), F_DUPFD_CLOEXEC, 0);
  if (socket_ < 0) throw SqlError(SqlState::kConnectionFailure, "too many open files");
  // Otherwise TLS would wait in the kernel, where no cancel reaches it.
  fcntl(socket_, F_SETFL, fcntl(socket_, F_GETFL) | O_NONBLOCK);
}

Connection::~Connection() {
  Enter();
  patience_ = {};
  if (result_) Interrupt();  // Freeing it would read all its rows.
  result_.reset();
  handle_.reset();
  close(socket_);
}

void Connection::Configure(const Endpoint& endpoint) {
  MYSQL* handle = handle_.get();
  const unsigned protocol = MYSQL_PROTOCOL_TCP;
  const unsigned off = 0;
  const my_bool on = 1;
  const auto seconds = static_cast<unsigned>(patience_.count());
  mysql_optionsv(handle, MYSQL_OPT_PROTOCOL, &protocol);
  mysql_optionsv(handle, MYSQL_OPT_LOCAL_INFILE, &off);
  mysql_optionsv(handle, MYSQL_OPT_CONNECT_TIMEOUT, &seconds);
  mysql_optionsv(handle, MYSQL_OPT_MAX_ALLOWED_PACKET, &kMaxPacketBytes);
  mysql_optionsv(handle, MYSQL_SET_CHARSET_NAME, "utf8mb4");
  mysql_optionsv(handle, MARIADB_OPT_RESTRICTED_AUTH, kLoginPlugins);
  mysql_optionsv(handle, MARIADB_OPT_IO_WAIT, &Connection::Wait);
  if (endpoint.tls != TlsMode::kDisabled) mysql_optionsv(handle, MYSQL_OPT_SSL_ENFORCE, &on);
  const auto verifies = static_cast<my_bool>(endpoint.tls == TlsMode::kVerified);
  mysql_optionsv(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verifies);
  if (verifies != 0 && !endpoint.root_certificate.empty())
    mysql_optionsv(handle, MYSQL_OPT_SSL_CA, endpoint.root_certificate.c_str());
}

int Connection::Wait(int socket, char is_read, int /*library_timeout*/) {
  Connection& self = *calling_connection;
  const auto deadline = std::chrono::steady_clock::now() + self.patience_;
  pollfd wanted{.fd = socket, .events = static_cast<short>(is_read != 0 ? POLLIN : POLLOUT)};
  while (!self.cancel_.cancelled() && std::chrono::steady_clock::now() < deadline) {
    if (poll(&wanted, 1, kCancelCheckMillis) > 0) return 1;
  }
  self.timed_out_ = true;
  errno = ETIMEDOUT;
  return 0;
}

st_mysql* Connection::Enter() {
  calling_connection = this;
  return handle_.get();
}

void Connection::Fail() const {
  cancel_.ThrowIfCancelled();
  if (timed_out_) {
    throw SqlError(
        SqlState::kConnectionFailure,
        fmt::format("the server at {} did not answer for {} s", address_, patience_.count()));
  }
  const char* cause = last_error() == 0 ? "it ended the connection" : mysql_error(handle_.get());
  throw SqlError(StateOfError(last_error()), fmt::format("could not {} the server at {}: {}",
                                                         socket_ < 0 ? "connect to" : "read from",
                                                         address_, MakePrintable(cause)));
}

bool Connection::is_mariadb() const { return mariadb_connection(handle_.get()) != 0; }
unsigned long Connection::version() const { return mysql_get_server_version(handle_.get()); }
unsigned Connection::last_error() const { return mysql_errno(handle_.get()); }
std::string_view Connection::last_state() const { return mysql_sqlstate(handle_.get()); }
std::string Connection::last_message() const { return MakePrintable(mysql_error(handle_.get())); }
uint64_t Connection::changed_rows() const { return mysql_affected_rows(handle_.get()); }

// Closing must then reset the connection. A server that is waiting to send does not notice an
// orderly end, and goes on holding its binlog file or its snapshot.
void Connection::Interrupt() const {
  const linger at_once{.l_onoff = 1, .l_linger = 0};
  setsockopt(socket_, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
  shutdown(socket_, SHUT_RDWR);
}

void Connection::StartQuery(std::string_view statement) {
  cancel_.ThrowIfCancelled();
  if (mysql_real_query(Enter(), statement.data(), statement.size()) != 0) Fail();
  result_.reset(mysql_use_result(handle_.get()));
  if (!result_ && last_error() != 0) Fail();
}

bool Connection::NextRow() {
  if (!result_) return false;
  Enter();
  row_ = mysql_fetch_row(result_.get());
  if (row_ == nullptr) {
    if (last_error() != 0) Fail();
    result_.reset();
    return false;
  }
  lengths_ = mysql_fetch_lengths(result_.get());
  return true;
}

void Connection::Execute(std::string_view statement) { Query(statement); }

std::vector<TextRow> Connection::Query(std::string_view statement) {
  std::vector<TextRow> rows;
  StartQuery(statement);
  while (NextRow()) {
    TextRow& row = rows.emplace_back(mysql_num_fields(result_.get()));
    for (size_t i = 0; i < row.size(); ++i) row[i] = field(i).value_or("");
  }
  return rows;
}

TextRow Connection::QueryRow(std::string_view statement) {
  std::vector<TextRow> rows = Query(statement);
  if (rows.empty()) {
    throw SqlError(SqlState::kConnectionFailure,
                   fmt::format("the server at {} gave no row for {}", address_, statement));
  }
  return std::move(rows.front());
}

void Connection::RequestBinlog(const std::string& file, uint32_t offset, uint32_t server_id) {
  const std::unique_ptr<MARIADB_RPL, decltype(&mariadb_rpl_close)> request(
      mariadb_rpl_init(Enter()), mariadb_rpl_close);
  if (!request) Fail();
  mariadb_rpl_optionsv(request.get(), MARIADB_RPL_FILENAME, file.c_str(), file.size());
  mariadb_rpl_optionsv(request.get(), MARIADB_RPL_START, static_cast<unsigned long>(offset));
  mariadb_rpl_optionsv(request.get(), MARIADB_RPL_SERVER_ID, server_id);
  if (mariadb_rpl_open(request.get()) != 0) Fail();
}

// The library's own reader of events allocates for each, and knows only some of MySQL's.
std::string_view Connection::NextEvent() {
  const unsigned long size = mysql_net_read_packet(Enter());
  if (size == packet_error || size == 0 || handle_->net.read_pos[0] != 0) Fail();
  return {reinterpret_cast<const char*>(handle_->net.read_pos) + 1, size - 1};
}

std::string QuoteName(std::string_view name) {
  return '`' + absl::StrReplaceAll(std::string(name), {{"`", "``"}}) + '`';
}

void AppendQuotedText(std::string_view text, std::string& out) {
  out += '\'';
  for (size_t quote = text.find('\''); quote != std::string_view::npos; quote = text.find('\'')) {
    out.append(text.substr(0, quote)).append("''");
    text.remove_prefix(quote + 1);
  }
  out.append(text) += '\'';
}

std::string QuoteText(std::string_view text) {
  std::string quoted;
  AppendQuotedText(text, quoted);
  return quoted;
}

std::string_view CharsetOfCollation(unsigned collation) {
  const MARIADB_CHARSET_INFO* charset = mariadb_get_charset_by_nr(collation);
  return charset == nullptr ? "" : charset->csname;
}

}  // namespace freshet::mysql
