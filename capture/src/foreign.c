/* Names the files that people hand to a capture reader by mistake. */
#include "erf.h"
#include "source.h"

#include <stdio.h>

#define SIGNATURE(offset, bytes, kind)                                                             \
    {                                                                                              \
        offset, sizeof(bytes) - 1, bytes, kind                                                     \
    }
#define EDITCAP    "editcap -F pcapng %s converted.pcapng"
#define DECOMPRESS "; decompress it first"
#define SUMMARY                                                                                    \
    "a rocescope summary, which holds no packets; only report reads one, from the file as it was " \
    "written"

/* Enough for most paths, and short enough that the message stays whole. */
#define QUOTED_SIZE    200
#define LONGEST_ENDING 6 /* an escaped apostrophe, the closing one, and a NUL */

#define YEAR_2000 946684800 /* in seconds since 1970 */
#define ONE_DAY   86400

struct signature {
    size_t offset, size;
    const char *bytes, *kind;
};

static const struct signature other_files[] = {
    SIGNATURE(0, "\3757zXZ", "xz data; pipe it through xz -dc"),
    SIGNATURE(0, "BZh", "bzip2 data; pipe it through bzip2 -dc"),
    SIGNATURE(0, "\x02\x21\x4C\x18", "legacy lz4 data; pipe it through lz4 -dc"),
    SIGNATURE(0, "\x1F\x8B", "gzip data" DECOMPRESS),
    SIGNATURE(0, "\x28\xB5\x2F\xFD", "zstd data" DECOMPRESS),
    SIGNATURE(0, "PK\3\4", "a zip archive; unpack it first"),
    SIGNATURE(0, "7z\xBC\xAF", "a 7-Zip archive; unpack it first"),
    SIGNATURE(257, "ustar", "a tar archive; unpack it first"),
    SIGNATURE(0, "\177ELF", "a program"),
    SIGNATURE(0, "%PDF", "a PDF document"),
    SIGNATURE(0, "\x89PNG", "a PNG image"),
    SIGNATURE(0, "version https://git-lfs", "a Git LFS pointer; run git lfs pull"),
    SIGNATURE(8, "rocescope summary\n", SUMMARY),
    SIGNATURE(0, "{\"rocescope_summary\":", SUMMARY),
};

/* editcap reads all of these. */
static const struct signature other_captures[] = {
    SIGNATURE(0, "snoop\0\0\0", "a snoop capture"),
    SIGNATURE(0, "GMBU", "a Network Monitor capture"),
    SIGNATURE(0, "RTSS", "a Network Monitor capture"),
    SIGNATURE(0, "XCP\0", "a NetXRay capture"),
    SIGNATURE(0, "VL\0\0", "a NetXRay capture"),
    SIGNATURE(0, "TRSNIFF data", "a Sniffer capture"),
    SIGNATURE(0, "\177ver", "an OmniPeek capture"),
    SIGNATURE(0, "ObserverPktBuffe", "an Observer capture"),
    SIGNATURE(0, "iptrace ", "an iptrace capture"),
    SIGNATURE(0, "TR\0d\0", "a nettl capture"),
    SIGNATURE(0, "\5VNF", "a Visual Networks capture"),
    SIGNATURE(0, "\xAA\xAA\xAA\xAA", "a 5View capture"),
    SIGNATURE(0, "+---------+-------", "a K12 text capture"),
};

static const char *match(const struct signature *signatures, size_t count, const uint8_t *data,
                         size_t size)
{
    for (const struct signature *s = signatures; s < signatures + count; s++)
        if (size >= s->offset + s->size && memcmp(data + s->offset, s->bytes, s->size) == 0)
            return s->kind;
    return NULL;
}

/* A file of bare ERF records has no header, so this asks whether its first record makes sense. */
static bool is_erf(const uint8_t *data, size_t size)
{
    if (size < ERF_HEADER_BYTES)
        return false;
    unsigned type = data[ERF_TYPE] & ERF_TYPE_MASK;
    size_t length = roce_be16(data + ERF_RECORD_LENGTH);
    uint32_t seconds = roce_le32(data + ERF_SECONDS);

    if (type == 0 || type > ERF_LAST_TYPE || length < ERF_HEADER_BYTES || seconds < YEAR_2000)
        return false;
    /* A next record, if it is at hand, is about as old. */
    return length + ERF_HEADER_BYTES > size ||
           roce_le32(data + length + ERF_SECONDS) - seconds < ONE_DAY;
}

static bool is_text(const uint8_t *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (data[i] < ' ' && data[i] != '\t' && data[i] != '\n' && data[i] != '\r' &&
            data[i] != '\033')
            return false;
    return true;
}

/* As a word that a shell, and then editcap, take for this file. "FILE" if that would not fit. */
static const char *quote(const char *path, char word[QUOTED_SIZE])
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._+-";
    const char *mark = path[strspn(path, plain)] ? "'" : "";
    size_t used = (size_t)sprintf(word, "%s%s", mark, *path == '-' ? "./" : "");

    for (; *path && used + LONGEST_ENDING <= QUOTED_SIZE; path++)
        used += (size_t)sprintf(word + used, *path == '\'' ? "'\\'%c" : "%c", *path);
    sprintf(word + used, "%s", mark);
    return *path ? "FILE" : word;
}

void roce_describe_foreign_file(const uint8_t *data, size_t size, const char *path, char *text,
                                size_t text_size)
{
    const char *capture = match(other_captures, ROCE_COUNT(other_captures), data, size);
    const char *other = match(other_files, ROCE_COUNT(other_files), data, size);
    char word[QUOTED_SIZE];
    const char *name = path ? quote(path, word) : "FILE";

    if (!other && size >= ROCE_MAGIC_BYTES && is_text(data, size))
        other = "text (tcpdump writes a capture only with -w, and report takes a job's output "
                "after --log)";
    if (!capture && !other && is_erf(data, size))
        capture = "an ERF capture";

    if (capture)
        snprintf(text, text_size, ": it looks like %s; convert it with: " EDITCAP, capture, name);
    else if (other)
        snprintf(text, text_size, ": it looks like %s", other);
    else
        snprintf(text, text_size, "; if Wireshark opens it, convert it with: " EDITCAP, name);
}
