// The types that Flink SQL names, and the types at which its values meet.
#pragma once

#include <optional>

#include "sql/ast/name.h"
#include "sql/binder/context.h"
#include "sql/functions/flink_types.h"

namespace freshet {

// A name that Flink lacks is looked up as in PostgreSQL.
Type ResolveFlinkType(const ast::TypeName& name, const BindContext& context);

// The least type that holds the values of both. It is unknown if both are.
std::optional<Type> FlinkCommonType(Type first, Type second);

// With 38 digits at most. The scale gives up the excess, though it keeps 6 if it has them.
Type BoundedDecimal(DecimalShape shape);

inline Type MultisetType(Type element) { return MapType(element, TypeId::kInt32); }

}  // namespace freshet
