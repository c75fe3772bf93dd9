subscription_uses = [flink_dep]
subscription_dep = declare_dependency(
  link_with: static_library(
    'subscription',
    files(
      'change_rows.cc',
      'channel.cc',
      'channels.cc',
      'live_rows.cc',
      'push_query.cc',
      'push_subscription.cc',
      'standing.cc',
      'subscribe.cc',
      'topic.cc',
      'topic_subscription.cc',
    ),
    dependencies: subscription_uses,
  ),
  dependencies: subscription_uses,
)
