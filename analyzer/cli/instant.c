#include "instant.h"

#include <ctype.h>
#include <stdlib.h>
#include <time.h>

#include "values.h"

#define NS_PER_SECOND 1000000000

/* Digit by digit, since a double cannot hold a date to the nanosecond. Returns the rest. */
static const char *add_fraction(const char *text, long long seconds, int64_t *ns)
{
    if (seconds < 0 || seconds >= ROCE_TIME_MAX / NS_PER_SECOND)
        return NULL;
    *ns = seconds * NS_PER_SECOND;
    if (*text != '.')
        return text;
    for (int64_t unit = NS_PER_SECOND / 10; isdigit((unsigned char)*++text); unit /= 10)
        *ns += (*text - '0') * unit;
    return text;
}

static bool parse_exact_seconds(const char *text, int64_t *ns)
{
    char *end;
    long long seconds = strtoll(text, &end, 10);
    const char *rest = isdigit((unsigned char)*text) ? add_fraction(end, seconds, ns) : NULL;
    return rest && !*rest;
}

static bool parse_date(const char *text, int64_t *ns)
{
    struct tm date = {0};
    const char *rest = strptime(text, "%Y-%m-%d", &date);
    rest = rest && (*rest == 'T' || *rest == ' ') ? strptime(rest + 1, "%H:%M:%S", &date) : NULL;
    rest = rest ? add_fraction(rest, timegm(&date), ns) : NULL;
    return rest && (!*rest || strcmp(rest, "Z") == 0 || strcmp(rest, " UTC") == 0);
}

bool parse_instant(const char *text, struct instant *instant)
{
    instant->is_absolute = text[0] == '@' ? parse_exact_seconds(text + 1, &instant->ns)
                                          : parse_date(text, &instant->ns);
    return instant->is_absolute || parse_exact_seconds(text, &instant->ns) ||
           parse_duration(text, &instant->ns);
}
