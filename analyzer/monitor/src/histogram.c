#include "histogram.h"

#include "base/time.h"
#include "report/units.h"

void roce_counts_add(struct histogram_counts *sum, uint64_t ns)
{
    for (unsigned bound = 0; bound < BOUNDS; bound++)
        sum->below[bound] += ns <= (uint64_t)FIRST_BOUND_NS << bound;
    sum->count++;
    sum->sum_ns += ns;
}

void roce_counts_add_histogram(struct histogram_counts *sum, const struct roce_histogram *more)
{
    uint64_t count = 0;
    unsigned bucket = 0;

    if (!more->samples)
        return;
    for (unsigned bound = 0; bound < BOUNDS; bound++) {
        while (roce_histogram_bucket_start(bucket) < (int64_t)FIRST_BOUND_NS << bound)
            count += more->buckets[bucket++];
        sum->below[bound] += count;
    }
    sum->count += more->samples;
    sum->sum_ns += more->sum_ns;
}

void roce_write_histogram(struct roce_printer *printer, const char *name, struct roce_labels labels,
                          const struct histogram_counts *counts)
{
    struct roce_phrase bucket = roce_phrase("%s_bucket", name);
    size_t last = 0;

    if (!counts->count)
        return;
    while (labels.at[last].name)
        last++;
    labels.at[last].name = "le";
    for (unsigned bound = 0; bound < BOUNDS; bound++) {
        long long ns = (long long)FIRST_BOUND_NS << bound;
        struct roce_phrase seconds = roce_phrase("%lld.%09lld", ns / ROCE_SECOND, ns % ROCE_SECOND);

        labels.at[last].value = seconds.text;
        roce_prometheus_sample(printer, bucket.text, &labels, counts->below[bound]);
    }
    labels.at[last].value = "+Inf";
    roce_prometheus_sample(printer, bucket.text, &labels, counts->count);
    labels.at[last].name = NULL;
    roce_prometheus_seconds(printer, roce_phrase("%s_sum", name).text, &labels, counts->sum_ns);
    roce_prometheus_sample(printer, roce_phrase("%s_count", name).text, &labels, counts->count);
}
