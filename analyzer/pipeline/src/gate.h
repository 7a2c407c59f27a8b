/* Lets any number of batches in, or one holder. Whoever came first goes first, so none starves. */
#ifndef ROCE_PIPELINE_GATE_H
#define ROCE_PIPELINE_GATE_H

#include <pthread.h>
#include <stdint.h>

struct roce_gate {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t arrived;
    uint64_t passed;
    unsigned batches; /* that are inside */
};

#define ROCE_GATE_INITIALIZER                                                                      \
    ((struct roce_gate){.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,                             \
                        .changed = PTHREAD_COND_INITIALIZER})

void roce_gate_enter(struct roce_gate *gate);
void roce_gate_leave(struct roce_gate *gate);
void roce_gate_hold(struct roce_gate *gate);
void roce_gate_release(struct roce_gate *gate);

#endif
