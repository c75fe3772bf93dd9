#include "sql/ksql/properties.h"
