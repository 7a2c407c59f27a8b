/* From halves to the connections and totals that the outside sees. */
#ifndef ENGINE_VIEW_H
#define ENGINE_VIEW_H

#include "engine/snapshot.h"
#include "findings/ledger.h"

/* `half` is the one that leads its connection. */
void view_connection(const struct ledger *ledger, const struct half *half,
                     struct roce_connection *connection);
void view_add_to_totals(const struct half *half, struct roce_totals *totals);

#endif
