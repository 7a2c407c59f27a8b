/* NVMe commands that failed or were left open. */
#ifndef NVME_FINDINGS_H
#define NVME_FINDINGS_H

#include "dissector/nvme.h"
#include "storage/storage.h"

/* `open` is NULL for a completion whose command is not known. */
void check_completion(const struct step *step, struct half *host, const struct open_command *open,
                      const struct queue_event *event);
void check_open_commands(const struct step *step, struct half *host);

#endif
