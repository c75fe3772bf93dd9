// inet: an IPv4 or IPv6 address with the length of its network's prefix.
#pragma once

#include <string>
#include <string_view>

#include "sql/types/arena.h"

namespace freshet {

// The bytes are the address's length, the network, the prefix length and the address, so that their
// order is PostgreSQL's.
struct Inet {
  std::string_view address() const;  // 4 or 16 bytes, in network order.
  int prefix_length() const;

  std::string_view bytes;
};

Inet MakeInet(std::string_view address, int prefix_length, Arena& arena);

Inet ParseInet(std::string_view text, Arena& arena);  // Throws 22P02.

void AppendInetHost(Inet value, std::string& out);
void AppendInet(Inet value, std::string& out);  // With its prefix length, unless that is all of it.

}  // namespace freshet
