#include "server/cli/server.h"

#include <spdlog/spdlog.h>

namespace freshet {

Server::Server(const ServerOptions& options)
    : budget_(options.memory_bytes),
      store_({.directory = options.data}, budget_, clock_),
      workers_(options.workers),
      connector_(budget_),
      coordinator_(machinery()) {
  coordinator_.Start();
  sql_.emplace(options.listen.host, options.listen.port, coordinator_, connector_, budget_, clock_,
               /*io_threads=*/options.workers);
  sql_address_ = {options.listen.host, sql_->port()};
  http_.emplace(options.http.host, options.http.port);  // Last, so that healthy means ready.
  spdlog::info("ready: SQL on {}, HTTP on {}, data in {}", ToString(sql_address_),
               ToString({options.http.host, http_->port()}), options.data.string());
}

}  // namespace freshet
