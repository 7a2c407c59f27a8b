/* Putting an occurrence of a finding together, and raising it. */
#ifndef CORE_OCCURRENCE_H
#define CORE_OCCURRENCE_H

#include "core/step.h"

/* About the traffic that `half` sends; `half` may be NULL. */
void occurrence_init(struct roce_occurrence *occurrence, enum roce_finding_kind kind,
                     const struct half *half, int64_t time_ns);
/* The same, with the count, frame and time of a sighting. */
void occurrence_of_sighting(struct roce_occurrence *occurrence, enum roce_finding_kind kind,
                            const struct half *half, struct sighting sighting);
void occurrence_add_frame(struct roce_occurrence *occurrence, uint64_t frame);
void occurrence_set_hosts(struct roce_occurrence *occurrence, const struct roce_address *source,
                          const struct roce_address *destination);

/* Something has happened. Marks the half, which may be NULL, and posts the occurrence. */
void step_raise(const struct step *step, struct half *half,
                const struct roce_occurrence *occurrence);
/* The same for one that sums up a state, which subscribers do not hear of. */
void step_raise_summary(const struct step *step, struct half *half,
                        const struct roce_occurrence *occurrence);

/* Ties a half to a finding that is raised elsewhere. */
void step_mark(const struct step *step, struct half *half, enum roce_finding_kind kind,
               enum roce_severity severity);

#endif
