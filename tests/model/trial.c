#include "trial.h"

#include <err.h>
#include <stdarg.h>
#include <stdlib.h>

#include "engine/batch.h"
#include "frames.h"

#define BATCH_SIZE 24

static void *checked(void *memory)
{
    if (!memory)
        errx(EXIT_FAILURE, "out of memory");
    return memory;
}

static void feed(struct roce_engine *engine, const struct model *model)
{
    static const struct roce_decode_options options;
    uint8_t buffers[BATCH_SIZE][BUILD_BUFFER_SIZE];
    struct roce_frame frames[BATCH_SIZE];
    struct roce_engine_batch *batch =
        model->scenario.batched ? checked(roce_engine_batch_new(engine)) : NULL;

    for (size_t done = 0; done < frame_count(model); done += BATCH_SIZE) {
        size_t count = ROCE_MIN(BATCH_SIZE, frame_count(model) - done);
        for (size_t i = 0; i < count; i++) {
            struct roce_packet packet;
            struct roce_verdict verdict;

            frames[i] = captured_frame(model, done + i, buffers[i]);
            if (batch)
                continue;
            roce_decode(&options, &frames[i], &packet);
            roce_engine_feed(engine, &packet, &verdict);
        }
        if (batch) {
            roce_engine_prepare(batch, &options, frames, count);
            roce_engine_feed_alone(batch);
        }
    }
    roce_engine_batch_free(batch);
}

struct roce_snapshot *trial_analyse(const struct trial *trial, bool strict)
{
    struct roce_engine_options options;
    roce_engine_default_options(&options);
    options.hash_seed = trial->scenario->seed;
    options.strict = strict;
    struct roce_engine *engine = checked(roce_engine_create(&options));
    feed(engine, trial->model);
    roce_engine_finish(engine);
    struct roce_snapshot *snapshot = checked(roce_snapshot_take(engine, ROCE_SNAPSHOT_COPY));
    roce_engine_destroy(engine);
    return snapshot;
}

static void analyse(struct trial *trial)
{
    trial->snapshot = trial_analyse(trial, false);

    size_t count = trial->snapshot->connection_count;
    trial->connections = checked(calloc(count + 1, sizeof *trial->connections));
    for (size_t i = 0; i < count; i++)
        roce_snapshot_connection(trial->snapshot, i, &trial->connections[i]);
}

static bool is_end_of(const struct roce_end *end, const struct qp *qp, unsigned host)
{
    struct roce_address address = host_address(host);
    return roce_address_equal(&end->address, &address) && end->qpn == (int32_t)qp->number[host];
}

const struct qp *qp_of(const struct trial *trial, const struct roce_end *end)
{
    for (unsigned i = 0; i < trial->scenario->qps; i++) {
        const struct qp *qp = &trial->model->qps[i];
        if (is_end_of(end, qp, 0) || is_end_of(end, qp, 1))
            return qp;
    }
    return NULL;
}

/* Requests name only the responder's QP, so that is the end to look for. */
static void add_subject(struct trial *trial, struct stream *stream)
{
    struct subject *subject = &trial->subjects[trial->subject_count++];
    subject->stream = stream;
    subject->evidence = gather_evidence(trial->model, stream);
    for (size_t i = 0; i < trial->snapshot->connection_count && subject->evidence.requests; i++) {
        const struct roce_connection *connection = &trial->connections[i];
        for (int end = 0; end < 2; end++) {
            if (is_end_of(&connection->ends[end], stream->qp, !stream->host)) {
                subject->connection = connection;
                subject->end = &connection->ends[!end];
            }
        }
    }
}

void trial_run(struct trial *trial, const struct scenario *scenario, const char *pcap_path)
{
    *trial = (struct trial){.scenario = scenario, .model = model_run(scenario)};
    if (pcap_path)
        write_capture(trial->model, pcap_path);
    analyse(trial);
    for (unsigned i = 0; i < scenario->qps; i++)
        for (unsigned host = 0; host < 2; host++)
            if (trial->model->qps[i].streams[host].psn_count)
                add_subject(trial, &trial->model->qps[i].streams[host]);
}

void trial_free(struct trial *trial)
{
    free(trial->connections);
    roce_snapshot_free(trial->snapshot);
    model_free(trial->model);
}

void complain(struct trial *trial, const char *format, ...)
{
    if (trial->complaint[0])
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(trial->complaint, sizeof trial->complaint, format, arguments);
    va_end(arguments);
}
