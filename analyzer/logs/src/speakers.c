/* Tells apart the processes whose lines are mixed in one file. */
#include <ctype.h>

#include "base/macros.h"
#include "state.h"

void conclude(struct roce_log *log, struct speaker *speaker)
{
    if (speaker->begun.count)
        add_error(log, &speaker->begun);
    speaker->begun = (struct roce_log_error){0};
}

void conclude_all(struct roce_log *log)
{
    for (size_t i = 0; i < ROCE_MIN(log->speakers_met, SPEAKERS); i++)
        conclude(log, &log->speakers[i]);
    log->speakers_met = 0;
    log->latest_ucx = NULL;
    log->has_dumps = false;
}

static struct speaker *speaker_with(struct roce_log *log, uint64_t key)
{
    for (size_t i = 0; i < ROCE_MIN(log->speakers_met, SPEAKERS); i++)
        if (log->speaker_keys[i] == key)
            return &log->speakers[i];

    size_t place = log->speakers_met++ % SPEAKERS;
    conclude(log, &log->speakers[place]);
    log->speaker_keys[place] = key;
    log->speakers[place] = (struct speaker){0};
    return &log->speakers[place];
}

/* In a shape, 9 stands for a digit. Returns its length if the text begins so, and else 0. */
static size_t fits(const char *text, const char *shape)
{
    size_t i = 0;

    while (shape[i] && (shape[i] == '9' ? isdigit((unsigned char)text[i]) : text[i] == shape[i]))
        i++;
    return shape[i] ? 0 : i;
}

/* The length of what differs between the lines of one process: a time, or the stream's name. */
static size_t passing_part(const char *text)
{
    static const char *const shapes[] = {"9999-99-99", "99:99:99", "stdout", "stderr"};
    size_t whole = strspn(text, DIGITS);
    size_t length = whole && fits(text + whole, ".999999") ? whole : 0;

    for (size_t i = 0; i < ROCE_COUNT(shapes) && !length; i++)
        length = fits(text, shapes[i]);
    if (length && (fits(text + length, ".9") || fits(text + length, ",9")))
        length += 1 + strspn(text + length + 1, DIGITS);
    return length;
}

/* Whatever a launcher puts in front of a line names the process, once the time is taken out. */
struct speaker *speaker_by_prefix(struct roce_log *log, const char *line, const char *message)
{
    uint64_t key = 0;

    while (line < message) {
        size_t passing = passing_part(line);

        if (!passing && *line != ' ')
            key = add_to_key(key, line, 1);
        line += passing ? passing : 1;
    }
    return speaker_with(log, key);
}

/* Returns the end of ":PID:TID", or NULL. UCX pads the first number with spaces. */
static const char *past_process(const char *colon)
{
    size_t digits = strspn(colon + 1, DIGITS);
    const char *rest = colon + 1 + digits;

    rest += *rest == ' ';
    return digits && fits(rest, ":9") ? rest + strspn(rest, DIGITS ":") : NULL;
}

struct speaker *speaker_by_process(struct roce_log *log, const char *line, const char *message,
                                   char host[ROCE_LOG_NAME])
{
    for (const char *colon = memrchr(line, ':', (size_t)(message - line)); colon;
         colon = memrchr(line, ':', (size_t)(colon - line))) {
        const char *name = name_before(line, colon);
        const char *end = past_process(colon);
        bool is_time = name + strspn(name, DIGITS "-T") == colon;

        if (end && !is_time) {
            take_name(host, name);
            return speaker_with(log, add_to_key(1, name, (size_t)(end - name)));
        }
    }
    return NULL;
}
