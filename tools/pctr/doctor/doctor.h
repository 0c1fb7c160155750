/* SPDX-License-Identifier: MIT */
/* "pctr doctor". Each file calls only those that are declared above it here. */
#ifndef PCTR_DOCTOR_H
#define PCTR_DOCTOR_H

#include "../cli.h"

/* findings.c */
enum verdict { FINE, WARNING, PROBLEM };

struct findings {
	json_t *list;
	bool quiet; /* they are only listed, and not printed */
	bool has_problem;
};

extern struct findings findings;

__attribute__((format(printf, 4, 5))) void find(enum verdict verdict,
						const char *topic,
						const char *advice,
						const char *format, ...);

/* self.c: counting the doctor's own thread. */
bool move_to(unsigned int cpu);
int open_on_self(struct pctr_set **set, const struct pctr_events *events,
		 uint64_t only, unsigned int flags);
int add_filler(struct pctr_events **events);
unsigned int general_counters(unsigned int cpu);
bool has_fixed_counters(unsigned int cpu);

/* silicon.c: figures that only real hardware can give, for the CPU that the caller is on. */
void measure_silicon(unsigned int cpu);

/* trials.c */
void check_each_core_type(bool with_figures);

#endif
