/* Feeding built frames to the library. */
#ifndef ROCE_TESTS_LIBRARY_FEEDING_H
#define ROCE_TESTS_LIBRARY_FEEDING_H

#include <criterion/criterion.h>
#include <rocescope/rocescope.h>

#include "support/builder.h"

static inline struct roce_raw_frame raw(struct roce_frame frame)
{
    return (struct roce_raw_frame){.size = sizeof(struct roce_raw_frame),
                                   .data = frame.data,
                                   .captured_length = frame.captured_length,
                                   .time_ns = frame.time_ns};
}

static inline struct roce_pkt *feed(struct roce_analysis *analysis, struct roce_frame frame)
{
    struct roce_raw_frame given = raw(frame);
    struct roce_error error;
    struct roce_pkt *pkt = roce_analysis_feed(analysis, &given, &error);
    cr_assert(pkt, "%s", error.message);
    return pkt;
}

static inline void expect_error(bool succeeded, const struct roce_error *error,
                                enum roce_error_code code, const char *words)
{
    cr_assert_not(succeeded, "no error about %s", words);
    cr_expect_eq(error->code, (int)code, "%s", error->message);
    cr_expect(strstr(error->message, words), "'%s' lacks '%s'", error->message, words);
}

#endif
