#include "report/units.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/macros.h"
#include "base/time.h"

struct scale {
    unsigned step;
    const char *units[7];
};

struct roce_text roce_count_text(uint64_t count)
{
    struct roce_text result;
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    char *out = result.text;

    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    *out = '\0';
    return result;
}

static struct roce_text three_digits(double value, const char *unit)
{
    struct roce_text result;
    int decimals = value < 9.995 ? 2 : value < 99.95 ? 1 : 0;

    /* Not "%f", whose decimal point follows the locale of the program that this is linked into. */
    uint64_t factor = decimals == 2 ? 100 : decimals == 1 ? 10 : 1;
    uint64_t scaled = (uint64_t)(value * (double)factor + 0.5);

    if (decimals)
        snprintf(result.text, sizeof result.text, "%" PRIu64 ".%0*" PRIu64 " %s", scaled / factor,
                 decimals, scaled % factor, unit);
    else
        snprintf(result.text, sizeof result.text, "%" PRIu64 " %s", scaled, unit);
    return result;
}

static struct roce_text scaled_text(uint64_t amount, const struct scale *scale)
{
    struct roce_text result;
    double value = (double)amount;
    unsigned unit = 0;

    for (; value >= scale->step - 0.5 && unit + 1 < ROCE_COUNT(scale->units) &&
           scale->units[unit + 1];
         unit++)
        value /= scale->step;
    if (unit)
        return three_digits(value, scale->units[unit]);
    snprintf(result.text, sizeof result.text, "%" PRIu64 " %s", amount, scale->units[0]);
    return result;
}

struct roce_text roce_bytes_text(uint64_t bytes)
{
    static const struct scale scale = {1024, {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}};

    return scaled_text(bytes, &scale);
}

struct roce_text roce_duration_text(int64_t ns)
{
    static const struct scale scale = {1000, {"ns", "us", "ms", "s"}};
    static const struct {
        double from_seconds;
        double seconds;
        const char *unit;
    } long_units[] = {{3 * 86400.0, 86400, "d"}, {3 * 3600.0, 3600, "h"}, {600, 60, "min"}};
    double seconds = (double)ns / 1e9;

    if (ns < 0)
        return (struct roce_text){"-"};
    for (size_t i = 0; i < ROCE_COUNT(long_units); i++) {
        if (seconds >= long_units[i].from_seconds)
            return three_digits(seconds / long_units[i].seconds, long_units[i].unit);
    }
    return scaled_text((uint64_t)ns, &scale);
}

struct roce_text roce_rate_text(int64_t bits_per_second)
{
    static const struct scale scale = {1000, {"b/s", "kb/s", "Mb/s", "Gb/s", "Tb/s", "Pb/s"}};

    return bits_per_second < 0 ? (struct roce_text){"-"}
                               : scaled_text((uint64_t)bits_per_second, &scale);
}

struct roce_text roce_share_text(uint64_t part, uint64_t whole)
{
    struct roce_text result;

    if (!whole)
        return (struct roce_text){"-"};

    double exact = 1000.0 * (double)part / (double)whole;
    uint64_t tenths = (uint64_t)(ROCE_MIN(exact, 1e15) + 0.5);

    if (part && !tenths)
        return (struct roce_text){"<0.1%"};
    if (part < whole && tenths == 1000)
        return (struct roce_text){">99.9%"};
    if (tenths % 1000 == 0)
        snprintf(result.text, sizeof result.text, "%" PRIu64 "%%", tenths / 10);
    else
        snprintf(result.text, sizeof result.text, "%" PRIu64 ".%" PRIu64 "%%", tenths / 10,
                 tenths % 10);
    return result;
}

struct roce_phrase roce_phrase(const char *format, ...)
{
    struct roce_phrase phrase;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(phrase.text, sizeof phrase.text, format, arguments);
    va_end(arguments);
    return phrase;
}

struct roce_phrase roce_plural(uint64_t count, const char *noun)
{
    return roce_phrase("%s %s%s", roce_count_text(count).text, noun, count == 1 ? "" : "s");
}

struct roce_phrase roce_date_text(int64_t ns)
{
    time_t seconds = (time_t)(ns / ROCE_SECOND);
    struct tm parts;
    char date[32];
    if (!gmtime_r(&seconds, &parts) || !strftime(date, sizeof date, "%F %T", &parts))
        return roce_phrase("-");
    return roce_phrase("%s.%06d UTC", date, (int)(ns % ROCE_SECOND / 1000));
}
