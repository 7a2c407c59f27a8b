/* print_fields FILE FIELD...: a line of tab-separated values for each frame, as tshark -T fields.
 */
#include <stdio.h>

#include "capture/reader.h"
#include "dissector/fields.h"

#define MAX_COLUMNS 256

struct line {
    size_t count;
    const struct roce_field *fields[MAX_COLUMNS];
    struct roce_value_text values[MAX_COLUMNS];
};

/* Of a field that repeats, the last value stays. */
static void fill_column(void *context, const struct roce_value *value)
{
    struct line *line = context;

    for (size_t i = 0; i < line->count; i++) {
        if (line->fields[i] == value->field)
            line->values[i] = roce_value_bare_text(value);
    }
}

static void print_frame(const struct roce_frame *frame, struct line *line)
{
    struct roce_packet packet;

    roce_decode(&(struct roce_decode_options){0}, frame, &packet);
    roce_walk_fields(&packet, &(struct roce_field_visitor){.field = fill_column, .context = line});
    for (size_t i = 0; i < line->count; i++) {
        fputs(line->values[i].text, stdout);
        putchar(i + 1 < line->count ? '\t' : '\n');
        line->values[i].text[0] = '\0';
    }
}

static bool print_file(const char *path, struct line *line)
{
    struct roce_capture_error error;
    struct roce_reader *reader = roce_reader_open(&path, 1, NULL, &error);

    if (!reader) {
        fprintf(stderr, "%s\n", error.message);
        return false;
    }

    struct roce_batch *batch = roce_batch_new();
    while (batch && roce_reader_read(reader, batch)) {
        for (size_t i = 0; i < batch->count; i++)
            print_frame(&batch->frames[i], line);
    }

    bool complete = roce_reader_state(reader) == ROCE_SOURCE_COMPLETE;
    roce_batch_free(batch);
    roce_reader_close(reader);
    return complete;
}

int main(int argc, char **argv)
{
    static struct line line;

    if (argc < 3 || argc - 2 > MAX_COLUMNS) {
        fprintf(stderr, "usage: print_fields FILE FIELD...\n");
        return 2;
    }
    for (int i = 2; i < argc; i++) {
        line.fields[line.count] = roce_field_find(argv[i]);
        if (!line.fields[line.count++]) {
            fprintf(stderr, "no field %s\n", argv[i]);
            return 2;
        }
    }
    return print_file(argv[1], &line) ? 0 : 1;
}
