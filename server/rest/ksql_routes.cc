#include "server/rest/ksql_routes.h"

#include <utility>

#include "server/rest/errors.h"
#include "server/rest/inserts_route.h"
#include "server/rest/query_route.h"
#include "server/rest/statements_route.h"
#include "server/rest/status_routes.h"

namespace freshet {

HttpRoutes KsqlRoutes(const Services& services) {
  std::vector<HttpRoute> routes = QueryRoutes(services);
  routes.push_back(StatementsRoute(services));
  routes.push_back(InsertsRoute());
  for (HttpRoute& route : StatusRoutes(services)) routes.push_back(std::move(route));
  return {std::move(routes), [](const SqlError& error, HttpExchange& exchange) {
            WriteError(GenericError(ErrorCodeOf(exchange), error), exchange);
          }};
}

}  // namespace freshet
