access_uses = [binder_dep]
access_dep = declare_dependency(
  link_with: static_library(
    'access',
    files(
      'access_edit.cc',
      'authorize.cc',
      'databases.cc',
      'grants.cc',
      'owners.cc',
      'roles.cc',
    ),
    dependencies: access_uses,
  ),
  dependencies: access_uses,
)
