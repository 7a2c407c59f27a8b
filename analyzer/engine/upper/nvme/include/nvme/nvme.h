/* NVMe over Fabrics: commands, their transfers and their completions. */
#ifndef NVME_NVME_H
#define NVME_NVME_H

#include "storage/storage.h"

extern const struct storage_ops nvme_ops;

#endif
