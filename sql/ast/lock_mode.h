// How strongly a table, a row or an advisory key is locked, and what to do if another has it.
#pragma once

#include <cstdint>

namespace freshet {

// PostgreSQL's modes of table locks. Those of rows conflict with each other as four of them do.
enum class LockMode : uint8_t {
  kAccessShare,
  kRowShare,
  kRowExclusive,
  kShareUpdateExclusive,
  kShare,
  kShareRowExclusive,
  kExclusive,
  kAccessExclusive,

  kForKeyShare = kAccessShare,
  kForShare = kRowShare,
  kForNoKeyUpdate = kExclusive,
  kForUpdate = kAccessExclusive,
};

// Where two clauses name one table, the later of these prevails.
enum class LockWait : uint8_t { kWait, kSkipLocked, kNoWait };

}  // namespace freshet
