#include "server/cli/stored_secrets.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <string>

#include "sql/types/sql_error.h"

namespace freshet {

void CheckStoredSecrets(const Catalog& catalog, Keyring& keyring, bool may_be_lost) {
  for (const auto& [id, relation] : catalog.relations()) {
    try {
      for (const auto& [option, sealed] : relation->sealed) keyring.Open(sealed);
    } catch (const SqlError& error) {
      const std::string problem =
          fmt::format("{} \"{}.{}\" is unusable: {}", KindName(relation->kind), relation->schema,
                      relation->name, error.message());
      if (!may_be_lost) {
        throw SqlError(error.state(),
                       problem +
                           "; give the key that it was stored under with --secret-key-file, or "
                           "start with --allow-lost-secrets and set it again");
      }
      spdlog::warn("{}", problem);
    }
  }
}

}  // namespace freshet
