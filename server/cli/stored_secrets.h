// Finds out at the start whether the key fits the secrets that the data directory holds.
#pragma once

#include "server/connectors/keyring.h"
#include "sql/catalog/catalog.h"

namespace freshet {

// Throws for the first that it does not open. If `may_be_lost`, it logs each of those instead.
void CheckStoredSecrets(const Catalog& catalog, Keyring& keyring, bool may_be_lost);

}  // namespace freshet
