/* SPDX-License-Identifier: MIT */
#ifndef PCTR_EXPLAIN_METRICS_H
#define PCTR_EXPLAIN_METRICS_H

#include "cli.h"

/* Prints the metrics of @spec, or appends them to @all. Fails as libpctr does. */
int explain_metrics(const char *spec, const char *pmu, json_t *all);

#endif
