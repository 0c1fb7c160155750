/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PCTR_PLACE_H
#define PCTR_PLACE_H

#include "hw/hw.h"

bool pctr_place(const struct pctr_needs *needs, unsigned int count, u64 free,
		u8 *slots);

#endif
