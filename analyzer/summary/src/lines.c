#include "lines.h"

#include <errno.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <zstd_errors.h>

#include "format.h"
#include "summary/summary.h"

/* Real summaries grow less than 200 times. zstd alone would allow 30,000. */
#define GROWTH_MAX    4096
#define ASSURED_BYTES (16u << 20)

struct mark {
    size_t size;
    size_t wrong_bytes;
};

static struct mark read_mark(FILE *file)
{
    char bytes[SUMMARY_MARK_BYTES];
    struct mark mark = {fread(bytes, 1, sizeof bytes, file), 0};

    for (size_t i = 0; i < mark.size; i++)
        mark.wrong_bytes += bytes[i] != SUMMARY_MARK[i];
    return mark;
}

/* A mark that is cut or a little damaged counts too, so that the message can say so. */
static bool is_recognised(struct mark mark)
{
    return mark.size >= SUMMARY_MAGIC_BYTES && mark.wrong_bytes <= mark.size / 5;
}

bool roce_is_summary(const char *path)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;

    if (!file)
        return false;
    bool marked = is_recognised(read_mark(file));
    fclose(file);
    /* A command that fails after the shell's > leaves an empty file. */
    return marked || (status.st_size == 0 && fnmatch("*.summary", path, 0) == 0);
}

static bool fail_by_errno(struct lines *lines)
{
    return roce_problem_set(&lines->problem, PROBLEM_SYSTEM, "%s", strerror(errno));
}

bool roce_lines_open(struct lines *lines, const char *path)
{
    lines->file = fopen(path, "rbe");
    if (!lines->file)
        return fail_by_errno(lines);

    struct mark mark = read_mark(lines->file);
    if (ferror(lines->file))
        return fail_by_errno(lines);
    if (!mark.size)
        return roce_problem_set(&lines->problem, PROBLEM_CUT, "it is empty");
    if (!is_recognised(mark))
        return roce_problem_set(&lines->problem, PROBLEM_FOREIGN, "it does not begin as one");
    if (mark.wrong_bytes)
        return roce_problem_set(&lines->problem, PROBLEM_DAMAGED, "its first bytes are wrong");
    lines->stored_bytes = mark.size;
    lines->in_frame = true;
    lines->decompressor = ZSTD_createDCtx();
    lines->text = malloc(SUMMARY_LINE_BYTES);
    if (!lines->decompressor || !lines->text)
        return roce_problem_memory(&lines->problem);
    ZSTD_DCtx_setParameter(lines->decompressor, ZSTD_d_windowLogMax, SUMMARY_WINDOW_LOG);
    return true;
}

void roce_lines_close(struct lines *lines)
{
    if (lines->file)
        fclose(lines->file);
    ZSTD_freeDCtx(lines->decompressor);
    free(lines->text);
}

bool roce_lines_charge(struct lines *lines, size_t bytes)
{
    lines->charged_bytes += bytes;
    return lines->charged_bytes <= ASSURED_BYTES + GROWTH_MAX * lines->stored_bytes ||
           roce_problem_set(&lines->problem, PROBLEM_DAMAGED,
                            "it unpacks to far more than a summary of its size can");
}

static bool reach_end(struct lines *lines)
{
    if (ferror(lines->file))
        return fail_by_errno(lines);
    if (lines->in_frame || lines->start < lines->end)
        return roce_problem_set(&lines->problem, PROBLEM_CUT, "it ends after %llu bytes",
                                (unsigned long long)lines->stored_bytes);
    return false;
}

/* One step of zstd. False at the end, or after a problem. */
static bool decompress_more(struct lines *lines)
{
    ZSTD_outBuffer out = {lines->text, SUMMARY_LINE_BYTES, lines->end};

    if (lines->in.pos == lines->in.size) {
        size_t size = fread(lines->stored, 1, sizeof lines->stored, lines->file);

        lines->in = (ZSTD_inBuffer){lines->stored, size, 0};
        lines->stored_bytes += size;
    }
    size_t wanted = ZSTD_decompressStream(lines->decompressor, &out, &lines->in);
    if (ZSTD_getErrorCode(wanted) == ZSTD_error_memory_allocation)
        return roce_problem_memory(&lines->problem);
    if (ZSTD_isError(wanted))
        return roce_problem_set(&lines->problem, PROBLEM_DAMAGED, "%s", ZSTD_getErrorName(wanted));

    size_t gained = out.pos - lines->end;
    if (!gained && !lines->in.size)
        return reach_end(lines);
    lines->end = out.pos;
    lines->in_frame = wanted > 0;
    return roce_lines_charge(lines, gained);
}

static bool make_room(struct lines *lines)
{
    lines->end -= lines->start;
    memmove(lines->text, lines->text + lines->start, lines->end);
    lines->start = 0;
    return lines->end < SUMMARY_LINE_BYTES ||
           roce_problem_set(&lines->problem, PROBLEM_DAMAGED, "a record is too long");
}

const char *roce_lines_next(struct lines *lines, size_t *length)
{
    while (lines->problem.kind == PROBLEM_NONE) {
        const char *line = lines->text + lines->start;
        const char *end = memchr(line, '\n', lines->end - lines->start);

        if (end) {
            *length = (size_t)(end - line);
            lines->start += *length + 1;
            return line;
        }
        if (!make_room(lines) || !decompress_more(lines))
            break;
    }
    return NULL;
}
