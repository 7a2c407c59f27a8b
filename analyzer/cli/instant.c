#include "instant.h"

#include <ctype.h>
#include <time.h>

#include "base/macros.h"
#include "base/time.h"
#include "report/typed.h"
#include "values.h"

#define DIGITS      "0123456789"
#define DAY_SECONDS 86400
#define DAY_NS      (DAY_SECONDS * ROCE_SECOND)

/* No capture lasts ten years, so a longer time without a plus sign counts from 1970. */
#define LONGEST_OFFSET_NS (3650 * DAY_NS)

/* Reports cut their times to microseconds. */
#define PRINTED_DECIMALS 6
#define PRINTED_CUT_NS   999

/* Moves on only if the text begins in this form. */
static bool skip_form(const char **text, const char *form, struct tm *parts)
{
    struct tm read = *parts;
    const char *rest = strptime(*text, form, &read);
    if (rest) {
        *text = rest;
        *parts = read;
    }
    return rest != NULL;
}

static int64_t skip_fraction(const char **text)
{
    int64_t ns = 0;
    if ((**text == '.' || **text == ',') && isdigit((unsigned char)(*text)[1]))
        for (int64_t unit = ROCE_SECOND / 10; isdigit((unsigned char)*++*text); unit /= 10)
            ns += (**text - '0') * unit;
    return ns;
}

/* "03:08:44.6" or "03:08". Returns the time from midnight, or -1. */
static int64_t skip_clock(const char **text, bool is_compact)
{
    struct tm parts = {0};
    bool has_seconds = skip_form(text, is_compact ? "%H%M%S" : "%H:%M:%S", &parts);
    if (!has_seconds && !skip_form(text, "%H:%M", &parts))
        return -1;
    return ((parts.tm_hour * 60 + parts.tm_min) * 60 + parts.tm_sec) * ROCE_SECOND +
           (has_seconds ? skip_fraction(text) : 0);
}

/* Takes the rest of the text: nothing, "Z", "UTC", "+02:00" or "UTC-0500". */
static bool parse_zone(const char *text, int64_t *east_ns)
{
    struct tm parts = {0};
    text += strspn(text, " ");
    if (!roce_skip_word(&text, "UTC") && !roce_skip_word(&text, "GMT"))
        roce_skip_word(&text, "Z");
    skip_form(&text, "%z", &parts);
    *east_ns = parts.tm_gmtoff * ROCE_SECOND;
    return !*text;
}

static bool parse_date(const char *text, struct instant *instant)
{
    struct tm parts = {0};
    bool is_compact = strspn(text, DIGITS) == strlen("20261225") && text[8] == 'T';
    if (!skip_form(&text, is_compact ? "%Y%m%d" : "%Y-%m-%d", &parts) &&
        !skip_form(&text, "%b %d, %Y", &parts))
        return false;

    int day = parts.tm_mday;
    time_t midnight = timegm(&parts); /* turns 30 February into a day in March */
    int64_t clock_ns = 0;
    int64_t east_ns;
    text += strspn(text, "Tt ");
    if (isdigit((unsigned char)*text))
        clock_ns = skip_clock(&text, is_compact);
    if (parts.tm_mday != day || midnight < 0 || midnight >= ROCE_TIME_MAX / ROCE_SECOND ||
        clock_ns < 0 || !parse_zone(text, &east_ns))
        return false;
    *instant = (struct instant){INSTANT_DATE, .ns = midnight * ROCE_SECOND + clock_ns - east_ns};
    return true;
}

static bool parse_clock(const char *text, struct instant *instant)
{
    int64_t clock_ns = strspn(text, DIGITS) > 0 ? skip_clock(&text, false) : -1;
    int64_t east_ns;
    if (clock_ns < 0 || !parse_zone(text, &east_ns))
        return false;
    *instant = (struct instant){INSTANT_CLOCK, .ns = clock_ns - east_ns, .is_local = !*text};
    return true;
}

/* A date in milliseconds, microseconds or nanoseconds, which its number of digits tells apart. */
static bool parse_fine_timestamp(const char *text, int64_t *ns)
{
    uint64_t number;
    size_t digits = strspn(text, DIGITS);
    uint64_t unit = digits >= 18 ? 1 : digits >= 15 ? 1000 : ROCE_MILLISECOND;
    if (digits < 12 || !parse_number(text, 0, ROCE_TIME_MAX / unit, &number))
        return false;
    *ns = (int64_t)(number * unit);
    return true;
}

static bool parse_elapsed(const char *text, struct instant *instant)
{
    bool is_marked_date = roce_skip_word(&text, "@");
    int64_t ns;
    if (!parse_fine_timestamp(text, &ns) && !parse_time(text, &ns))
        return false;
    bool is_date = is_marked_date || (*text != '+' && ns > LONGEST_OFFSET_NS);
    *instant = (struct instant){is_date ? INSTANT_DATE : INSTANT_OFFSET, .ns = ns};
    return true;
}

bool parse_instant(const char *text, struct instant *instant)
{
    struct roce_typed typed = roce_typed(text);
    if (!parse_elapsed(typed.text, instant) && !parse_date(typed.text, instant) &&
        !parse_clock(typed.text, instant))
        return false;

    const char *point = strchr(typed.text, '.');
    if (point && strspn(point + 1, DIGITS) == PRINTED_DECIMALS && instant->ns % 1000 == 0)
        instant->cut_ns = PRINTED_CUT_NS;
    return true;
}

/* Of the days on which the clock shows this time, the one that is nearest to the first frame. */
static int64_t clock_time(const struct instant *instant, int64_t origin_ns)
{
    time_t origin = (time_t)(origin_ns / ROCE_SECOND);
    struct tm parts;
    bool has_offset = instant->is_local && localtime_r(&origin, &parts);
    int64_t utc_ns = instant->ns - (has_offset ? parts.tm_gmtoff * ROCE_SECOND : 0);

    int64_t ahead_ns = ((utc_ns - origin_ns) % DAY_NS + DAY_NS) % DAY_NS;
    return origin_ns + (ahead_ns > DAY_NS / 2 ? ahead_ns - DAY_NS : ahead_ns);
}

int64_t instant_time(const struct instant *instant, int64_t origin_ns)
{
    if (instant->kind == INSTANT_CLOCK)
        return clock_time(instant, origin_ns);
    if (instant->kind == INSTANT_OFFSET)
        return origin_ns + ROCE_MIN(instant->ns, ROCE_TIME_MAX - origin_ns);
    return instant->ns;
}
