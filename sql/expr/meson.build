expr_uses = [functions_dep]
expr_dep = declare_dependency(
  link_with: static_library(
    'expr',
    files(
      'analyze.cc',
      'build.cc',
      'can_fail.cc',
      'evaluate.cc',
      'fold.cc',
      'lambdas.cc',
      'operands.cc',
      'print.cc',
      'reg_casts.cc',
      'zone_dependence.cc',
    ),
    dependencies: expr_uses,
  ),
  dependencies: expr_uses,
)
