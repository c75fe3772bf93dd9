// Makes plan nodes, with the types of their columns filled in. MakeScan is in sql/catalog.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sql/plan/plan.h"

namespace freshet {

Plan MakeValues(std::vector<Type> types, std::vector<std::vector<Expr>> rows);
Plan MakeSingleRow();  // What a SELECT without FROM reads.

// Its column has the type of `start`. For timestamps, `step` is an interval.
Plan MakeSeries(Expr start, Expr stop, Expr step);

Plan MakeFilter(Plan input, Expr predicate);
Plan MakeProject(Plan input, std::vector<Expr> exprs);

// A Project that gives the listed columns of `input`.
Plan MakeSelection(Plan input, std::span<const uint32_t> columns);

// Without keys, a cross join. The optimizer finds keys in a Filter above it.
Plan MakeJoin(Plan left, Plan right, std::vector<uint32_t> left_keys = {},
              std::vector<uint32_t> right_keys = {});

// Of any kind; the condition of an inner one becomes a Filter.
Plan MakeJoin(Plan left, Plan right, Join join);
Plan MakeJoin(JoinKind kind, Plan left, Plan right, Expr condition);

// Each call's argument has a type that its aggregate takes.
Plan MakeAggregate(Plan input, std::vector<uint32_t> keys, std::vector<AggregateCall> calls);
Plan MakeDistinct(Plan input);

// The inputs' columns have the same type ids. A modifier stays only where all inputs agree on it.
Plan MakeUnionAll(std::vector<Plan> inputs);

Plan MakeSort(Plan input, std::vector<SortKey> keys);
Plan MakeLimit(Plan input, std::optional<Expr> count, std::optional<Expr> offset);

Plan MakeWindow(Plan input, Window window);
Plan MakeTopN(Plan input, TopN top);

// `element_types` are those of the arrays' elements.
Plan MakeUnnest(Plan input, Unnest unnest, std::span<const Type> element_types);

SharedId NewSharedId();  // Unlike any other that this process has made.
Plan MakeLet(SharedId id, Plan shared, Plan result);
Plan MakeGet(SharedId id, std::vector<Type> types);  // Of all the shared columns.

// `step` has the types of `start`.
Plan MakeFixpoint(Fixpoint fixpoint, Plan start, Plan step);

// References to the columns of `plan`, for the expressions of a node above it.
Expr ColumnOf(const Plan& plan, uint32_t index);
std::vector<Expr> ColumnsOf(const Plan& plan);

inline uint32_t Width(const Plan& plan) { return static_cast<uint32_t>(plan.types.size()); }

}  // namespace freshet
