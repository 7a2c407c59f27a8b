#include "window.h"

#include <unistd.h>

/*
 * The engine has a cost for each batch, so windows grow while they hold few frames. They shrink
 * before a batch could overflow, which would spoil the guesses of the batches behind it.
 */
#define SMALLEST_WINDOW ROCE_BATCH_BYTES
#define LARGEST_WINDOW  ((size_t)1 << 20)
#define FEW_FRAMES      (ROCE_BATCH_FRAMES / 4)
#define MANY_FRAMES     (ROCE_BATCH_FRAMES - ROCE_BATCH_FRAMES / 8)

/* Room for all but a giant record to finish behind the window. Untouched pages cost nothing. */
#define BUFFER_BYTES (LARGEST_WINDOW + ((size_t)272 << 10))

static uint64_t window_start(const struct roce_forecast *forecast)
{
    return forecast->offset - forecast->offset % forecast->window_bytes;
}

/* A window grows only where one of twice its size starts, so that the next is a whole one. */
static size_t next_window_bytes(size_t bytes, size_t frames, uint64_t offset)
{
    if (frames > MANY_FRAMES && bytes > SMALLEST_WINDOW)
        return bytes / 2;
    if (frames < FEW_FRAMES && bytes < LARGEST_WINDOW && offset / bytes % 2 == 0)
        return 2 * bytes;
    return bytes;
}

static void publish(struct roce_windows *windows, uint64_t batches, size_t window_bytes)
{
    const struct roce_layout *layout = &windows->source->layout;
    struct roce_forecast *forecast = &windows->forecast;

    pthread_mutex_lock(&windows->lock);
    forecast->batches = batches;
    forecast->window_bytes = window_bytes;
    forecast->offset = roce_input_offset(&windows->source->input);
    if (forecast->layout.version != layout->version) {
        forecast->layout = *layout;
        forecast->layout.links = NULL;
        forecast->layout.link_count = ROCE_MIN(layout->link_count, ROCE_FORECAST_LINKS);
        for (size_t i = 0; i < forecast->layout.link_count; i++)
            forecast->links[i] = layout->links[i];
    }
    pthread_mutex_unlock(&windows->lock);
}

void roce_windows_start(struct roce_windows *windows, struct roce_source *source)
{
    *windows = (struct roce_windows){.source = source, .lock = PTHREAD_MUTEX_INITIALIZER};
    publish(windows, 0, SMALLEST_WINDOW);
}

/* A failure leaves the window empty. The input then meets it too, and reports it. */
static void load(struct roce_preload *preload, int fd, uint64_t start, size_t window_bytes)
{
    struct roce_chunk *buffer = roce_chunk_reuse(preload->buffer, BUFFER_BYTES);
    ssize_t size =
        buffer ? pread(fd, buffer->data, window_bytes + ROCE_OVERLAP_BYTES, (off_t)start) : 0;

    *preload = (struct roce_preload){.buffer = buffer,
                                     .loaded = true,
                                     .start = start,
                                     .window_bytes = window_bytes,
                                     .size = (size_t)ROCE_MAX(size, 0)};
}

static void walk_ahead(const struct roce_format *format, const struct roce_forecast *forecast,
                       struct roce_batch_storage *storage)
{
    struct roce_preload *preload = &storage->preload;
    const uint8_t *data = preload->buffer->data;
    struct roce_walk walk = {data, data + ROCE_MIN(preload->size, preload->window_bytes),
                             data + preload->size, 0};

    if (forecast->offset >= preload->start)
        walk.at += ROCE_MIN(forecast->offset - preload->start, preload->size);
    else
        walk.at = format->guess_record(&forecast->layout, &walk);
    preload->layout_version = forecast->layout.version;
    preload->walked_from = preload->start + (size_t)(walk.at - data);
    preload->walked_frames =
        format->walk(&forecast->layout, &walk, storage->frames, ROCE_BATCH_FRAMES);
    preload->walked_to = preload->start + (size_t)(walk.at - data);
    preload->moves = roce_measure_moves((struct roce_moves){0}, storage->frames[0].time_ns,
                                        storage->frames, preload->walked_frames);
}

void roce_windows_preload(struct roce_windows *windows, struct roce_batch_storage *storage,
                          uint64_t serial)
{
    pthread_mutex_lock(&windows->lock);
    struct roce_forecast forecast = windows->forecast;
    pthread_mutex_unlock(&windows->lock);

    forecast.layout.links = forecast.links;
    load(&storage->preload, windows->source->input.fd,
         window_start(&forecast) + (serial - forecast.batches) * forecast.window_bytes,
         forecast.window_bytes);
    if (storage->preload.size && !forecast.layout.has_erf)
        walk_ahead(windows->source->format, &forecast, storage);
}

/* Returns how many frames that was. */
static size_t accept_walk(struct roce_source *source, struct roce_batch_storage *storage)
{
    const struct roce_preload *preload = &storage->preload;
    const size_t count = preload->walked_frames;

    if (count == 0 || preload->walked_from != roce_input_offset(&source->input) ||
        preload->layout_version != source->layout.version)
        return 0;
    roce_batch_hold(storage, preload->buffer);
    storage->unnumbered = count;
    storage->number_base = source->last_number;
    source->input.at += preload->walked_to - preload->walked_from;
    source->last_number += count;
    source->last_time_ns = storage->frames[count - 1].time_ns;
    return count;
}

static size_t read_window(struct roce_source *source, const struct roce_forecast *forecast,
                          struct roce_batch_storage *storage)
{
    struct roce_input *input = &source->input;
    struct roce_preload *preload = &storage->preload;
    const uint64_t start = window_start(forecast);

    if (!preload->loaded || preload->start != start ||
        preload->window_bytes != forecast->window_bytes)
        load(preload, input->fd, start, forecast->window_bytes);
    roce_input_borrow(input, preload->buffer, start, preload->size);
    input->stop_offset = start + forecast->window_bytes;

    size_t count = accept_walk(source, storage);

    while (count < ROCE_BATCH_FRAMES && roce_source_has_more(source)) {
        size_t more = roce_source_read(source, storage->frames + count, ROCE_BATCH_FRAMES - count);

        if (more)
            roce_batch_hold(storage, input->chunk);
        count += more;
    }
    roce_input_suspend(input);
    return count;
}

size_t roce_windows_take(struct roce_windows *windows, struct roce_batch_storage *storage)
{
    struct roce_source *source = windows->source;
    const struct roce_forecast *forecast = &windows->forecast; /* which only this thread changes */
    size_t count =
        source->info.state == ROCE_SOURCE_READING ? read_window(source, forecast, storage) : 0;

    storage->preload.loaded = false;
    publish(windows, forecast->batches + 1,
            next_window_bytes(forecast->window_bytes, count, roce_input_offset(&source->input)));
    return count;
}
