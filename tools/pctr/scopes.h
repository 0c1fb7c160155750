/* SPDX-License-Identifier: MIT */
/* The scopes in sysfs, for "pctr show" and "pctr apply". */
#ifndef PCTR_SCOPES_H
#define PCTR_SCOPES_H

#include "cli.h"

#define for_each_share(share, scopes)                                          \
	for (const struct pctr_share *share = (scopes)->shares;                \
	     (char *)(share) < (char *)(scopes)->shares + (scopes)->list.size; \
	     (share) = (const void *)((const char *)(share) + (share)->size))

struct scopes {
	struct pctr_shares list;
	struct pctr_share *shares;
};

static inline const char *share_name(const struct pctr_share *share)
{
	return (const char *)share + share->name;
}

static inline const char *share_target(const struct pctr_share *share)
{
	return (const char *)share + share->target;
}

/* The caller frees the shares. */
void read_scopes(struct scopes *scopes);
void print_scopes_table(FILE *out, const struct scopes *scopes);
json_t *scopes_as_json(const struct scopes *scopes);
void print_scopes_for_prometheus(FILE *out, const struct scopes *scopes);

#endif
