/* The errors in a job's log, and what the capture shows of them, in words. */
#ifndef REPORT_WORDING_LOG_H
#define REPORT_WORDING_LOG_H

#include "report/log_answers.h"
#include "report/wording.h"

const char *roce_log_program_id(enum roce_log_program program);
const char *roce_log_outcome_id(enum roce_log_outcome outcome);

/* How many errors there are, and in what; or which lines were looked for in vain. */
struct roce_sentence roce_log_overview(const struct roce_log_contents *log);

/* Who logged what, and about which ends. */
struct roce_sentence roce_log_error_text(const struct roce_log_error *error);

/* In a few words; what the capture shows of its first error; and what to do, which may be empty. */
struct roce_sentence roce_log_title(const struct roce_log_answers *answers,
                                    const struct roce_log_answer *answer);
struct roce_sentence roce_log_summary(const struct roce_log_answers *answers,
                                      const struct roce_log_answer *answer);
struct roce_sentence roce_log_advice(const struct roce_log_answer *answer);

#endif
