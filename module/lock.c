// SPDX-License-Identifier: GPL-2.0
#include "lock.h"

DEFINE_MUTEX(pctr_lock);
struct cpumask pctr_live_cpus;
