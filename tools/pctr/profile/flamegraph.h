/* SPDX-License-Identifier: MIT */
#ifndef PCTR_FLAMEGRAPH_H
#define PCTR_FLAMEGRAPH_H

#include "profile.h"

/*
 * After profile_tree(). @path may be "-". If the profile has a baseline, the
 * colours show the change from that.
 */
void write_flamegraph(const char *path, const struct profile *profile,
		      const char *title);

#endif
