/* The Info and Protocol columns. */
#ifndef ROCE_PLUGIN_COLUMNS_H
#define ROCE_PLUGIN_COLUMNS_H

#include "dissect.h"

void columns_register(void);
void columns_fill(const struct visit *visit);

/* Both are in the packet's pool. Tags are as in "[Gap] [CE] ", or empty. */
const char *columns_tags(const struct visit *visit);
const char *columns_summary(const struct visit *visit);

#endif
