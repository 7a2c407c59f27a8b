#include "gate.h"

void roce_gate_enter(struct roce_gate *gate)
{
    pthread_mutex_lock(&gate->lock);
    for (uint64_t place = gate->arrived++; gate->passed != place;)
        pthread_cond_wait(&gate->changed, &gate->lock);
    gate->batches++;
    gate->passed++;
    pthread_cond_broadcast(&gate->changed);
    pthread_mutex_unlock(&gate->lock);
}

void roce_gate_leave(struct roce_gate *gate)
{
    pthread_mutex_lock(&gate->lock);
    if (--gate->batches == 0)
        pthread_cond_broadcast(&gate->changed);
    pthread_mutex_unlock(&gate->lock);
}

void roce_gate_hold(struct roce_gate *gate)
{
    pthread_mutex_lock(&gate->lock);
    for (uint64_t place = gate->arrived++; gate->passed != place || gate->batches > 0;)
        pthread_cond_wait(&gate->changed, &gate->lock);
    pthread_mutex_unlock(&gate->lock);
}

void roce_gate_release(struct roce_gate *gate)
{
    pthread_mutex_lock(&gate->lock);
    gate->passed++;
    pthread_cond_broadcast(&gate->changed);
    pthread_mutex_unlock(&gate->lock);
}
