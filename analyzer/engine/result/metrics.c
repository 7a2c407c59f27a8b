#include <string.h>

#include "base/macros.h"
#include "engine/connection.h"

const struct roce_metric roce_metrics[] = {
#define METRIC_ROW(key) {#key, offsetof(struct roce_counters, key)},
    ROCE_METRICS(METRIC_ROW)
#undef METRIC_ROW
};

const size_t roce_metric_count = ROCE_COUNT(roce_metrics);

uint64_t roce_metric_value(const struct roce_metric *metric, const struct roce_counters *counters)
{
    uint64_t value;

    memcpy(&value, (const char *)counters + metric->offset, sizeof value);
    return value;
}

void roce_counters_add(struct roce_counters *sum, const struct roce_counters *counters)
{
#define ADD_METRIC(key) sum->key += counters->key;
    ROCE_METRICS(ADD_METRIC)
#undef ADD_METRIC
    sum->unknown |= counters->unknown;
    sum->samples += counters->samples;
    sum->estimated |= counters->estimated;
    for (unsigned verb = 0; verb < ROCE_VERB_COUNT; verb++) {
        sum->completed[verb].messages += counters->completed[verb].messages;
        sum->completed[verb].bytes += counters->completed[verb].bytes;
    }
}

struct roce_work roce_counters_work(const struct roce_counters *counters)
{
    struct roce_work work = {0};

    for (unsigned verb = 0; verb < ROCE_VERB_COUNT; verb++) {
        work.messages += counters->completed[verb].messages;
        work.bytes += counters->completed[verb].bytes;
    }
    return work;
}

struct roce_counters roce_connection_counters(const struct roce_connection *connection)
{
    struct roce_counters sum = connection->ends[0].counters;

    roce_counters_add(&sum, &connection->ends[1].counters);
    return sum;
}
