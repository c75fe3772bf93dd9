// Keeps a web page of another origin from using a visitor's browser to run SQL here.
#pragma once

#include "wire/http/server_protocol.h"

namespace freshet {

// Throws 403 if a browser says that the request comes from a page that this host did not serve.
void RefuseOtherOrigins(const http::RequestHead& request, bool is_encrypted);

// For a request that has proved no password. Throws 403 unless its Host is an address or localhost.
// Whoever owns any other name can point it at this machine, and then their page has its origin.
void RefuseForeignHost(const http::RequestHead& request);

}  // namespace freshet
