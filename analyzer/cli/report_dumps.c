#include "report_dumps.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define PEEK_BYTES 65536

struct text {
    char *bytes; /* with room for one more */
    size_t size;
    bool is_cut;
};

static bool read_open_file(int fd, struct text *text)
{
    char start[ROCE_DUMP_SNIFF_BYTES];
    struct stat status;
    ssize_t size = pread(fd, start, sizeof start, 0);

    if (size < 0 || !roce_may_be_dump(start, (size_t)size) || fstat(fd, &status) != 0)
        return false;
    const size_t wanted = (size_t)ROCE_MIN(status.st_size, ROCE_DUMP_FILE_BYTES);

    text->is_cut = status.st_size > ROCE_DUMP_FILE_BYTES;
    text->bytes = malloc(wanted + 1);
    while (text->bytes && size > 0 && text->size < wanted) {
        size = read(fd, text->bytes + text->size, wanted - text->size);
        text->size += (size_t)ROCE_MAX(size, 0);
    }
    return text->bytes && size >= 0;
}

/* False unless it is a plain file that holds text. Free the bytes either way. */
static bool read_file(const char *path, struct text *text)
{
    struct stat status;
    const int fd =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;

    *text = (struct text){0};
    if (fd < 0)
        return false;
    const bool is_read = read_open_file(fd, text);

    close(fd);
    return is_read;
}

static struct roce_dump_file try_text(struct text text)
{
    struct roce_dumps *trial = roce_dumps_new();
    struct roce_dump_file file = {0};

    if (trial)
        roce_dumps_add(trial, "", NULL, text.bytes, text.size, &file);
    roce_dumps_free(trial);
    return file;
}

bool is_dump(const char *path)
{
    struct text text;
    const bool found = read_file(path, &text) && try_text(text).is_dump;

    free(text.bytes);
    return found;
}

static ssize_t peek(char *bytes)
{
    const off_t offset = lseek(STDIN_FILENO, 0, SEEK_CUR);
    int ends[2];

    if (offset >= 0)
        return pread(STDIN_FILENO, bytes, PEEK_BYTES, offset);
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    ssize_t size = tee(STDIN_FILENO, ends[1], PEEK_BYTES, 0);

    if (size > 0)
        size = read(ends[0], bytes, (size_t)size);
    close(ends[0]);
    close(ends[1]);
    return size;
}

/* A dump may open with a date or a prompt, but what tcpdump prints must not be waited for. */
bool standard_input_is_dump(void)
{
    static const char *const signs[] = {"# HELP ", "ethtool", "rdma ", "infiniband"};
    char bytes[PEEK_BYTES + 1];
    const ssize_t size = isatty(STDIN_FILENO) ? 0 : peek(bytes);
    bool has_sign = false;

    if (size <= 0 || !roce_may_be_dump(bytes, (size_t)size))
        return false;
    for (size_t i = 0; i < ROCE_COUNT(signs); i++)
        has_sign |= memmem(bytes, (size_t)size, signs[i], strlen(signs[i])) != NULL;

    const struct roce_dump_file start = try_text((struct text){bytes, (size_t)size, false});

    return has_sign || start.is_dump || start.has_date;
}

static bool explain_damage(struct given_file *file, const struct roce_dump_file *found, bool is_cut)
{
    const char *name = strcmp(file->name, "-") == 0 ? "standard input" : file->name;
    int length = 0;

    if (file->is_empty)
        length = asprintf(&file->reason, "%s: is empty", name);
    else if (found->is_over_cap || is_cut)
        length = asprintf(&file->reason,
                          "%s: the dumps hold more than can be kept (docs/limits.md), "
                          "so some counters are left out",
                          name);
    else if (found->damaged_lines == 1)
        length = asprintf(&file->reason,
                          "%s: line %u is damaged, and what cannot be read of it is left out", name,
                          found->first_damaged);
    else if (found->damaged_lines)
        length = asprintf(&file->reason,
                          "%s: %u lines are damaged, from line %u on, and what cannot be "
                          "read of them is left out",
                          name, found->damaged_lines, found->first_damaged);
    if (length < 0)
        file->reason = NULL;
    return length >= 0;
}

static bool add_file(struct roce_dumps *dumps, struct given_file *file)
{
    char point[ROCE_NIC_NAME_SIZE] = "";
    struct roce_dump_file found;
    struct text text;

    if (file->point)
        snprintf(point, sizeof point, "%.*s", (int)given_name_length(file->point), file->point);
    const bool is_read = read_file(file->path, &text);
    const bool is_added =
        is_read &&
        roce_dumps_add(dumps, strcmp(file->name, "-") == 0 ? "" : file->name,
                       file->point ? point : NULL, text.bytes, text.size, &found) &&
        explain_damage(file, &found, text.is_cut);

    if (!is_read)
        fail("cannot read %s: %s", file->name, strerror(errno));
    else if (!is_added)
        fail("out of memory");
    free(text.bytes);
    return is_added;
}

/* What is left out of all the dumps together is told of the last. */
static bool conclude(struct given_dumps *dumps, struct given_file *last)
{
    if (!roce_dumps_conclude(dumps->dumps, &dumps->nics, &dumps->nic_count))
        return false;
    if (!last || !roce_dumps_left_out(dumps->dumps))
        return true;
    free(last->reason);
    return explain_damage(last, &(struct roce_dump_file){0}, true);
}

bool dumps_read(struct given_dumps *dumps, struct given_files *files)
{
    struct given_file *last = NULL;

    dumps->dumps = roce_dumps_new();
    for (size_t i = 0; dumps->dumps && i < files->list.count; i++) {
        if (given_file_at(files, i)->kind != FILE_DUMP)
            continue;
        last = given_file_at(files, i);
        if (!add_file(dumps->dumps, last))
            return false;
    }
    if (dumps->dumps && conclude(dumps, last))
        return true;
    fail("out of memory");
    return false;
}

void dumps_close(struct given_dumps *dumps)
{
    roce_dumps_free(dumps->dumps);
}
