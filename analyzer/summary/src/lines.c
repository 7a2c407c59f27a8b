#include "lines.h"

#include <errno.h>
#include <sys/stat.h>
#include <zstd_errors.h>

#include "format.h"
#include "summary/summary.h"

/* Real summaries grow less than 200 times. zstd alone would allow 30,000. */
#define GROWTH_MAX    4096
#define ASSURED_BYTES (16u << 20)

/* One that is cut inside its mark counts too, so that it is reported as cut. */
static size_t read_mark(FILE *file)
{
    char mark[SUMMARY_MARK_BYTES];
    size_t size = fread(mark, 1, sizeof mark, file);

    return size >= SUMMARY_MAGIC_BYTES && memcmp(mark, SUMMARY_MARK, size) == 0 ? size : 0;
}

bool roce_is_summary(const char *path)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;

    if (!file)
        return false;
    bool marked = read_mark(file) > 0;
    fclose(file);
    return marked;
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
    lines->stored_bytes = read_mark(lines->file);
    if (ferror(lines->file))
        return fail_by_errno(lines);
    if (!lines->stored_bytes)
        return roce_problem_set(&lines->problem, PROBLEM_FOREIGN, "it does not begin as one");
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
