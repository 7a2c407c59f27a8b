#include "capture/existing.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/macros.h"
#include "pcapng.h"

#define HEAD_BYTES   4096
#define MAGIC_BYTES  4
#define OPTION_BYTES 4 /* its code and its length */

bool roce_is_capture_name(const char *path)
{
    return fnmatch("*.@(pcap|pcapng|cap|erf)*([0-9])?(.gz|.zst|.lz4|.xz|.bz2)", path,
                   FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

/* Every kind of pcap has a magic number that begins with A1 B2, in either byte order. */
static bool has_capture_magic(const uint8_t *head)
{
    return roce_be32(head) == PCAPNG_SECTION || roce_be32(head) >> 16 == 0xA1B2 ||
           roce_le32(head) >> 16 == 0xA1B2;
}

/* Our writer puts the comment first among the section's options. */
static bool has_extract_mark(const uint8_t *head)
{
    return roce_be32(head) == PCAPNG_SECTION &&
           memcmp(head + PCAPNG_SECTION_OPTIONS + OPTION_BYTES, ROCE_EXTRACT_MARK,
                  strlen(ROCE_EXTRACT_MARK)) == 0;
}

static bool is_binary(const uint8_t *head, size_t size)
{
    static const char in_text[] = {'\t', '\n', '\r', '\f', '\033'};
    for (size_t i = 0; i < size; i++)
        if (head[i] < ' ' && !memchr(in_text, head[i], sizeof in_text))
            return true;
    return false;
}

enum roce_existing roce_existing_file(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return ROCE_EXISTING_NO_CAPTURE;

    uint8_t head[HEAD_BYTES] = {0};
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    ssize_t size = fd >= 0 ? read(fd, head, sizeof head) : -1;
    if (fd >= 0)
        close(fd);

    /* tcpdump's newest file stays empty until its buffer fills. */
    if (size < MAGIC_BYTES)
        return roce_is_capture_name(path) ? ROCE_EXISTING_CAPTURE : ROCE_EXISTING_NO_CAPTURE;
    if (has_capture_magic(head))
        return has_extract_mark(head) ? ROCE_EXISTING_EXTRACT : ROCE_EXISTING_CAPTURE;
    return is_binary(head, (size_t)size) ? ROCE_EXISTING_BINARY : ROCE_EXISTING_NO_CAPTURE;
}
