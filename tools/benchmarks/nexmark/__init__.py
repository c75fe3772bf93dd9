"""The Nexmark auction benchmark, read from Kafka by Freshet and by Flink."""
