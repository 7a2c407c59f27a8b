/* The parts of a frame's tree. */
#ifndef ROCE_PLUGIN_TREES_H
#define ROCE_PLUGIN_TREES_H

#include "dissect.h"

void header_tree_register(void);
void header_tree_add(proto_tree *tree, const struct visit *visit);

void end_tree_register(void);
void end_tree_add(proto_tree *tree, const struct visit *visit);

/* These need the visit's record. `tree` may be NULL, as expert items are raised without one. */
void analysis_tree_register(void);
void analysis_tree_add(proto_tree *tree, const struct visit *visit);

void storage_tree_register(void);
void storage_tree_add(proto_tree *tree, const struct visit *visit);

void finding_tree_register(void);
void finding_tree_add(proto_tree *tree, const struct visit *visit);

void cause_tree_register(void);
void cause_tree_add(proto_tree *tree, const struct visit *visit);

#endif
