/* What a file's path says: whose dump it is, and whether it is the first or the last. */
#include <strings.h>

#include "book.h"

/* Words that tell a machine's files from one another, and not from another machine's. */
static const struct {
    const char *word;
    int moment;
} markers[] = {
    {"before", -1}, {"pre", -1},       {"start", -1},    {"begin", -1},  {"after", 1}, {"post", 1},
    {"end", 1},     {"stop", 1},       {"counters", 0},  {"ethtool", 0}, {"rdma", 0},  {"sysfs", 0},
    {"stat", 0},    {"stats", 0},      {"statistic", 0}, {"metrics", 0}, {"addr", 0},  {"txt", 0},
    {"log", 0},     {"statistics", 0}, {"json", 0},      {"prom", 0},    {"out", 0},
};

static bool take_marker(struct origin *origin, const char *word, size_t length)
{
    for (size_t i = 0; i < ROCE_COUNT(markers); i++) {
        if (strlen(markers[i].word) == length && strncasecmp(word, markers[i].word, length) == 0) {
            origin->moment = markers[i].moment ? markers[i].moment : origin->moment;
            return true;
        }
    }
    return false;
}

/* Each marker goes with the sign before it, or at the start of a name with the one after it. */
static void drop_markers(struct origin *origin, const char *path)
{
    char *to = origin->key;

    for (const char *at = path; *at;) {
        const size_t length = strcspn(at, "/._- ");
        const bool is_first = to == origin->key || to[-1] == '/';
        const bool is_marker = take_marker(origin, at, length);

        if (!is_marker)
            to = mempcpy(to, at, length);
        else if (!is_first)
            to--;
        at += length;
        if (*at && !(is_marker && is_first))
            *to++ = *at;
        at += *at != '\0';
    }
    while (to > origin->key && to[-1] == '/')
        to--;
    *to = '\0';
}

static char *last_part(char *path)
{
    char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

/* "node3.1" and "node3.2" are of one machine, and "192.0.2.1" and "192.0.2.2" are not. */
static void drop_serial(char *name)
{
    char *dot = strrchr(name, '.');
    struct roce_address address;
    uint64_t serial;

    if (dot && dot > name && read_count(dot + 1, &serial) && !roce_address_parse(name, &address))
        *dot = '\0';
}

bool describe_origin(struct origin *origin, const char *path, const char *point)
{
    *origin = (struct origin){strdup(path), .is_given = point != NULL};
    if (!origin->key)
        return false;
    drop_markers(origin, path);
    drop_serial(last_part(origin->key));
    copy_name(origin->name, point ? point : last_part(origin->key));
    if (strspn(origin->name, ".") == strlen(origin->name))
        *origin->name = '\0';
    if (point) {
        free(origin->key);
        origin->key = strdup(point);
    }
    return origin->key != NULL;
}
