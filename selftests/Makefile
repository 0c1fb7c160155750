# SPDX-License-Identifier: GPL-2.0
# "make run_tests", as root, tests the running machine. It reloads pctr, and
# toggles CPUs and the NMI watchdog.
O ?= $(abspath ../build)
bin := $(O)/selftests/bin
obj := $(O)/selftests/obj

CFLAGS ?= -O2 -g
TEST_CFLAGS := -std=gnu11 -Wall -Wextra -Wno-unused-parameter -Wno-unused-result \
	-Wno-missing-field-initializers -Werror -fno-omit-frame-pointer \
	-D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I../include/uapi -I../tools/lib -I../tools/lib/openbsd
build = $(CC) $(CFLAGS) $(TEST_CFLAGS)

suites := count sample sysfs neighbours chips hotplug faults lockdown stress sets \
	rights openbsd ancestors exact harmless sharing limits names
suites += scopes cgroups places precise kvm kexec slowdown
scripts := run.sh perf.sh model.sh command.sh events.sh stat.sh regions.sh metrics.sh profile.sh \
	cgroups.sh precise.sh lean.sh ancestors.sh unsigned.sh tap.sh
library := $(O)/tools/lib/libpctr.a
support := $(addprefix $(obj)/lib/, machine.o module.o sets.o) $(library)

all: $(addprefix $(bin)/, $(suites) $(scripts) spin known phases regions split split.so shapes bench)

$(addprefix $(bin)/, $(suites)): $(bin)/%: $(obj)/%.o $(obj)/lib/harness.o $(support) | $(bin)
	$(build) -s $^ -o $@

$(bin)/bench: $(patsubst %.c,$(obj)/%.o,$(wildcard bench/*.c)) $(support) | $(bin)
	$(build) $^ -o $@

# Static, so that it runs few instructions besides its loop.
$(bin)/spin $(bin)/known $(bin)/phases: $(bin)/%: $(obj)/%.o $(obj)/lib/machine.o | $(bin)
	$(build) -static $^ -o $@

$(bin)/regions: $(obj)/regions.o $(obj)/lib/machine.o $(library) | $(bin)
	$(build) $^ -o $@

$(bin)/split: split.c | $(bin)
	$(build) -fPIE -pie $< -o $@

$(bin)/shapes: shapes.c | $(bin)
	$(build) -fomit-frame-pointer $< -o $@

$(bin)/split.so: split.c | $(bin)
	$(build) -fPIC -shared $< -o $@

$(library): tools ;
tools:
	$(MAKE) -C ../tools O=$(O)/tools

vpath %.sh lib
$(addprefix $(bin)/, $(scripts)): $(bin)/%: % | $(bin)
	cp $< $@

$(obj)/%.o: %.c
	@mkdir -p $(@D)
	$(build) -c -MMD $< -o $@

$(bin):
	mkdir -p $@

run_tests: all
	$(MAKE) -C .. module
	-modprobe msr
	-rmmod pctr 2>/dev/null
	PATH=$(O)/tools/bin:$$PATH PCTR_MODULE=$(abspath ../pctr.ko) $(bin)/run.sh

.PHONY: all tools run_tests
-include $(wildcard $(obj)/*.d $(obj)/*/*.d)
