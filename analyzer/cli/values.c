#include "values.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>

#include "base/frame.h"
#include "base/macros.h"
#include "base/time.h"
#include "report/typed.h"

#define DIGITS "0123456789"

/* A slower link is a slip: "100" for "100G". */
#define LEAST_SPEED   UINT64_C(1000000)
#define MOST_SPEED    UINT64_C(1000000000000000)
#define MOST_EXPONENT 18

#define MINUTE (60 * ROCE_SECOND)
#define HOUR   (60 * MINUTE)
#define DAY    (24 * HOUR)
#define YEAR   (365 * DAY)

/* In two parts, since one double cannot hold a date to the nanosecond. */
struct decimal {
    uint64_t whole;
    double fraction;
};

bool parse_number(const char *text, uint64_t least, uint64_t most, uint64_t *number)
{
    struct roce_typed typed = roce_typed(text);
    bool hex = strncasecmp(typed.text, "0x", 2) == 0;
    const char *digits = hex ? typed.text + 2 : typed.text;
    if (!*digits || digits[strspn(digits, hex ? DIGITS "abcdefABCDEF" : DIGITS)])
        return false;
    errno = 0;
    *number = strtoull(digits, NULL, hex ? 16 : 10);
    return errno == 0 && *number >= least && *number <= most;
}

static bool append_digit(uint64_t *number, unsigned digit)
{
    return !__builtin_mul_overflow(*number, 10, number) &&
           !__builtin_add_overflow(*number, digit, number);
}

/*
 * A separator counts only before exactly three digits, and never after a lone zero. So "1,5" and
 * "0,500", which have a decimal comma, are refused rather than misread.
 */
static bool skip_whole_part(const char **text, uint64_t *whole)
{
    bool may_group = strspn(*text, DIGITS) <= 3;
    for (*whole = 0;; ++*text) {
        bool is_separator = (**text == ',' || **text == '_') && may_group && *whole > 0 &&
                            strspn(*text + 1, DIGITS) == 3;
        if (is_separator)
            continue;
        if (!isdigit((unsigned char)**text))
            return true;
        if (!append_digit(whole, (unsigned)(**text - '0')))
            return false;
    }
}

static bool skip_exponent(const char **text, struct decimal *value)
{
    const char *sign = *text + 1;
    if (tolower((unsigned char)**text) != 'e' ||
        !isdigit((unsigned char)sign[*sign == '+' || *sign == '-']))
        return true;

    char *end;
    long exponent = strtol(sign, &end, 10);
    if (exponent < -MOST_EXPONENT || exponent > MOST_EXPONENT)
        return false;
    double power = 1;
    for (long i = labs(exponent); i > 0; i--)
        power *= 10;
    double sum = (double)value->whole + value->fraction;
    sum = exponent < 0 ? sum / power : sum * power;
    if (sum >= (double)INT64_MAX)
        return false;
    *value = (struct decimal){(uint64_t)sum, sum - (double)(uint64_t)sum};
    *text = end;
    return true;
}

/*
 * Steps over a decimal and the spaces after it. strtod() would take "-1", "nan" and hex, and inside
 * Wireshark its decimal point is the locale's.
 */
static bool skip_decimal(const char **text, struct decimal *value)
{
    *text += **text == '+';
    if (!isdigit((unsigned char)(*text)[**text == '.']) || !skip_whole_part(text, &value->whole))
        return false;

    double digits = 0;
    double power = 1;
    if (**text == '.') {
        while (isdigit((unsigned char)*++*text)) {
            digits = digits * 10 + (**text - '0');
            power *= 10;
        }
    }
    value->fraction = digits / power;
    if (!skip_exponent(text, value))
        return false;
    *text += strspn(*text, " ");
    return true;
}

/* Rounds to the nearest. */
static bool multiply(struct decimal value, uint64_t unit, uint64_t *product)
{
    uint64_t part = (uint64_t)(value.fraction * (double)unit + 0.5);
    return !__builtin_mul_overflow(value.whole, unit, product) &&
           !__builtin_add_overflow(*product, part, product);
}

/* Steps over k, M, G, T or P, and returns that power of `step`; 1 if there is none. */
static uint64_t skip_multiplier(const char **text, unsigned step)
{
    static const char letters[] = "kmgtp";
    const char *letter = **text ? strchr(letters, tolower((unsigned char)**text)) : NULL;
    uint64_t power = 1;
    for (const char *at = letters; letter && at <= letter; at++)
        power *= step;
    *text += letter != NULL;
    return power;
}

/* `names` has a space before and after each. */
static bool is_one_of(const char *word, size_t length, const char *names)
{
    for (const char *name = names + 1; *name; name = strchr(name, ' ') + 1)
        if (strcspn(name, " ") == length && strncasecmp(name, word, length) == 0)
            return true;
    return false;
}

static bool is_nothing_or_one_of(const char *text, const char *names)
{
    return !*text || is_one_of(text, strlen(text), names);
}

bool parse_count(const char *text, uint64_t least, uint64_t most, uint64_t *count)
{
    struct roce_typed typed = roce_typed(text);
    const char *rest = typed.text;
    struct decimal value;
    if (parse_number(text, least, most, count))
        return true;
    if (!skip_decimal(&rest, &value))
        return false;

    /* "1.000" is a thousand to some and one to others. */
    uint64_t unit = skip_multiplier(&rest, 1000);
    bool is_whole = unit > 1 || !strchr(typed.text, '.') || strpbrk(typed.text, "eE");
    return is_whole && !*rest && multiply(value, unit, count) && *count >= least && *count <= most;
}

bool parse_size(const char *text, uint64_t least, uint64_t most, uint64_t *bytes)
{
    struct roce_typed typed = roce_typed(text);
    const char *rest = typed.text;
    struct decimal value;
    if (parse_number(text, least, most, bytes))
        return true;
    if (!skip_decimal(&rest, &value))
        return false;

    uint64_t unit = skip_multiplier(&rest, 1024);
    if (unit > 1)
        roce_skip_word(&rest, "i");
    return is_nothing_or_one_of(rest, " b byte bytes ") && multiply(value, unit, bytes) &&
           *bytes >= least && *bytes <= most;
}

bool parse_speed(const char *text, uint64_t *bits_per_second)
{
    /* sysfs and ibstatus add the lanes: "100 Gb/sec (4X EDR)". */
    struct roce_typed typed = roce_typed(text);
    char *lanes = strstr(typed.text, " (");
    if (lanes && typed.text[strlen(typed.text) - 1] == ')')
        *lanes = '\0';

    const char *rest = typed.text;
    struct decimal value;
    uint64_t speed;
    if (!skip_decimal(&rest, &value) || !multiply(value, skip_multiplier(&rest, 1000), &speed))
        return false;
    /* "GB/s" is bytes, and taking it for bits would make every pause eight times too long. */
    if (strncmp(rest, "B/s", 3) == 0 || speed < LEAST_SPEED || speed > MOST_SPEED ||
        !is_nothing_or_one_of(rest, " b b/s b/sec bps bit bits bit/s bits/s bit/sec bits/sec be e "
                                    "ig ige "))
        return false;
    *bits_per_second = speed;
    return true;
}

static bool parse_decimal(const char *text, const char *units, double *number)
{
    struct roce_typed typed = roce_typed(text);
    const char *rest = typed.text;
    struct decimal value;
    if (!skip_decimal(&rest, &value) || !is_nothing_or_one_of(rest, units))
        return false;
    *number = (double)value.whole + value.fraction;
    return true;
}

bool parse_factor(const char *text, double *factor)
{
    return parse_decimal(text, " x × ", factor) && *factor > 0;
}

bool parse_percent(const char *text, double *percent)
{
    return parse_decimal(text, " % ", percent);
}

/* Steps over a unit of time and the spaces after it. Returns its nanoseconds, or 0. */
static uint64_t skip_time_unit(const char **text)
{
    static const struct {
        const char *names;
        uint64_t ns;
    } units[] = {
        {" ns nsec nsecs nanosecond nanoseconds ", 1},
        {" us µs μs usec usecs microsecond microseconds ", 1000},
        {" ms msec msecs millisecond milliseconds ", ROCE_MILLISECOND},
        {" s sec secs second seconds ", ROCE_SECOND},
        {" m min mins minute minutes ", MINUTE},
        {" h hr hrs hour hours ", HOUR},
        {" d day days ", DAY},
        {" w week weeks ", 7 * DAY},
    };
    const char *word = *text;
    size_t length = strcspn(word, DIGITS " ");

    *text += length + strspn(word + length, " ");
    for (size_t i = 0; i < ROCE_COUNT(units); i++)
        if (is_one_of(word, length, units[i].names))
            return units[i].ns;
    return 0;
}

bool parse_time(const char *text, int64_t *ns)
{
    struct roce_typed typed = roce_typed(text);
    const char *rest = typed.text;
    uint64_t sum = 0;

    /* In "1h30m" each unit is smaller than the one before, and only a lone number may have none. */
    for (uint64_t larger = UINT64_MAX; *rest || larger == UINT64_MAX;) {
        struct decimal value;
        uint64_t part;
        if (!skip_decimal(&rest, &value))
            return false;
        uint64_t unit = !*rest && larger == UINT64_MAX ? ROCE_SECOND : skip_time_unit(&rest);
        if (unit == 0 || unit >= larger || !multiply(value, unit, &part) ||
            part > ROCE_TIME_MAX - sum)
            return false;
        sum += part;
        larger = unit;
    }
    *ns = (int64_t)sum;
    return true;
}

bool parse_seconds(const char *text, int64_t *ns)
{
    return parse_time(text, ns) && *ns <= YEAR;
}

bool parse_duration(const char *text, int64_t *ns)
{
    struct roce_typed typed = roce_typed(text);
    bool is_bare = !typed.text[strspn(typed.text, DIGITS ",_")];
    return parse_seconds(text, ns) && (!is_bare || *ns == 0);
}

bool means_all(const char *text)
{
    return strcasecmp(roce_typed(text).text, "all") == 0;
}
