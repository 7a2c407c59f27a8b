/* A reader of files and pipes as a pipeline's source. */
#include "pipeline/pipeline.h"

static void preload(void *reader, struct roce_batch *batch, uint64_t serial)
{
    roce_reader_preload(reader, batch, serial);
}

static bool take(void *reader, struct roce_batch *batch)
{
    return roce_reader_take(reader, batch);
}

static void complete(void *reader, struct roce_batch *batch)
{
    roce_reader_complete(reader, batch);
}

static void abandon(void *reader)
{
    roce_reader_abandon_pipes(reader);
}

struct roce_pipeline_source roce_files_source(struct roce_reader *reader)
{
    return (struct roce_pipeline_source){reader, preload, take, complete, abandon, false};
}
