#include "wire/postgres/client_socket.h"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <future>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "wire/postgres/tls_end_point.h"

namespace freshet::pg {
namespace {

constexpr std::chrono::milliseconds kCancelCheckInterval{50};
constexpr int kAsideWaitMillis = 250;
constexpr size_t kTlsReadAheadBytes = size_t{128} << 10;

// A peer that has vanished is noticed after a minute, even in a wait that has no deadline.
constexpr int kProbeIdleSeconds = 30;
constexpr int kProbeIntervalSeconds = 10;
constexpr int kProbeCount = 3;

SqlError SocketFailure(std::string cause) {
  return {SqlState::kConnectionFailure, std::move(cause)};
}

SqlError SystemFailure(int code) { return SocketFailure(std::generic_category().message(code)); }
SqlError ClosedByServer() { return SocketFailure("the server closed the connection"); }

std::string TakeTlsError() {
  const unsigned long code = ERR_peek_error();
  const char* reason = ERR_reason_error_string(code);
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
  return reason != nullptr ? reason : "unknown error";
}

struct PeerAddress {
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }

  sockaddr_storage storage{};
  socklen_t length = 0;
};

std::vector<PeerAddress> LookUpHost(const std::string& host, uint16_t port) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found))
    throw SocketFailure(fmt::format("could not resolve the host name: {}", gai_strerror(code)));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
  std::vector<PeerAddress> addresses;
  for (; found != nullptr; found = found->ai_next) {
    PeerAddress& address = addresses.emplace_back();
    address.length = found->ai_addrlen;
    std::memcpy(&address.storage, found->ai_addr, found->ai_addrlen);
  }
  return addresses;
}

// getaddrinfo cannot be interrupted, so it runs on a thread that can be left behind.
std::vector<PeerAddress> ResolveHost(const std::string& host, uint16_t port, Deadline deadline,
                                     const CancelToken& cancel) {
  std::packaged_task task([host, port] { return LookUpHost(host, port); });
  std::future<std::vector<PeerAddress>> addresses = task.get_future();
  std::thread(std::move(task)).detach();
  while (addresses.wait_for(kCancelCheckInterval) != std::future_status::ready) {
    cancel.ThrowIfCancelled();
    if (std::chrono::steady_clock::now() >= deadline)
      throw SocketFailure("could not resolve the host name in time");
  }
  return addresses.get();
}

int OpenSocketFor(const PeerAddress& address) {
  return socket(address.storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

void TrustRoots(SSL_CTX* context, const std::string& roots) {
  if (roots.empty()) {
    SSL_CTX_set_default_verify_paths(context);
    return;
  }
  if (roots.find("-----BEGIN") == std::string::npos) {
    if (SSL_CTX_load_verify_file(context, roots.c_str()) == 1) return;
    throw SocketFailure("could not read the file of root certificates: " + TakeTlsError());
  }
  const std::unique_ptr<BIO, int (*)(BIO*)> text(
      BIO_new_mem_buf(roots.data(), static_cast<int>(roots.size())), BIO_free);
  size_t count = 0;
  while (X509* certificate = PEM_read_bio_X509(text.get(), nullptr, nullptr, nullptr)) {
    X509_STORE_add_cert(SSL_CTX_get_cert_store(context), certificate);
    X509_free(certificate);
    ++count;
  }
  const std::string cause = TakeTlsError();
  if (count == 0) throw SocketFailure("could not read the root certificate: " + cause);
}

}  // namespace

struct ClientSocket::Impl {
  Impl(std::string name, const CancelToken& token) : host(std::move(name)), cancel(token) {}
  ~Impl() { Close(); }

  void Close() {
    if (descriptor >= 0) close(std::exchange(descriptor, -1));
  }

  // False at the deadline.
  bool Await(int16_t events, Deadline deadline) const {
    while (true) {
      cancel.ThrowIfCancelled();
      const auto left = deadline - std::chrono::steady_clock::now();
      if (left <= left.zero()) return false;
      const auto wait =
          std::min(std::chrono::ceil<std::chrono::milliseconds>(left), kCancelCheckInterval);
      pollfd watched{.fd = descriptor, .events = events};
      if (poll(&watched, 1, static_cast<int>(wait.count())) > 0) return true;
    }
  }

  // Returns an errno.
  int Connect(Deadline deadline) {
    Close();
    descriptor = OpenSocketFor(peer);
    if (descriptor < 0) return errno;
    if (connect(descriptor, peer.get(), peer.length) != 0 && errno != EINPROGRESS) return errno;
    if (!Await(POLLOUT, deadline)) return ETIMEDOUT;
    int code = 0;
    socklen_t length = sizeof code;
    getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &code, &length);
    return code;
  }

  void Set(int level, int option, int value) const {
    setsockopt(descriptor, level, option, &value, sizeof value);
  }

  // After a call that moved no bytes and returned `result`: what to wait for before the next.
  int16_t Blocker(ssize_t result, int16_t plain_events) const {
    const int code = errno;
    if (!tls) {
      if (result == 0) throw ClosedByServer();
      if (code != EAGAIN && code != EINTR) throw SystemFailure(code);
      return plain_events;
    }
    switch (SSL_get_error(tls.get(), static_cast<int>(result))) {
      case SSL_ERROR_WANT_READ:
        return POLLIN;
      case SSL_ERROR_WANT_WRITE:
        return POLLOUT;
      case SSL_ERROR_ZERO_RETURN:
        throw ClosedByServer();
      case SSL_ERROR_SYSCALL:
        throw code == 0 ? ClosedByServer() : SystemFailure(code);
      default:
        throw TlsFailure();
    }
  }

  SqlError TlsFailure() const {
    const std::string cause = TakeTlsError();
    const long verdict = SSL_get_verify_result(tls.get());
    if (verdict == X509_V_OK || SSL_get_verify_mode(tls.get()) == SSL_VERIFY_NONE)
      return SocketFailure("TLS failed: " + cause);
    return SocketFailure(fmt::format("the server's certificate was refused: {}",
                                     X509_verify_cert_error_string(verdict)));
  }

  // OpenSSL gives one record a call, and the caller wants all that is at hand.
  ssize_t ReadRecords(std::span<char> space) const {
    size_t total = 0;
    size_t count = 0;
    ERR_clear_error();
    while (total < space.size() &&
           SSL_read_ex(tls.get(), space.data() + total, space.size() - total, &count) == 1)
      total += count;
    return static_cast<ssize_t>(total);
  }

  ssize_t WriteRecords(std::string_view bytes) const {
    size_t count = 0;
    ERR_clear_error();
    SSL_write_ex(tls.get(), bytes.data(), bytes.size(), &count);
    return static_cast<ssize_t>(count);
  }

  std::string host;
  const CancelToken& cancel;
  PeerAddress peer;
  int descriptor = -1;
  std::unique_ptr<SSL, void (*)(SSL*)> tls{nullptr, SSL_free};
};

ClientSocket::ClientSocket(std::string host, uint16_t port, Deadline deadline,
                           const CancelToken& cancel)
    : impl_(std::make_unique<Impl>(std::move(host), cancel)) {
  const std::vector<PeerAddress> addresses = ResolveHost(impl_->host, port, deadline, cancel);
  int code = EHOSTUNREACH;
  for (size_t i = 0; i < addresses.size() && code != 0; ++i) {
    // An address that swallows packets leaves time for the others.
    const Deadline now = std::chrono::steady_clock::now();
    impl_->peer = addresses[i];
    code = impl_->Connect(now + (deadline - now) / static_cast<int64_t>(addresses.size() - i));
  }
  if (code != 0) throw SystemFailure(code);
  impl_->Set(IPPROTO_TCP, TCP_NODELAY, 1);
  impl_->Set(SOL_SOCKET, SO_KEEPALIVE, 1);
  impl_->Set(IPPROTO_TCP, TCP_KEEPIDLE, kProbeIdleSeconds);
  impl_->Set(IPPROTO_TCP, TCP_KEEPINTVL, kProbeIntervalSeconds);
  impl_->Set(IPPROTO_TCP, TCP_KEEPCNT, kProbeCount);
}

ClientSocket::~ClientSocket() = default;

void ClientSocket::StartTls(const TlsChecks& checks, Deadline deadline) {
  const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context(SSL_CTX_new(TLS_client_method()),
                                                             SSL_CTX_free);
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  // The protocol's own framing shows when a stream was cut short.
  SSL_CTX_set_options(context.get(), SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_read_ahead(context.get(), 1);
  SSL_CTX_set_default_read_buffer_len(context.get(), kTlsReadAheadBytes);
  if (checks.chain) {
    TrustRoots(context.get(), checks.roots);
    SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  }

  impl_->tls.reset(SSL_new(context.get()));
  SSL* tls = impl_->tls.get();
  SSL_set_fd(tls, impl_->descriptor);
  const char* host = impl_->host.c_str();
  ASN1_OCTET_STRING* address = a2i_IPADDRESS(host);
  if (address == nullptr) SSL_set_tlsext_host_name(tls, host);
  ASN1_OCTET_STRING_free(address);
  if (checks.host && SSL_set1_host(tls, host) != 1) throw impl_->TlsFailure();

  ERR_clear_error();
  for (int result = SSL_connect(tls); result != 1; result = SSL_connect(tls)) {
    if (!impl_->Await(impl_->Blocker(result, POLLIN), deadline)) throw SystemFailure(ETIMEDOUT);
  }
}

std::string ClientSocket::EndPoint() const {
  X509* certificate = impl_->tls ? SSL_get0_peer_certificate(impl_->tls.get()) : nullptr;
  return certificate != nullptr ? EndPointOf(certificate) : std::string();
}

void ClientSocket::Send(std::string_view bytes, Deadline deadline) {
  while (!bytes.empty()) {
    const ssize_t count = impl_->tls
                              ? impl_->WriteRecords(bytes)
                              : send(impl_->descriptor, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count > 0) {
      bytes.remove_prefix(static_cast<size_t>(count));
    } else if (!impl_->Await(impl_->Blocker(count, POLLOUT), deadline)) {
      throw SystemFailure(ETIMEDOUT);
    }
  }
}

size_t ClientSocket::Receive(std::span<char> space, Deadline deadline) {
  impl_->cancel.ThrowIfCancelled();
  while (true) {
    const ssize_t count = impl_->tls ? impl_->ReadRecords(space)
                                     : recv(impl_->descriptor, space.data(), space.size(), 0);
    if (count > 0) return static_cast<size_t>(count);
    if (!impl_->Await(impl_->Blocker(count, POLLIN), deadline)) return 0;
  }
}

void ClientSocket::SendAside(std::string_view bytes) const noexcept {
  const int descriptor = OpenSocketFor(impl_->peer);
  if (descriptor < 0) return;
  pollfd watched{.fd = descriptor, .events = POLLOUT};
  const bool is_under_way =
      connect(descriptor, impl_->peer.get(), impl_->peer.length) == 0 || errno == EINPROGRESS;
  if (is_under_way && poll(&watched, 1, kAsideWaitMillis) > 0)
    send(descriptor, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  close(descriptor);
}

}  // namespace freshet::pg
