# SPDX-License-Identifier: GPL-2.0
i386_ss.add(files('amd.c', 'chips.c', 'clock.c', 'device.c', 'energy.c', 'int3.c', 'ibs.c', 'intel.c', 'pebs.c',
  'netburst.c', 'pentium.c', 'pmu.c', 'topdown.c'))
