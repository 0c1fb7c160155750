# SPDX-License-Identifier: GPL-2.0
obj-m := pctr.o
pctr-y := $(addprefix module/, \
	main.o sysfs.o debugfs.o dev.o openbsd.o apply.o slot.o settings.o counter.o cpu.o \
	set.o cpuset.o place.o sample.o stack.o ring.o \
	driver/choice.o driver/direct.o driver/running.o driver/nmi.o \
	driver/follow.o driver/lane.o driver/taskset.o driver/grant.o \
	driver/shared.o driver/perf.o driver/perfset.o \
	hw/events.o hw/registers.o hw/selector.o hw/openbsd.o \
	hw/intel.o hw/amd.o hw/p5.o hw/p6.o hw/netburst.o)

pctr-version := $(shell . $(src)/dkms.conf && echo $$PACKAGE_VERSION)

ccflags-y := -I$(src)/module -I$(src)/include -I$(src)/include/uapi -I$(obj) \
	-include $(src)/module/compat/compat.h -DPCTR_VERSION='"$(pctr-version)"'

quiet_cmd_probe = PROBE   $@
      cmd_probe = $(CONFIG_SHELL) $< $(CC) $(NOSTDINC_FLAGS) $(LINUXINCLUDE) \
		  $(KBUILD_CPPFLAGS) $(KBUILD_CFLAGS) -DMODULE -DKBUILD_MODNAME='"probe"' > $@

$(obj)/probed.h: $(src)/module/compat/probe FORCE
	$(call if_changed,probe)

$(addprefix $(obj)/, $(pctr-y)): $(obj)/probed.h
targets += probed.h
