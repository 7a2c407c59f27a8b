/* What listens to the tap. */
#ifndef ROCE_PLUGIN_TAPS_H
#define ROCE_PLUGIN_TAPS_H

void report_register(void);         /* -z roce,report */
void response_times_register(void); /* -z roce,srt */
void statistics_register(void);     /* -z roce,tree */

#endif
