#include "points/names.h"

#include <ctype.h>
#include <stdio.h>

#include "base/array.h"

/* Such as "pcap", "zst" or tcpdump's "pcap07", but not the last part of "192.0.2.1". */
static bool is_suffix(const char *text, size_t length)
{
    static const char *const known[] = {"pcapng", "pcap", "cap", "dmp",     "erf", "ntar",
                                        "gz",     "zst",  "lz4", "summary", NULL};

    for (const char *const *it = known; *it; it++) {
        size_t end = strlen(*it);

        if (end > length || strncasecmp(text, *it, end) != 0)
            continue;
        while (end < length && isdigit((unsigned char)text[end]))
            end++;
        if (end == length)
            return true;
    }
    return false;
}

char *roce_name_of_file(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    size_t length = strlen(name);

    for (const char *dot; (dot = memrchr(name, '.', length)) && dot > name &&
                          is_suffix(dot + 1, length - (size_t)(dot + 1 - name));)
        length = (size_t)(dot - name);
    return strndup(name, length);
}

/* A naming, and the part of its path that is not yet in its name. */
struct entry {
    struct roce_naming *naming;
    size_t unused;
};

static int by_name(const void *first, const void *second)
{
    const struct entry *a = first;
    const struct entry *b = second;
    const int order = strcmp(a->naming->name, b->naming->name);

    return order ? order : ROCE_ORDER(a->naming, b->naming);
}

/* The length of what comes before the last slash among so many bytes. */
static size_t folder_length(const char *path, size_t length)
{
    const char *slash = path ? memrchr(path, '/', length) : NULL;

    return slash ? (size_t)(slash - path) : 0;
}

static bool rename_to(struct roce_naming *naming, char *name, int length)
{
    if (length < 0)
        return false;
    free(naming->name);
    naming->name = name;
    return true;
}

static bool add_folder(struct entry *entry)
{
    const char *path = entry->naming->path;
    const size_t end = entry->unused;
    char *name;

    if (!end)
        return true;
    entry->unused = folder_length(path, end);

    const size_t start = entry->unused + (path[entry->unused] == '/');
    const int length =
        asprintf(&name, "%.*s/%s", (int)(end - start), path + start, entry->naming->name);

    return rename_to(entry->naming, name, length);
}

static bool add_number(struct entry *entry, size_t number)
{
    char *name;
    const int length = asprintf(&name, "%s#%zu", entry->naming->name, number);

    return rename_to(entry->naming, name, length);
}

static bool folders_differ(const struct entry *alike, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (alike[i].unused != alike->unused ||
            (alike->unused &&
             memcmp(alike[i].naming->path, alike->naming->path, alike->unused) != 0))
            return true;
    return false;
}

static bool tell_apart(struct entry *alike, size_t count)
{
    const bool by_folder = folders_differ(alike, count);

    for (size_t i = 0; i < count; i++)
        if (by_folder ? !add_folder(&alike[i]) : i > 0 && !add_number(&alike[i], i + 1))
            return false;
    return true;
}

static bool rename_alike(struct entry *entries, size_t count, bool *renamed)
{
    qsort(entries, count, sizeof *entries, by_name);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && strcmp(entries[end].naming->name, entries[first].naming->name) == 0)
            end++;
        *renamed |= end - first > 1;
        if (end - first > 1 && !tell_apart(entries + first, end - first))
            return false;
    }
    return true;
}

bool roce_make_names_unique(struct roce_naming *namings, size_t count)
{
    struct entry *entries = calloc(count + 1, sizeof *entries);
    bool has_memory = entries != NULL;

    for (size_t i = 0; has_memory && i < count; i++) {
        const char *path = namings[i].path;

        entries[i] = (struct entry){&namings[i], folder_length(path, path ? strlen(path) : 0)};
    }
    for (bool renamed = true; has_memory && renamed;) {
        renamed = false;
        has_memory = rename_alike(entries, count, &renamed);
    }
    free(entries);
    return has_memory;
}
