/* Why a summary cannot be read. */
#ifndef SUMMARY_PROBLEM_H
#define SUMMARY_PROBLEM_H

#include <stdbool.h>

#include "base/macros.h"

enum problem_kind {
    PROBLEM_NONE,
    PROBLEM_SYSTEM,
    PROBLEM_FOREIGN,
    PROBLEM_CUT,
    PROBLEM_DAMAGED, /* its bytes */
    PROBLEM_INVALID, /* its records */
    PROBLEM_NEWER,
};

struct problem {
    enum problem_kind kind;
    char detail[256];
};

/* Both keep the first problem, and return false. */
ROCE_PRINTF(3, 4)
bool roce_problem_set(struct problem *problem, enum problem_kind kind, const char *format, ...);
bool roce_problem_memory(struct problem *problem);

#endif
