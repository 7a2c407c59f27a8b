/* A line from date(1), in its usual forms. */
#include <ctype.h>

#include "base/time.h"
#include "book.h"

#define FIRST_SECOND 1000000000
#define LAST_SECOND  4000000000

/* Each goes on after the seconds and their fraction with a zone, and some then with the year. */
static const struct {
    const char *format;
    bool ends_with_year;
} forms[] = {
    {"%Y-%m-%dT%T", false},     {"%Y-%m-%d %T", false},
    {"%a, %d %b %Y %T", false}, {"%a %d %b %Y %I:%M:%S %p", false},
    {"%a %d %b %Y %T", false},  {"%a %b %d %I:%M:%S %p", true},
    {"%a %b %d %T", true},      {"%a %d %b %T", true},
};

static const char *read_fraction(const char *at, int64_t *ns)
{
    *ns = 0;
    if (*at != '.' && *at != ',')
        return at;
    for (int64_t unit = ROCE_SECOND / 10; isdigit((unsigned char)*++at); unit /= 10)
        *ns += (*at - '0') * unit;
    return at;
}

/* A zone's name does not say where it is, but two dates in it still give an interval. */
static const char *read_zone(const char *at, struct tm *zone, bool *is_known)
{
    const char *end = strptime(at, " %z", zone);

    at += strspn(at, " ");
    *is_known = end || strncmp(at, "UTC", 3) == 0 || strncmp(at, "GMT", 3) == 0;
    while (!end && isupper((unsigned char)*at))
        at++;
    return end ? end : at;
}

static bool make_date(int64_t seconds, int64_t fraction_ns, struct date *date)
{
    if (seconds < FIRST_SECOND || seconds > LAST_SECOND)
        return false;
    date->ns = seconds * ROCE_SECOND + fraction_ns;
    return true;
}

bool read_date(const char *line, struct date *date)
{
    int64_t fraction_ns;
    char *end;
    const int64_t seconds = strtoll(line, &end, 10);

    date->has_zone = true;
    if (!*read_fraction(end, &fraction_ns))
        return make_date(seconds, fraction_ns, date);
    for (size_t i = 0; i < ROCE_COUNT(forms) && strchr(line, ':') != strrchr(line, ':'); i++) {
        struct tm time = {0};
        struct tm zone = {0};
        const char *at = strptime(line, forms[i].format, &time);

        if (at)
            at = read_zone(read_fraction(at, &fraction_ns), &zone, &date->has_zone);
        if (at && forms[i].ends_with_year)
            at = strptime(at, " %Y", &time);
        if (at && !*at)
            return make_date(timegm(&time) - zone.tm_gmtoff, fraction_ns, date);
    }
    return false;
}
