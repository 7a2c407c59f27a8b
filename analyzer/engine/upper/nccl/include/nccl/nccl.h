/* NCCL and RCCL, which are known by their clear-to-sends. */
#ifndef NCCL_NCCL_H
#define NCCL_NCCL_H

#include "core/upper_layer.h"

extern const struct upper_ops nccl_ops;

/* The start of a WRITE on a half that no layer has. False if it is none of NCCL's. */
bool nccl_take_write(struct step *step, struct half *half, const struct message_event *write);

#endif
