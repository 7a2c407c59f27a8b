/* Storage: each target's latency and whose time that is, and the slowest commands. */
#include <inttypes.h>

#include "app.h"

#define WIDE 110

/* A command uses the same columns as a target, under headings of its own. */
enum {
    ADDRESS,
    PROTOCOL,
    KIND,
    COMMANDS,
    IOPS,
    P50,
    P99,
    MAX,
    SHARES,
    STORAGE_COLUMNS = SHARES + ROCE_BLAME_COUNT,
};

static const struct fixed_column storage_columns[STORAGE_COLUMNS] = {
    [ADDRESS] = {"Address", 15, 20, ALIGN_TAIL},
    [PROTOCOL] = {"Protocol", 0, 10, ALIGN_LEFT},
    [KIND] = {"Kind", 8, 12, ALIGN_LEFT},
    [COMMANDS] = {"Count", 6, 7, ALIGN_RIGHT},
    [IOPS] = {"IOPS", 0, 7, ALIGN_RIGHT},
    [P50] = {"p50", 8, 8, ALIGN_RIGHT},
    [P99] = {"p99", 8, 8, ALIGN_RIGHT},
    [MAX] = {"Max", 0, 8, ALIGN_RIGHT},
    [SHARES + ROCE_BLAME_TARGET] = {"Target", 8, 8, ALIGN_RIGHT},
    [SHARES + ROCE_BLAME_NETWORK] = {"Network", 8, 8, ALIGN_RIGHT},
    [SHARES + ROCE_BLAME_UNCLEAR] = {"Unclear", 8, 8, ALIGN_RIGHT},
};

static const char *const command_headings[STORAGE_COLUMNS] = {
    [ADDRESS] = "Slowest, frame",
    [PROTOCOL] = "Protocol",
    [KIND] = "Command",
    [COMMANDS] = "Conn",
    [IOPS] = "",
    [P50] = "Size",
    [P99] = "Latency",
    [MAX] = "",
    [SHARES + ROCE_BLAME_TARGET] = "Target",
    [SHARES + ROCE_BLAME_NETWORK] = "Network",
    [SHARES + ROCE_BLAME_UNCLEAR] = "Unclear",
};

static void put(struct area row, size_t column, enum ink ink, const char *text)
{
    draw_aligned(column_area(row, row.width >= WIDE, storage_columns, column),
                 storage_columns[column].align, ink, text);
}

static void draw_heading(struct area row, bool of_commands)
{
    draw_fill(row, INK_HEADING);
    for (size_t i = 0; i < STORAGE_COLUMNS; i++)
        put(row, i, INK_HEADING, of_commands ? command_headings[i] : storage_columns[i].heading);
}

static void draw_target(struct area row, const struct roce_storage_target *target)
{
    double all = (double)roce_target_time(target);

    put(row, ADDRESS, INK_PLAIN, roce_address_text(&target->address).text);
    put(row, PROTOCOL, INK_PLAIN, roce_protocol_name(target->protocol));
    put(row, KIND, INK_PLAIN, roce_command_kind_name(target->kind));
    put(row, COMMANDS, INK_PLAIN, short_count((int64_t)target->commands).text);
    put(row, IOPS, INK_PLAIN,
        short_count(target->milli_iops < 0 ? ROCE_UNKNOWN : (target->milli_iops + 500) / 1000)
            .text);
    put(row, P50, INK_PLAIN, roce_duration_text(target->latency.p50_ns).text);
    put(row, P99, INK_PLAIN, roce_duration_text(target->latency.p99_ns).text);
    put(row, MAX, INK_PLAIN, roce_duration_text(target->latency.max_ns).text);
    for (size_t side = 0; side < ROCE_BLAME_COUNT; side++)
        put(row, SHARES + side, INK_PLAIN,
            percentage(target->spent_ns[side] ? (double)target->spent_ns[side] / all : -1).text);
}

static void draw_command(struct area row, const struct roce_slow_command *slow)
{
    const struct roce_timed_command *command = slow->command;

    put(row, ADDRESS, INK_PLAIN, roce_phrase("%" PRIu64, command->frame).text);
    put(row, PROTOCOL, INK_PLAIN, roce_protocol_name(slow->queue->protocol));
    put(row, KIND, INK_PLAIN, roce_command_name(command));
    put(row, COMMANDS, INK_PLAIN, roce_phrase("%" PRIu32, slow->queue->connection).text);
    put(row, P50, INK_PLAIN, command->length ? roce_bytes_text(command->length).text : "-");
    put(row, P99, INK_PLAIN, roce_duration_text(roce_command_latency(command)).text);
    for (size_t side = 0; side < ROCE_BLAME_COUNT; side++)
        put(row, SHARES + side, INK_PLAIN,
            command->spent_ns[side] ? roce_duration_text(command->spent_ns[side]).text : "-");
}

/* One list holds the targets, the commands' heading, and the commands. */
static void draw_storage(struct app *app, struct area area)
{
    const struct roce_storage *storage = &app->listing->sample->storage;
    struct cursor *cursor = &app->storage;
    size_t count = storage->target_count + storage->slowest_count + (storage->slowest_count > 0);

    if (!count) {
        draw_remark(area, "No NVMe-oF, NFS or SMB Direct commands so far");
        return;
    }
    draw_heading(take_top(&area, 1), cursor->top > storage->target_count);
    int rows = cursor_fit(cursor, count, area.height);
    for (int y = 0; y < rows; y++) {
        size_t line = cursor->top + (size_t)y;

        if (line < storage->target_count)
            draw_target(area_row(area, y), &storage->targets[line]);
        else if (line == storage->target_count)
            draw_heading(area_row(area, y), true);
        else
            draw_command(area_row(area, y), &storage->slowest[line - storage->target_count - 1]);
    }
    cursor_draw(cursor, area);
}

static void move_selection(struct app *app, enum motion motion)
{
    cursor_move(&app->storage, motion);
    if (app->storage.at == app->listing->sample->storage.target_count)
        cursor_move(&app->storage, motion == MOTION_UP ? MOTION_UP : MOTION_DOWN);
}

static void open_selected(struct app *app, int key)
{
    const struct sample *sample = app->listing->sample;
    const struct roce_storage *storage = &sample->storage;
    size_t line = app->storage.at;
    size_t rank = line - storage->target_count - 1;

    (void)key;
    if (line < storage->target_count)
        table_show_filtered(app, roce_address_text(&storage->targets[line].address).text);
    else if (rank < storage->slowest_count)
        open_connection(app, sample->rows[storage->slowest[rank].queue->index].flow,
                        sample->diagnosis->merged ? 0 : storage->slowest[rank].command->frame);
}

const struct screen storage_screen = {
    "Storage",
    draw_storage,
    move_selection,
    (const struct binding[]){
        {{PRESS_ENTER},
         "Enter",
         "Open",
         "List the target's connections, or show the command's packet",
         open_selected,
         1},
        {{0}, NULL, NULL, NULL, NULL, 0},
    },
};
