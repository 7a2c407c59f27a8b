#ifndef ROCE_BASE_MACROS_H
#define ROCE_BASE_MACROS_H

#define ROCE_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define ROCE_MIN(a, b)    ((a) < (b) ? (a) : (b))
#define ROCE_MAX(a, b)    ((a) > (b) ? (a) : (b))

#define ROCE_LIKELY(condition)   __builtin_expect(!!(condition), 1)
#define ROCE_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define ROCE_PRINTF(format_index, first_index)                                                     \
    __attribute__((format(printf, format_index, first_index)))

#endif
