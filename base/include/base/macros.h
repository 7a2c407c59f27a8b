#ifndef ROCE_BASE_MACROS_H
#define ROCE_BASE_MACROS_H

#define ROCE_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define ROCE_MIN(a, b)    ((a) < (b) ? (a) : (b))
#define ROCE_MAX(a, b)    ((a) > (b) ? (a) : (b))

#define ROCE_LIKELY(condition)   __builtin_expect(!!(condition), 1)
#define ROCE_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* For the path of every packet, where a caller's constants let most of a function fall away. */
#define ROCE_INLINE static inline __attribute__((always_inline))
/* For what is off that path, and would only take its registers. */
#define ROCE_NOINLINE __attribute__((noinline))

#define ROCE_PRINTF(format_index, first_index)                                                     \
    __attribute__((format(printf, format_index, first_index)))

#endif
