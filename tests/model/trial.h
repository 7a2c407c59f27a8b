/* One seed: the model's run, and what the engine made of its capture. */
#ifndef ROCE_MODEL_TRIAL_H
#define ROCE_MODEL_TRIAL_H

#include "base/macros.h"
#include "engine/snapshot.h"
#include "evidence.h"
#include "report/wording.h"

#define COMPLAINT_SIZE (sizeof(struct roce_sentence) + 128)

/* A stream that carried work. */
struct subject {
    struct stream *stream;
    struct evidence evidence;
    const struct roce_connection *connection; /* the one with its requests; NULL without any */
    const struct roce_end *end;               /* its requester there */
};

struct trial {
    const struct scenario *scenario;
    struct model *model;
    struct roce_snapshot *snapshot;
    struct roce_connection *connections;
    size_t subject_count;
    struct subject subjects[2 * MAX_QPS];
    char complaint[COMPLAINT_SIZE]; /* the first; empty if there is none */
};

/* Also writes the capture to `pcap_path`, unless that is NULL. */
void trial_run(struct trial *trial, const struct scenario *scenario, const char *pcap_path);
void trial_free(struct trial *trial);

/* Analyses its capture once more. The caller frees the result. */
struct roce_snapshot *trial_analyse(const struct trial *trial, bool strict);

void complain(struct trial *trial, const char *format, ...) ROCE_PRINTF(2, 3);

/* The model's QP that an end names, or NULL. */
const struct qp *qp_of(const struct trial *trial, const struct roce_end *end);

#endif
