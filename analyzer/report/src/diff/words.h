/* What the two formats of a diff call things. */
#ifndef ROCE_REPORT_DIFF_WORDS_H
#define ROCE_REPORT_DIFF_WORDS_H

#include "report/diff.h"
#include "report/wording.h"

struct measure_words {
    const char *key;
    const char *noun;
    const char *heading; /* in the table of pairs */
    double scale;        /* from the figure to the unit of the key */
    struct roce_text (*text)(double value);
};

extern const struct measure_words roce_measure_words[ROCE_MEASURE_COUNT];

struct doubt_words {
    const char *key;
    const char *reason;
};

extern const struct doubt_words roce_doubt_words[ROCE_DOUBT_COUNT];
extern const char *const roce_change_names[ROCE_CHANGE_COUNT];
extern const char *const roce_run_names[ROCE_RUNS];

/* Every row has those of traffic, and a job or a target some more. */
bool roce_shows_measure(const struct roce_diff_row *row, enum roce_measure measure);

/* "-" where the run has none. */
struct roce_text roce_figure_text(const struct roce_diff_row *row, enum roce_measure measure,
                                  enum roce_run run);

/* Such as "A lossy link at 192.0.2.1 [lossy-link]". May hold the names of points. */
struct roce_sentence roce_trouble_title(const struct roce_diff *diff,
                                        const struct roce_trouble *trouble);

struct roce_phrase roce_diff_job_name(const struct roce_diff *diff,
                                      const struct roce_diff_job *job);
struct roce_phrase roce_diff_target_name(const struct roce_diff_target *target);

/* The verdict and its first reason. */
struct roce_sentence roce_diff_summary(const struct roce_diff *diff);

#endif
