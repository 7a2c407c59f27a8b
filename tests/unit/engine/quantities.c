#include <criterion/criterion.h>
#include <stdlib.h>

#include "engine/latency.h"
#include "report/units.h"

Test(quantities, have_three_digits_and_the_right_unit)
{
    cr_expect_str_eq(roce_count_text(1234567).text, "1,234,567");
    cr_expect_str_eq(roce_bytes_text(1023).text, "1023 B");
    cr_expect_str_eq(roce_bytes_text(1048575).text, "1.00 MiB");
    cr_expect_str_eq(roce_bytes_text(UINT64_MAX).text, "16.0 EiB");
    cr_expect_str_eq(roce_duration_text(999600).text, "1.00 ms");
    cr_expect_str_eq(roce_duration_text(INT64_C(7200000000000)).text, "120 min");
    cr_expect_str_eq(roce_duration_text(ROCE_UNKNOWN).text, "-");
    cr_expect_str_eq(roce_rate_text(roce_rate(1250, 100)).text, "100 Gb/s");
    cr_expect_eq(roce_rate(1250, 0), ROCE_UNKNOWN);
}

Test(quantities, a_share_is_none_or_all_only_if_it_is)
{
    cr_expect_str_eq(roce_share_text(0, 7).text, "0%");
    cr_expect_str_eq(roce_share_text(1, 100000).text, "<0.1%");
    cr_expect_str_eq(roce_share_text(99999, 100000).text, ">99.9%");
    cr_expect_str_eq(roce_share_text(7, 7).text, "100%");
}

Test(quantities, percentiles_are_within_a_thirtieth_at_any_scale)
{
    for (int64_t unit = 1; unit <= 10000000; unit *= 10) {
        struct roce_histogram histogram = {0};

        for (int64_t i = 1; i <= 1000; i++)
            roce_histogram_add(&histogram, i * unit);

        struct roce_latency latency = roce_histogram_summary(&histogram);

        cr_expect_eq(latency.min_ns, unit);
        cr_expect_eq(latency.max_ns, 1000 * unit);
        cr_expect_eq(latency.mean_ns, 1001 * unit / 2);
        cr_expect_leq(llabs(latency.p50_ns - 500 * unit), 500 * unit / 30);
        cr_expect_leq(llabs(latency.p99_ns - 990 * unit), 990 * unit / 30);
    }
}
