#include "draw/wording.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#define NS_DIGITS 9

static const struct roce_text unknown = {"-"};

void words_add(struct roce_phrase *words, const char *format, ...)
{
    struct roce_phrase item;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(item.text, sizeof item.text, format, arguments);
    va_end(arguments);
    *words = roce_phrase("%s%s%s", words->text, *words->text ? ", " : "", item.text);
}

struct roce_text plain_number(int64_t number)
{
    struct roce_text result = unknown;
    if (number >= 0)
        snprintf(result.text, sizeof result.text, "%" PRId64, number);
    return result;
}

struct roce_text short_count(int64_t count)
{
    if (count < 10000)
        return plain_number(count);

    struct roce_text result;
    const char *prefix = "kMGTPE";
    double value = (double)count / 1000;
    for (; value >= 999.5; prefix++)
        value /= 1000;
    int decimals = value < 9.995 ? 2 : value < 99.95 ? 1 : 0;
    snprintf(result.text, sizeof result.text, "%.*f%c", decimals, value, *prefix);
    return result;
}

struct roce_text short_bytes(int64_t bytes)
{
    return bytes < 0 ? unknown : roce_bytes_text((uint64_t)bytes);
}

struct roce_text per_second(double rate)
{
    struct roce_text result = unknown;
    if (rate > 0 && rate < 0.95)
        snprintf(result.text, sizeof result.text, "%.1f/s", ROCE_MAX(rate, 0.1));
    else if (rate >= 0)
        snprintf(result.text, sizeof result.text, "%.8s/s",
                 short_count((int64_t)ROCE_MIN(rate + 0.5, 1e18)).text);
    return result;
}

struct roce_text percentage(double share)
{
    if (share < 0)
        return unknown;
    return roce_share_text((uint64_t)(ROCE_MIN(share, 1) * ROCE_SECOND), ROCE_SECOND);
}

struct roce_phrase end_words(const struct roce_address *address, int32_t number)
{
    return roce_phrase("%s/%s", roce_address_text(address).text, plain_number(number).text);
}

int32_t end_number(const struct roce_connection *connection, size_t end)
{
    const struct roce_end *it = &connection->ends[end];
    return connection->transport == ROCE_TRANSPORT_IWARP ? it->source_port : it->qpn;
}

struct roce_phrase finding_words(enum roce_finding_kind kind)
{
    const struct roce_finding_type *type = &roce_finding_types[kind];
    return type->cause ? roce_phrase("%s:%s", type->id, type->cause) : roce_phrase("%s", type->id);
}

struct roce_phrase moment_words(int64_t ns, int64_t origin_ns, int decimals)
{
    if (ns < 0)
        return roce_phrase("-");

    int64_t shown = origin_ns < 0 ? ns : ROCE_MAX(ns - origin_ns, 0);
    time_t seconds = (time_t)(shown / ROCE_SECOND);
    struct roce_phrase fraction = roce_phrase(".%0*" PRId64, NS_DIGITS, shown % ROCE_SECOND);
    struct tm parts;

    fraction.text[decimals ? decimals + 1 : 0] = '\0';
    if (origin_ns >= 0 || !localtime_r(&seconds, &parts))
        return roce_phrase("+%" PRId64 "%s", (int64_t)seconds, fraction.text);
    return roce_phrase("%02d:%02d:%02d%s", parts.tm_hour, parts.tm_min, parts.tm_sec,
                       fraction.text);
}
