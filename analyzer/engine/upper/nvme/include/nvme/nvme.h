/* NVMe over Fabrics: commands, their transfers and their completions. */
#ifndef NVME_NVME_H
#define NVME_NVME_H

#include "core/upper_layer.h"

extern const struct upper_ops nvme_ops;

#endif
