# SPDX-License-Identifier: GPL-2.0
# "make run_tests", as root, tests the running machine. It reloads pctr, and
# toggles CPUs and the NMI watchdog.
CFLAGS ?= -O2 -g
override CFLAGS += -std=gnu11 -Wall -Wextra -Wno-unused-parameter -Wno-unused-result \
	-Wno-missing-field-initializers \
	-Werror -fno-omit-frame-pointer
override CPPFLAGS += -D_GNU_SOURCE -I../include/uapi -I../tools/lib -I../tools/lib/openbsd

suites := count sample sysfs neighbours chips hotplug faults lockdown stress sets
scripts := run.sh perf.sh command.sh profile.sh tap.sh
library := ../build/tools/lib/libpctr.a
support := obj/lib/machine.o obj/lib/module.o obj/lib/sets.o $(library)

all: $(addprefix bin/, $(suites) $(scripts) spin split split.so)

$(addprefix bin/, $(suites)): bin/%: obj/%.o obj/lib/harness.o $(support) | bin
	$(LINK.c) -s $^ -o $@ $(LDLIBS)

# Static, so that it runs few instructions besides its loop.
bin/spin: obj/spin.o obj/lib/machine.o | bin
	$(LINK.c) -static $^ -o $@

bin/split: split.c | bin
	$(LINK.c) -fPIE -pie $< -o $@

bin/split.so: split.c | bin
	$(LINK.c) -fPIC -shared $< -o $@

$(library): tools ;
tools:
	$(MAKE) -C ../tools

vpath %.sh lib
$(addprefix bin/, $(scripts)): bin/%: % | bin
	cp $< $@

obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE.c) -MMD $< -o $@

bin:
	mkdir $@

run_tests: all
	$(MAKE) -C .. module
	-modprobe msr
	-rmmod pctr 2>/dev/null
	PATH=$(abspath ../build/tools/bin):$$PATH PCTR_MODULE=$(abspath ../pctr.ko) bin/run.sh

clean:
	rm -rf bin obj

.PHONY: all tools run_tests clean
-include $(wildcard obj/*.d obj/*/*.d)
