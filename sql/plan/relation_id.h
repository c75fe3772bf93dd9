// How plans and storage name a relation.
#pragma once

#include <cstdint>

namespace freshet {

// Never reused. Those below kFirstUserRelation are built in.
enum class RelationId : uint32_t {};
inline constexpr RelationId kFirstUserRelation{16384};

// Numbers the nodes of one stored plan, from 1, and so names their state.
enum class OperatorId : uint16_t {};

}  // namespace freshet
