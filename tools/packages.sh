# shellcheck shell=bash
# shellcheck disable=SC2034 # The scripts that source this file use the lists.
# Every Debian 12 package that the project needs, and how the scripts install and use them.

BUILD_PACKAGES=(
  ccache g++ meson mold ninja-build pkg-config tzdata
  libabsl-dev libboost1.81-dev libcli11-dev libfmt-dev libgmock-dev libgtest-dev libicu-dev
  libmimalloc-dev libpcre2-dev libpq-dev librdkafka-dev libre2-dev librocksdb-dev libsimdjson-dev
  libedit-dev libspdlog-dev
  libcurl4-openssl-dev libprotobuf-dev libprotoc-dev libssl-dev libutf8proc-dev libxxhash-dev
  libmariadb-dev libnghttp2-dev libsnappy-dev libzstd-dev zlib1g-dev
)
CLIENT_PACKAGES=(kcat postgresql-client-15)
SERVICE_PACKAGES=(
  default-jdk-headless mariadb-server maven postgresql-15 python3-confluent-kafka python3-psycopg
  python3-pymysql
)
BENCH_PACKAGES=(wrk)
TEST_PACKAGES=(
  curl libpostgresql-jdbc-java python3-psycopg2 python3-pytest python3-pytest-timeout
  python3-sqlalchemy python3-venv
)
LINT_PACKAGES=(clang-format-16 clang-tidy-16 git mypy python3-psycopg python3-venv shellcheck)

install_packages() {
  local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  for package in "$@"; do
    if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed ]]; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]} > 0)) || return 0

  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  echo "Installing ${missing[*]}" >&2
  "${apt[@]}" update >&2
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2
}

# Runs a module under tools/. Debian's Python packages serve only Debian's interpreter.
exec_module() {
  PYTHONPATH=$(realpath "$(dirname "${BASH_SOURCE[0]}")") exec /usr/bin/python3 -u -m "$@"
}
