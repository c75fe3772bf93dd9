// Tells the INSERTs that a network thread may try by itself. With the commit that follows, which it
// need not wait for either, such a write wakes no thread of the pool.
#pragma once

#include "sql/binder/bound_statement.h"

namespace freshet {

// Whether it writes a few given rows, and can wait for nothing but a lock or the look-up of a key.
// Those two throw WouldWait (lock_table.h) in a transaction that is impatient.
bool IsQuickInsert(const BoundStatement& statement);

}  // namespace freshet
