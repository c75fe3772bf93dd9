types_uses = [runtime_dep]
types_dep = declare_dependency(
  link_with: static_library(
    'types',
    files(
      'arena.cc',
      'batch.cc',
      'column.cc',
    ),
    dependencies: types_uses,
  ),
  dependencies: types_uses,
)
