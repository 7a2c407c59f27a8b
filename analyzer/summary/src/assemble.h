/* Makes a point of its records, and checks that they fit together as the engine's do. */
#ifndef SUMMARY_ASSEMBLE_H
#define SUMMARY_ASSEMBLE_H

#include "problem.h"
#include "records.h"

/* All zeros is empty. */
struct pile {
    struct roce_array of[RECORD_KIND_COUNT];
};

/* Empties the pile, whether it succeeds or not. */
bool roce_pile_assemble(struct pile *pile, struct roce_summary_point *point,
                        struct problem *problem);
void roce_pile_discard(struct pile *pile);

void roce_summary_point_release(struct roce_summary_point *point);

#endif
