# SPDX-License-Identifier: MIT
# libpctr and the pctr command. $(O) is laid out like $(PREFIX), and runs in place.
VERSION := $(shell . ../dkms.conf && echo $$PACKAGE_VERSION)
SONAME := libpctr.so.1
O ?= ../build/tools
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
PKG_CONFIG ?= pkg-config

CFLAGS ?= -O2 -g
override CFLAGS += -std=gnu11 -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers \
	-fPIC -fno-semantic-interposition -fno-math-errno -fno-strict-aliasing
override CPPFLAGS += -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DPCTR_VERSION='"$(VERSION)"' \
	-I../include -I../include/uapi -Ilib -Icompat
# From glibc 2.34 these are part of libc.
override LDLIBS += -pthread -ldl

profiler_packages := glib-2.0 jansson libdw libelf libzstd ncursesw
objects = $(patsubst %.c,$(O)/obj/%.o,$(wildcard $(1)))
library := $(call objects,lib/*.c lib/*/*.c)
common := $(call objects,pctr/cli.c pctr/workload.c pctr/cgroups.c)
profiler := $(call objects,$(addprefix pctr/,record.c report.c annotate.c diff.c top.c) \
	pctr/profile/*.c)
command := $(filter-out $(profiler),$(call objects,pctr/*.c pctr/stat/*.c pctr/doctor/*.c))

programs := $(O)/bin/pctr $(O)/libexec/pctr/pctr-profile
all: $(programs) $(O)/lib/$(SONAME) $(O)/lib/libpctr.a

$(O)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE.c) -MMD $< -o $@

$(profiler): override CPPFLAGS += $(shell $(PKG_CONFIG) --cflags-only-I $(profiler_packages))
$(O)/obj/pctr/profile/flamegraph.o: pctr/profile/flamegraph.js
$(O)/obj/lib/metrics/groups.o: lib/metrics/groups.txt
$(O)/obj/lib/events/tables.o: $(wildcard lib/events/tables/*.tsv)

$(O)/lib/libpctr.a: $(library)
	@mkdir -p $(@D)
	rm -f $@
	$(AR) rcs $@ $^

$(O)/lib/$(SONAME): $(library) lib/libpctr.map
	@mkdir -p $(@D)
	$(LINK.c) -shared -Wl,-soname,$(SONAME),--version-script,lib/libpctr.map,-Bsymbolic \
		$(library) -o $@ $(LDLIBS)

# Each shared library adds to the time that "pctr stat" takes to start.
$(O)/bin/pctr: $(command) $(O)/lib/libpctr.a
	@mkdir -p $(@D)
	$(LINK.c) $^ -o $@ -ljansson -Wl,--as-needed -lm $(LDLIBS)

$(O)/libexec/pctr/pctr-profile: $(profiler) $(common) $(O)/lib/libpctr.a
	@mkdir -p $(@D)
	$(LINK.c) $^ -o $@ $(shell $(PKG_CONFIG) --libs $(profiler_packages)) -liberty $(LDLIBS)

manuals := $(patsubst man/%.scd,$(O)/man/%,$(wildcard man/*.scd))
$(O)/man/%: man/%.scd
	@mkdir -p $(@D)
	scdoc <$< >$@

to := $(DESTDIR)$(PREFIX)
install: all $(manuals)
	install -D -t $(to)/bin $(O)/bin/pctr
	install -D -t $(to)/libexec/pctr $(O)/libexec/pctr/pctr-profile
	install -D -m 644 -t $(DESTDIR)$(LIBDIR) $(O)/lib/$(SONAME) $(O)/lib/libpctr.a
	ln -sf $(SONAME) $(DESTDIR)$(LIBDIR)/libpctr.so
	install -D -m 644 -t $(to)/include lib/libpctr.h
	install -D -m 644 -t $(to)/include/linux ../include/uapi/linux/pctr.h
	install -D -m 644 -t $(to)/include/pctr-openbsd/machine lib/openbsd/machine/pctr.h
	install -d $(DESTDIR)$(LIBDIR)/pkgconfig
	sed 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|' \
		lib/libpctr.pc.in >$(DESTDIR)$(LIBDIR)/pkgconfig/libpctr.pc
	for page in $(manuals); do \
		install -D -m 644 -t $(to)/share/man/man$${page##*.} $$page || exit; done
	install -D -m 644 packaging/completion.bash $(to)/share/bash-completion/completions/pctr

uninstall:
	rm -f $(to)/bin/pctr $(DESTDIR)$(LIBDIR)/libpctr.* $(DESTDIR)$(LIBDIR)/pkgconfig/libpctr.pc \
		$(to)/include/libpctr.h $(to)/include/linux/pctr.h $(to)/share/man/man?/pctr.[14] \
		$(to)/share/man/man3/libpctr.3 $(to)/share/man/man5/pctr.conf.5 \
		$(to)/share/bash-completion/completions/pctr
	rm -rf $(to)/libexec/pctr $(to)/include/pctr-openbsd

# systemd and udev search /usr/local/lib as well as /usr/lib.
units := pctr.service pctr-textfile.service pctr-textfile.timer
conf := $(DESTDIR)/etc/pctr.conf
install-system:
	install -D -m 644 -t $(to)/lib/systemd/system $(addprefix packaging/,$(units))
	install -D -m 644 packaging/udev.rules $(to)/lib/udev/rules.d/60-pctr.rules
	install -D -m 644 packaging/sysusers.conf $(to)/lib/sysusers.d/pctr.conf
	install -D -m 644 packaging/modules-load.conf $(to)/lib/modules-load.d/pctr.conf
	test -e $(conf) -o -L $(conf) || install -D -m 644 packaging/pctr.conf $(conf)

# A pctr.conf that was edited stays.
uninstall-system:
	rm -f $(addprefix $(to)/lib/systemd/system/,$(units)) $(to)/lib/udev/rules.d/60-pctr.rules \
		$(to)/lib/sysusers.d/pctr.conf $(to)/lib/modules-load.d/pctr.conf
	! cmp -s packaging/pctr.conf $(conf) || rm $(conf)

clean:
	rm -rf $(O)

.PHONY: all install uninstall install-system uninstall-system clean
.DELETE_ON_ERROR:
-include $(wildcard $(O)/obj/*/*.d $(O)/obj/*/*/*.d)
