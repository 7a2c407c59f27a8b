/* From a file's bytes to its lines, without what a terminal or an editor added to them. */
#include <ctype.h>
#include <errno.h>

#include "book.h"

#define ESCAPE '\033'
/* No terminal is narrower, so a shorter line was not wrapped by one. */
#define NARROWEST_TERMINAL 60

bool roce_may_be_dump(const char *bytes, size_t size)
{
    for (size_t i = 0; i < ROCE_MIN(size, ROCE_DUMP_SNIFF_BYTES); i++)
        if (bytes[i] > 0 && bytes[i] < ' ' && !strchr("\a\b\t\n\f\r\033", bytes[i]))
            return false;
    return true;
}

/* Past a colour or a window's title. */
static const char *skip_escape(const char *at, const char *end)
{
    const bool is_title = at + 1 < end && at[1] == ']';

    if (!is_title && (at + 1 == end || at[1] != '['))
        return at + 1;
    for (at += 2; at < end && *at != '\n' && *at != ESCAPE; at++)
        if (is_title ? *at == '\a' : *at >= '@' && *at <= '~')
            return at + 1;
    return at;
}

/* All that matters in a dump is ASCII, so any other byte is a space. Returns the new size. */
static size_t keep_ascii(char *bytes, size_t size)
{
    const char *end = bytes + size;
    char *to = bytes;
    bool follows_return = false;

    for (const char *at = bytes; at < end;) {
        const char c = *at;

        at = c == ESCAPE ? skip_escape(at, end) : at + 1;
        if (c == ESCAPE || c == '\0')
            continue;
        if (c != '\r' && c != '\n')
            *to++ = (char)(c > ' ' && c <= '~' ? c : ' ');
        else if (!follows_return)
            *to++ = '\n';
        follows_return = c == '\r';
    }
    *to = '\0';
    return (size_t)(to - bytes);
}

char *take_word(char **rest)
{
    char *word = *rest + strspn(*rest, " ");
    char *end = word + strcspn(word, " ");

    *rest = *end ? end + 1 : end;
    *end = '\0';
    return word;
}

bool read_count(const char *text, uint64_t *count)
{
    char *end;

    errno = 0;
    *count = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && !errno;
}

static bool is_rest_of_pairs(const char *line, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (!isalnum((unsigned char)line[i]) && line[i] != '_' && line[i] != ' ')
            return false;
    return length > 0 && strncmp(line, "  ", 2) != 0;
}

/*
 * `rdma statistic` writes a port on one long line, which a terminal breaks anywhere and a mail
 * program at a space. Joins its pieces, and returns where the last of them ends.
 */
static char *unwrap(struct scribe *scribe, char *line)
{
    char *last = strchrnul(line, '\n');
    size_t widest = (size_t)(last - line);
    size_t narrowest = SIZE_MAX;

    if (widest < NARROWEST_TERMINAL / 2 || strncmp(line, "link ", strlen("link ")) != 0)
        return last;
    for (size_t length = widest; *last && length >= NARROWEST_TERMINAL / 2;) {
        const size_t next = strcspn(last + 1, "\n");

        if (!is_rest_of_pairs(last + 1, next))
            break;
        narrowest = ROCE_MIN(narrowest, length);
        widest = ROCE_MAX(widest, next);
        length = next;
        last += 1 + next;
    }

    /* A terminal may have dropped a space at the end of a piece. */
    const bool by_terminal = narrowest >= ROCE_MAX(widest - 1, NARROWEST_TERMINAL);
    char *to = line;
    const char *piece = line;

    for (const char *at = line; at < last; at++) {
        if (*at != '\n' || !by_terminal || (size_t)(at - piece) < widest)
            *to++ = (char)(*at == '\n' ? ' ' : *at);
        if (*at == '\n') {
            piece = at + 1;
            scribe->line++;
        }
    }
    memset(to, ' ', (size_t)(last - to));
    return last;
}

static char *trim(char *line)
{
    /* Mail quotes a line with >. */
    line += strspn(line, " >");
    for (size_t length = strlen(line); length && line[length - 1] == ' ';)
        line[--length] = '\0';
    return line;
}

/* pdsh and clush put "HOST: " before each line. What a counter has there is a number. */
static char *take_host(struct scribe *scribe, char *line)
{
    static const char *const starts[] = {"NIC ", "link ", "/sys/", "node_", "[{"};
    const size_t length = strcspn(line, " :_/");
    char *rest = line + length + 1;

    if (!isalpha((unsigned char)*line) || strncmp(line + length, ": ", 2) != 0)
        return line;
    rest += strspn(rest, " ");

    struct date date;
    bool is_output = strchr(rest, '_') || strstr(rest, " UP ") || read_date(rest, &date);

    for (size_t i = 0; i < ROCE_COUNT(starts); i++)
        is_output |= strncmp(rest, starts[i], strlen(starts[i])) == 0;
    line[length] = '\0';
    if (is_output || strcmp(line, dump_of(scribe)->hostname) == 0) {
        note_host(scribe, line);
        return rest;
    }
    line[length] = ':';
    return line;
}

static bool starts_json(const char *text)
{
    return text[0] == '[' && text[1 + strspn(text + 1, " \n")] == '{';
}

/* Returns where the text goes on. */
static char *read_document(struct scribe *scribe, char *at, const char *end)
{
    const size_t length = read_json(scribe, at, (size_t)(end - at));

    for (size_t i = 0; i < length; i++)
        scribe->line += at[i] == '\n';
    return at + length;
}

static void read_line(struct scribe *scribe, char *line)
{
    line = take_host(scribe, trim(line));
    if (starts_json(line))
        read_json(scribe, line, strlen(line));
    else if (!read_surroundings(scribe, line))
        read_counters(scribe, line);
}

void read_text(struct scribe *scribe, char *bytes, size_t size)
{
    const char *end = bytes + keep_ascii(bytes, size);
    const bool ends_in_digit = end > bytes && isdigit((unsigned char)end[-1]);

    for (char *at = bytes; at < end && !scribe->is_full && !scribe->book->out_of_memory;) {
        scribe->line++;
        scribe->last_reading = NONE;
        if (starts_json(at + strspn(at, " ")))
            at = read_document(scribe, at, end);

        char *line_end = unwrap(scribe, at);

        *line_end = '\0';
        read_line(scribe, at);
        at = line_end + 1;
    }
    if (ends_in_digit && scribe->last_reading != NONE)
        AT(reading, scribe->book->readings, scribe->last_reading)->is_unfinished = true;
}
