#include "server/ksql/run_ksql.h"
