#include "server/cli/server.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include "server/cli/decoy_secret.h"
#include "server/cli/local_session.h"
#include "server/cli/stored_secrets.h"
#include "server/rest/ksql_routes.h"
#include "server/table_sink/table_target.h"

namespace freshet {
namespace {

std::unique_ptr<TlsIdentity> LoadTls(const ServerOptions& options) {
  if (options.tls_certificate.empty()) return nullptr;
  return std::make_unique<TlsIdentity>(TlsFiles{options.tls_certificate, options.tls_key});
}

}  // namespace

Server::Server(const ServerOptions& options)
    : socket_limits_(SocketLimitsWithin(RaiseDescriptorLimit())),
      tls_(LoadTls(options)),
      budget_(options.memory_bytes),
      store_({.directory = options.data}, budget_, clock_),
      workers_(options.workers),
      connector_(options, budget_),
      coordinator_({store_, budget_, workers_, connector_, clock_, options.max_backlog_bytes}),
      sessions_(socket_limits_.sessions),
      services_{coordinator_,
                connector_,
                budget_,
                clock_,
                locks_,
                sessions_,
                deliveries_,
                channels_,
                connector_.scratch(),
                &connector_.kafka_defaults()},
      deliveries_(
          {coordinator_, budget_, clock_, connector_.scratch(), [this](const RelationPtr& sink) {
             return sink->feed.kind == FeedKind::kTableSink ? MakeTableTarget(sink, services_)
                                                            : connector_.TargetOf(*sink);
           }}) {
  CheckStoredSecrets(*coordinator_.Current()->catalog, connector_.keyring(),
                     options.allows_lost_secrets);
  connector_.ReleaseAbandoned(*coordinator_.Current()->catalog);
  coordinator_.Start();
  if (!options.first_password.empty()) SetFirstPassword(options.first_password);
  PortOptions port = {.host = options.listen.host,
                      .port = options.listen.port,
                      .io_threads = options.workers,
                      .waiting_connections = socket_limits_.waiting,
                      .tls = tls_.get(),
                      .requires_tls = options.requires_tls,
                      .decoy_secret = LoadDecoySecret(options.data)};
  deliveries_.Start();
  sql_.emplace(port, services_);
  sql_address_ = {options.listen.host, sql_->port()};
  port.host = options.http.host;
  port.port = options.http.port;
  HttpRoutes routes = KsqlRoutes(services_);
  routes.routes.push_back(LivenessRoute());
  http_.emplace(port, std::move(routes), services_);  // Last, so that healthy means ready.
  spdlog::info("ready: SQL on {}, HTTP on {}, data in {}", ToString(sql_address_),
               ToString({options.http.host, http_->port()}), options.data.string());
}

void Server::ReloadTls() {
  if (!tls_) return spdlog::info("there is no TLS certificate to reload");
  try {
    tls_->Reload();
    spdlog::info("reloaded the TLS certificate");
  } catch (const SqlError& error) {
    spdlog::error("{}; keeping the old certificate", error.message());
  }
}

void Server::SetFirstPassword(const std::string& password) {
  const RelationPtr superuser = coordinator_.Current()->catalog->Find(kFirstRole);
  if (!superuser->role.verifier.empty()) return;
  const std::string verifier = pg::MakeScramVerifier(password).ToString();
  LocalSession(services_).Run(fmt::format("ALTER ROLE CURRENT_USER PASSWORD '{}'", verifier));
  spdlog::info("gave \"{}\" its first password", superuser->name);
}

}  // namespace freshet
