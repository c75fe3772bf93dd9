// Turns CREATE INDEX into the definition of an index.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "sql/ast/statement.h"
#include "sql/binder/context.h"
#include "sql/binder/scope.h"

namespace freshet {

inline constexpr size_t kMaxIndexColumns = 32;

BoundCreate BindCreate(const ast::CreateIndex& create, BindContext& context);

// ON CONFLICT spells these too, to say which index it means.
Expr BindIndexExpression(const ast::Expr& written, const Scope& scope, BindContext& context);
Expr BindIndexPredicate(const ast::Expr& written, const Scope& scope, BindContext& context);

void CheckIndexable(Type type);

// "orders_shop_day_idx", cut to the length of a name, and numbered if that is taken.
std::string MakeUpName(std::string_view table, std::span<const std::string> columns,
                       std::string_view suffix,
                       const std::function<bool(const std::string&)>& is_taken);

}  // namespace freshet
