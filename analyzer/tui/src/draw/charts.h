/* Bars and strips. Whatever is above zero shows, however small. */
#ifndef ROCE_TUI_CHARTS_H
#define ROCE_TUI_CHARTS_H

#include "draw/canvas.h"

#define CHART_MAX_WIDTH 512

/* Across the first row; `share` is from 0 to 1. */
void draw_bar(struct area area, enum ink ink, double share);
void draw_gauge(struct area area, enum ink ink, double share); /* a bar in brackets */

/*
 * One value for each column, up to CHART_MAX_WIDTH, with `full` at the top of the area. A negative
 * value was not measured. In one row, this is a sparkline.
 */
void draw_columns(struct area area, enum ink ink, const double *values, double full);

double largest_of(const double *values, int count);

#endif
