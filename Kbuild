# SPDX-License-Identifier: GPL-2.0
obj-m := pctr.o
pctr-y := $(addprefix module/, main.o lock.o \
	$(addprefix ui/, sysfs.o scopes.o scope-files.o target.o error.o \
		debugfs.o line.o dev.o openbsd.o text.o) \
	$(addprefix core/, set.o cpu-set.o events.o rights.o hotplug.o apply.o slot.o commit.o \
		log.o settings.o) \
	$(addprefix scope/, task.o perf-task.o follow.o probe.o cpu.o account.o moves.o) \
	$(addprefix driver/, choice.o group.o shared/shared.o shared/perf.o \
		direct/direct.o direct/counter.o direct/nmi.o direct/grant.o) \
	$(addprefix sample/, sample.o entry.o stack.o ring.o) \
	$(addprefix hw/, events.o place.o registers.o selector.o openbsd.o \
		intel.o amd.o p5.o p6.o netburst.o) \
	compat/procfs.o)
pctr-$(CONFIG_MMU_NOTIFIER) += module/sample/space.o
pctr-$(CONFIG_TRACEPOINTS) += module/driver/direct/guests.o

pctr-version := $(shell . $(src)/dkms.conf && echo $$PACKAGE_VERSION)

ccflags-y := -I$(src)/module -I$(src)/include -I$(src)/include/uapi -I$(obj) \
	-include $(src)/module/compat/compat.h -DPCTR_VERSION='"$(pctr-version)"'
# Linux is C89 until 5.18.
ccflags-y += $(if $(filter -std=gnu89,$(KBUILD_CFLAGS)),-std=gnu11)

quiet_cmd_probe = PROBE   $@
      cmd_probe = $(CONFIG_SHELL) $< $(CC) $(NOSTDINC_FLAGS) $(LINUXINCLUDE) \
		  $(KBUILD_CPPFLAGS) $(KBUILD_CFLAGS) -DMODULE -DKBUILD_MODNAME='"probe"' > $@

$(obj)/probed.h: $(src)/module/compat/probe FORCE
	$(call if_changed,probe)

$(addprefix $(obj)/, $(pctr-y)): $(obj)/probed.h
targets += probed.h
